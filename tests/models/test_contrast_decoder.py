import itertools

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mmsuperevents.models.decoders.contrast import ContrastDecoder
from mmsuperevents.ops.runs import contrast_runs
from mmsuperevents.structures import TimeGrid


def plain_runs(scores, radius, thresholds):
    smooth = scores.astype(float)
    for _ in range(2):
        smooth = [
            np.mean(smooth[max(t - radius, 0) : t + radius + 1])
            for t in range(len(scores))
        ]
    found = {}
    for threshold in thresholds:
        for above, run in itertools.groupby(
            range(len(scores)), lambda t, v=threshold: smooth[t] > v
        ):
            run = list(run)
            if above:
                start, stop = run[0], run[-1] + 1
                side = max(1, round(len(run) / 4))
                around = [
                    *scores[max(start - side, 0) : start],
                    *scores[stop : stop + side],
                ]
                contrast = scores[run].mean() - sum(around) / (2 * side)
                if contrast > 1e-6:
                    found[start, stop] = [contrast * min(len(run) / 3, 1)]
    return np.array([[*key, *found[key]] for key in sorted(found)]).reshape(-1, 3)


@given(st.lists(st.integers(0, 8), min_size=1, max_size=30), st.integers(0, 3))
def test_runs_equal_thresholding_one_level_at_a_time(eighths, radius):
    scores = np.array(eighths, np.float32) / 8
    thresholds = np.array([0.10001, 0.40001, 0.70001])
    found = contrast_runs(scores, np.array([radius] * 2), thresholds, 0.25, 3.0)
    found = found[np.lexsort((found[:, 1], found[:, 0]))]
    np.testing.assert_allclose(found, plain_runs(scores, radius, thresholds), atol=1e-6)


def test_clean_plateaus_come_back_in_seconds():
    scores = torch.zeros(50, 2)
    scores[10:20, 0], scores[45:, 1], scores[30, 0] = 0.8, 0.6, 0.25
    found = ContrastDecoder(2)(scores, scores, TimeGrid(100, 0.5, 50))
    assert found.bounds[:3].tolist() == [[105, 110], [122.5, 125], [115, 115.5]]
    assert found.labels[:3].tolist() == [0, 1, 0]
    assert found.scores[:3] == pytest.approx([0.8, 0.6, 0.25])


def test_silence_gives_no_segment():
    scores = torch.zeros(5, 2)
    assert len(ContrastDecoder(2)(scores, scores, TimeGrid(0, 1, 5))) == 0


def test_weak_runs_are_limited_and_strong_ones_never():
    scores = torch.zeros(20_000, 2)
    scores[::4, 0], scores[::4, 1] = torch.linspace(0.03, 0.09, 5000), 0.9
    found = ContrastDecoder(2)(scores, scores, TimeGrid(0, 1, 20_000))
    assert np.bincount(found.labels).tolist() == [400, 5000]
    assert found.scores[-1] == pytest.approx(scores[::4, 0][-400].item())
