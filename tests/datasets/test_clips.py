from types import SimpleNamespace

import numpy as np
import pytest
import torch

import mmsuperevents.register  # noqa: F401
from mmsuperevents.datasets.transforms.clips import (
    ClipAroundInstance,
    SpliceIntoBackground,
)
from mmsuperevents.errors import InputError
from mmsuperevents.structures import Segments, TimeGrid, VideoAnnotation

GRID = TimeGrid(0.25, 0.5, 60)
VIDEOS = [
    # Overlapping labels, an instance under one step long, and a long one.
    VideoAnnotation(
        'busy',
        segments=Segments([(2, 5), (4, 7), (9.1, 9.2), (14, 26)], [0, 1, 2, 3]),
        ignored=np.array([(10, 12), (20, 21)]),
    ),
    VideoAnnotation('empty', span=(5, 25)),
]


def results(index, seed, videos=VIDEOS):
    """Each step's input is its video and its number, as with references to frames."""

    def load(i):
        inputs = torch.tensor([(i, t) for t in range(GRID.length)])
        return dict(inputs=inputs, grid=GRID, annotation=videos[i])

    dataset = SimpleNamespace(videos=videos, grids=[GRID] * 2, load=load, ann_file='a')
    return dict(load(index), rng=np.random.default_rng(seed), dataset=dataset)


def truth(video, grid):
    """`[T, 5]`: each step's four classes, and whether it is annotated."""
    table = np.zeros((grid.length, 5), bool)
    for (start, stop), c in zip(
        grid.to_steps(video.segments.bounds), video.segments.labels
    ):
        table[start:stop, c] = True
    table[:, 4] = video.valid_steps(grid)
    return table


WHOLE = np.stack([truth(video, GRID) for video in VIDEOS])


@pytest.mark.parametrize(
    'pipeline',
    [
        [ClipAroundInstance(4)],
        [ClipAroundInstance(99)],
        [SpliceIntoBackground(4, 1)],
        [ClipAroundInstance(6), SpliceIntoBackground(30, 0.5)],
    ],
)
def test_every_step_keeps_its_labels(pipeline):
    for seed in range(60):
        out = results(seed % 3 // 2, seed)
        for transform in pipeline:
            out = transform(out)
        videos, steps = out['inputs'].T.numpy()
        assert (truth(out['annotation'], out['grid']) == WHOLE[videos, steps]).all()


def test_a_clip_holds_an_instance_whole_at_varying_places():
    firsts, whole = set(), set()
    for seed in range(80):
        steps = ClipAroundInstance(4)(results(0, seed))['inputs'][:, 1].numpy()
        held = WHOLE[0, steps, :4].sum(0) == WHOLE[0, :, :4].sum(0)
        assert held.any() and len(steps) == (24 if held[3] else 8)
        firsts.add(steps[0])
        whole.update(np.flatnonzero(held))
    assert whole == {0, 1, 2, 3} and len(firsts) > 10


def test_splicing_surrounds_one_instance_with_annotated_background():
    sources = set()
    for seed in range(40):
        videos, steps = SpliceIntoBackground(4, 1)(results(0, seed))['inputs'].T.numpy()
        table = WHOLE[videos, steps]
        background = ~table[:, :4].any(1)
        assert 1 <= background.sum() <= 8 and table[background, 4].all()
        assert (np.diff(steps[~background]) == 1).all()
        sources.update(videos[background])
    assert sources == {0, 1}


def test_splicing_without_any_background_is_refused():
    full = VideoAnnotation('full', segments=Segments([(0, 40)], [0]))
    with pytest.raises(InputError, match='no background'):
        SpliceIntoBackground(4, 1)(results(0, 0, [full]))
