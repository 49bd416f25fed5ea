"""A tiny dataset and config for tests that go through the runner."""

import copy
import json

import numpy as np
from mmaction.structures import ActionDataSample

from mmsuperevents.paths import resource_path
from mmsuperevents.structures import Segments, TimeGrid, VideoAnnotation

CLASSES = ['cut', 'mix', 'pour']
RATE, WIDTH = 2, 8
LENGTHS = dict(training=[40, 1, 25, 60, 33, 18, 47], testing=[50, 9, 31, 1, 72])


def write_toy_data(folder):
    """Features that show their labels. No test video has `pour`; some have nothing."""
    rng = np.random.default_rng(0)
    (folder / 'features').mkdir(parents=True)
    database = {}
    for subset, lengths in LENGTHS.items():
        for number, length in enumerate(lengths):
            values = rng.normal(size=(length, WIDTH)).astype(np.float32)
            annotations = []
            for start in range(2, length - 8, 9):
                label = int(rng.integers(3 if subset == 'training' else 2))
                stop = start + int(rng.integers(3, 8))
                values[start:stop, label] += 3
                span = [start / RATE, stop / RATE]
                annotations.append(dict(segment=span, label=CLASSES[label]))
            np.save(folder / 'features' / f'{subset}{number}.npy', values)
            database[f'{subset}{number}'] = dict(
                subset=subset, duration=length / RATE, annotations=annotations
            )
    (folder / 'annotations.json').write_text(json.dumps(dict(database=database)))


def write_toy_config(folder, extra=''):
    """The shipped 50 Salads config, pointed at new toy data in `folder`."""
    write_toy_data(folder)
    base = resource_path('configs/super_events/superevents_cnn_1xb8-1k_50salads.py')
    path = folder / 'toy_config.py'
    path.write_text(f"""
_base_ = [{str(base)!r}]
data_root = {str(folder)!r}
work_dir = {str(folder / 'run')!r}
dataset = dict(classes={CLASSES}, features=dict(rate={RATE}))
model = dict(in_channels={WIDTH}, num_classes=3)
train_dataloader = dict(batch_size=4)
train_cfg = dict(max_iters=20)
optim_wrapper = dict(optimizer=dict(lr=0.1))
default_hooks = dict(checkpoint=dict(interval=5))
log_level = 'WARNING'
{extra}
""")
    return path


def make_sample(length, bounds=(), labels=(), **annotation):
    """A sample on a grid of one step a second."""
    return ActionDataSample(
        annotation=VideoAnnotation('v', length, Segments(bounds, labels), **annotation),
        grid=TimeGrid(0, 1, length),
    )


def _with_context(name):
    return dict(head=dict(type='PerFrameHead', dropout=0, context=dict(type=name)))


# One of every head, context and neck, with nothing random in training.
MODEL_PARTS = {
    'max': _with_context('GlobalMaxContext'),
    'pyramid': _with_context('TemporalPyramidContext'),
    'per-class': _with_context('PerClassSuperEventContext'),
    'super-events': _with_context('SuperEventContext'),
    'relative': _with_context('RelativeSuperEventContext'),
    'lstm': dict(head=dict(type='LSTMHead', hidden_channels=4, dropout=0)),
    'two-stream': dict(
        head=dict(type='TwoStreamHead', **_with_context('SuperEventContext'))
    ),
    'structured': dict(
        head=dict(
            type='StartMiddleEndHead', loss=dict(type='StructuredWindowLoss', jitter=0)
        ),
        decoder=dict(type='DistinctWindowDecoder'),
    ),
    'tgm': dict(
        neck=dict(type='TGMNeck', dropout=0), head=dict(type='PerFrameHead', dropout=0)
    ),
    'recommended': dict(
        neck=dict(
            type='SuperEventUNet', channels=8, depth=2, dropout=0, channel_dropout=0
        ),
        head=dict(type='BoundaryHead'),
        decoder=dict(type='BoundaryDecoder'),
    ),
}


def model_options(name):
    """The config lines that put `MODEL_PARTS[name]` in the toy config."""
    parts = copy.deepcopy(MODEL_PARTS[name])
    parts['head']['_delete_'] = True
    return f'model.update({parts})'
