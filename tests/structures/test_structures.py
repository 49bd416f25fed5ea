from fractions import Fraction

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mmsuperevents.errors import InputError
from mmsuperevents.structures import (
    AnnotationSet,
    Packed,
    Segments,
    TimeGrid,
    VideoAnnotation,
)

times = st.fractions(-2, 12, max_denominator=12)
steps = st.sampled_from([Fraction(1, 3), Fraction(8, 25), Fraction(1, 10), Fraction(2)])


@given(times, steps, st.integers(0, 30), times, times)
def test_covered_steps_equal_exact_arithmetic(origin, step, length, a, b):
    start, end = sorted([a, b])
    centers = [origin + (i + Fraction(1, 2)) * step for i in range(length)]
    grid = TimeGrid(float(origin), float(step), length)
    first, stop = grid.covered([float(start), float(end)])[0]
    inside = [i for i, center in enumerate(centers) if start <= center < end]
    assert list(range(first, stop)) == inside


def test_an_action_between_two_centres_gets_one_step():
    grid = TimeGrid(0, 1, 4)
    bounds = [[1.6, 1.9], [0.5, 2.5], [3.8, 9], [4, 5]]
    assert grid.to_steps(bounds).tolist() == [[1, 2], [0, 2], [3, 4], [4, 4]]


def test_a_day_of_steps_goes_to_seconds_and_back():
    grid = TimeGrid.from_centers(8 / 29.97, 4 / 29.97, 650_000)
    assert grid.centers()[-1] == pytest.approx((4 * 649_999 + 8) / 29.97, abs=1e-9)
    assert (grid.step_at(grid.centers()) == np.arange(650_000)).all()
    assert grid.crop(10, 20).centers() == pytest.approx(grid.centers()[10:20])
    assert grid.resample(7).end == pytest.approx(grid.end)


def test_segments_check_their_lengths_and_clip():
    with pytest.raises(ValueError, match='labels'):
        Segments([[0, 1]], [0, 1])
    cut = Segments([[-1, 2], [5, 6], [3, 9]], [0, 1, 2], [0.1, 0.2, 0.3]).clip(0, 4)
    assert cut.bounds.tolist() == [[0, 2], [3, 4]]
    assert (cut.labels.tolist(), cut.scores.tolist()) == ([0, 2], [0.1, 0.3])


def test_valid_steps_leave_out_ignored_and_unannotated_time():
    video = VideoAnnotation('v', 6, ignored=np.array([[2.0, 3.0]]), span=(1, 5))
    assert video.valid_steps(TimeGrid(0, 1, 6)).tolist() == [0, 1, 0, 1, 1, 0]


def test_subsets_match_in_any_case_and_unknown_ones_are_named():
    videos = [VideoAnnotation('a', subset='Test'), VideoAnnotation('b', subset='train')]
    annotations = AnnotationSet(('x',), videos, 'labels.json')
    assert [video.id for video in annotations.select('test').videos] == ['a']
    with pytest.raises(InputError, match="labels.json: no subset 'val'.*Test, train"):
        annotations.select('val')


def test_packing_keeps_each_sequence():
    parts = [torch.rand(length, 2) for length in (3, 1, 4)]
    packed = Packed.from_list(parts)
    assert packed.offsets == (0, 3, 4, 8)
    assert all(map(torch.equal, packed.unbind(), parts))
