"""Train or test from a config."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import mmsuperevents.register  # noqa: F401

# isort: split
from mmaction.registry import RUNNERS
from mmengine.config import Config

from mmsuperevents.engine.runner import SuperEventsRunner
from mmsuperevents.errors import InputError
from mmsuperevents.paths import resource_path

# How Python and MMEngine word a misspelt or missing setting.
_CONFIG_FAULTS = ('registry', 'unexpected keyword argument', '__init__() missing')


def load_config(
    path: str | os.PathLike[str], options: dict[str, Any] | None = None
) -> Config:
    """Read a config, or a shipped one by its `configs/...` path, and apply `options`."""
    file = Path(path)
    if not file.is_file():
        file = resource_path(*file.parts)
    if not file.is_file():
        raise InputError(
            f'{path}: no such config. The shipped ones are in {resource_path("configs")}.'
        )
    try:
        cfg = Config.fromfile(file)
    except Exception as error:  # A config is a program, and can fail like one.
        raise InputError(f'{path}: {error!r}. Correct the config.') from error
    try:
        cfg.merge_from_dict(options or {})
    except (KeyError, TypeError) as error:
        raise InputError(f'--cfg-options: {error}') from error
    if cfg.get('work_dir') is None:
        cfg.work_dir = str(Path('work_dirs', file.stem))
    return cfg


@contextmanager
def _explain_config_faults(cfg: Config) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError) as error:
        if not any(fault in str(error) for fault in _CONFIG_FAULTS):
            raise
        fault = str(error.args[0]).split('. Please')[0]
        raise InputError(
            f'{cfg.filename or "config"}: {fault}. Check the spelling there and in '
            '--cfg-options.'
        ) from error


def run_config(cfg: Config, train: bool = True) -> SuperEventsRunner:
    """Train and then test, or only test `cfg.load_from`. See `runner.metrics`."""
    cfg.setdefault('runner_type', 'SuperEventsRunner')
    with _explain_config_faults(cfg):
        runner = RUNNERS.build(cfg)
        if train:
            runner.train()
        else:
            runner.test()
    return runner
