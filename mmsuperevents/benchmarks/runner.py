"""An iteration through the runner beside the bare step on batches made beforehand."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

from mmsuperevents.apis.train import load_config

# isort: split
from mmaction.registry import RUNNERS
from mmengine.hooks import Hook
from mmengine.runner import Runner

from .timing import Options, print_table
from .workloads import WORKLOADS, draw_videos, write_dataset

SUPER_EVENTS = 'configs/super_events/superevents_cnn_1xb8-1k_50salads.py'


def now() -> float:
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter()


class Stopwatch(Hook):
    """Times the whole training loop, checkpoints included."""

    def before_train_epoch(self, runner: Runner) -> None:
        self.start = now()

    def after_train_epoch(self, runner: Runner) -> None:
        self.seconds = now() - self.start


class _BareStep(Hook):
    """After each iteration, repeats its batch as a bare step, and times both."""

    priority = 'LOWEST'

    def __init__(self) -> None:
        self.times: list[tuple[float, float]] = []
        self.start = now()

    def after_train_iter(self, runner: Runner, data_batch: dict, **_: Any) -> None:
        middle = now()
        losses = runner.model(**data_batch, mode='loss')
        torch.autograd.backward(list(losses.values()))
        runner.model.zero_grad()
        self.times.append((middle - self.start, now() - middle))
        self.start = now()


def train_on(
    dataset: dict, width: int, hook: Hook, config: str, options: dict[str, Any]
) -> Runner:
    """Train a shipped config on a `write_dataset` folder at batch 32, with no test."""
    cfg = load_config(config, {'log_level': 'ERROR', 'randomness.seed': 0})
    cfg.dataset = dataset
    cfg.train_dataloader.dataset.subset = None
    cfg.train_dataloader.batch_size = 32
    cfg.test_cfg = cfg.test_dataloader = cfg.test_evaluator = None
    cfg.model.update(in_channels=width, num_classes=len(dataset['classes']))
    cfg.merge_from_dict(options)
    with tempfile.TemporaryDirectory() as cfg.work_dir:
        runner = RUNNERS.build(cfg)
        runner.register_hook(hook)
        runner.train()
    return runner


def _rows(options: Options) -> Iterator[list[str]]:
    width, most, iterations = (16, 4, 4) if options.quick else (1024, 1000, 100)
    for name in ('Charades', 'MultiTHUMOS'):
        videos, hook = draw_videos(name, options.data, most), _BareStep()
        with tempfile.TemporaryDirectory() as folder:
            dataset = write_dataset(
                Path(folder), videos, WORKLOADS[name].classes, width
            )
            settings = {'train_cfg.max_iters': iterations}
            train_on(dataset, width, hook, SUPER_EVENTS, settings)
        # The first holds the loading, and the last the checkpoint.
        whole, bare = 1e3 * np.mean(hook.times[1:-1], axis=0)
        yield [name, f'{bare:.1f}', f'{whole:.1f}', f'{whole / bare:.2f}']


def run(options: Options) -> None:
    print_table(['lengths', 'bare step, ms', 'iteration, ms', 'ratio'], _rows(options))
