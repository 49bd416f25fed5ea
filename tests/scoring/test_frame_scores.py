"""Per-step mAP against scikit-learn and the Charades script's rule."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from mmsuperevents.errors import InputError
from mmsuperevents.scoring.frames import (
    charades_frames,
    charades_points,
    interval_frames,
    score_frames,
    step_frames,
)
from mmsuperevents.structures import Segments, TimeGrid, VideoAnnotation

SEEDS = st.integers(0, 2**32)
# More than are copied out at a time.
CLASSES = [f'c{label}' for label in range(18)]


def random_video(rng, **more):
    starts, count = rng.integers(0, 20, 40), rng.choice([0, 40]) if more else 40
    bounds = np.c_[starts, starts + rng.integers(1, 9, 40)][:count]
    return VideoAnnotation(
        'v', 25, Segments(bounds, rng.integers(18, size=count)), **more
    )


def truth_at(video, times, inclusive=False):
    target = np.zeros((len(times), len(CLASSES)), bool)
    for (start, end), label in zip(video.segments.bounds, video.segments.labels):
        target[:, label] |= (times >= start) & (
            times <= end if inclusive else times < end
        )
    return target


def assert_equals_scikit_learn(report, targets, scores):
    present = targets.any(0)
    expected = average_precision_score(
        targets[:, present], scores[:, present].astype(float), average=None
    )
    np.testing.assert_allclose(report.ap[0, present], expected, atol=1e-12)
    assert np.isnan(report.ap[0, ~present]).all()
    assert report.mean_ap == pytest.approx(expected.mean())


@pytest.mark.parametrize('dtype', ['f2', 'f4', 'f8'])
@pytest.mark.parametrize('levels', [1, 3, 10**6])
@pytest.mark.parametrize('seed', range(3))
def test_frame_equals_scikit_learn(seed, levels, dtype):
    rng = np.random.default_rng(seed)
    videos = [
        random_video(rng),
        random_video(rng, span=(3, 21), ignored=np.array([[5, 8], [7, 9]])),
        random_video(rng, fps=2),
    ]
    frames, targets, kept = [], [], []
    for video, length in zip(videos, (50, 50, 1)):
        scores = (rng.integers(levels, size=(length, 18)) / levels).astype(dtype)
        before, times = scores.copy(), (np.arange(length) + 0.5) / 2
        frames.append(step_frames(video, TimeGrid.from_rate(2, length), scores))
        valid = np.ones(length, bool)
        if video.span:
            valid = (times > 3) & (times < 21) & ~((times > 5) & (times < 9))
        targets.append(truth_at(video, times)[valid])
        kept.append(before[valid])
    report = score_frames(frames, CLASSES)
    assert_equals_scikit_learn(report, np.concatenate(targets), np.concatenate(kept))
    np.testing.assert_array_equal(frames[0].scores, kept[0])


@pytest.mark.parametrize('rate', [0.2, 1, 3.125])
def test_intervals_average_their_steps(rate):
    rng = np.random.default_rng(0)
    labels = rng.integers(18, size=60)
    starts = 902.5 + 3 * rng.integers(10, size=60)
    video = VideoAnnotation(
        'v',
        None,
        Segments(np.c_[starts, starts + 3], labels),
        np.array([[908.5, 911.5]]),
        (902.5, 932.5),
    )
    grid = TimeGrid.from_rate(rate, round(40 * rate), 900.03)
    scores, centers = rng.random((grid.length, 18)), grid.centers()
    middles = np.delete(904 + 3 * np.arange(10), 2)
    means = [
        scores[inside].mean(0)
        if (inside := np.abs(centers - middle) < 1.5).any()
        else scores[np.abs(centers - middle).argmin()]
        for middle in middles
    ]
    frames = interval_frames(video, grid, scores, 3)
    np.testing.assert_allclose(frames.scores, means)
    report = score_frames([frames], CLASSES)
    assert_equals_scikit_learn(report, truth_at(video, middles), frames.scores)


@given(SEEDS, st.sampled_from([1, 4, 200, 10**9]))
def test_charades_equals_the_plain_rule(seed, levels):
    rng = np.random.default_rng(seed)
    videos = [random_video(rng) for _ in range(3)]
    scores = rng.integers(levels, size=(3, 25, 18)).astype(float)
    scores[1, rng.integers(25) :] = -np.inf
    report = score_frames(
        list(map(charades_frames, videos, scores)), CLASSES, 'charades'
    )
    times = np.array([j / 25 * 25 for j in range(25)])
    targets = np.concatenate([truth_at(video, times, True) for video in videos])
    for label in np.flatnonzero(targets.any(0)):
        hit = targets[np.argsort(-scores[..., label].ravel(), kind='stable'), label]
        precision = hit.cumsum() / np.arange(1, 76)
        assert report.ap[0, label] == pytest.approx(precision[hit].mean())


def test_charades_points_take_the_step_that_holds_them():
    scores = np.arange(19.0)[:, None]
    points = charades_points(
        VideoAnnotation('v', 10), TimeGrid.from_rate(2, 19), scores
    )
    assert points[:, 0].tolist() == [min(4 * j // 5, 18) for j in range(25)]


def test_bad_scores():
    video, grid = random_video(np.random.default_rng(0)), TimeGrid.from_rate(1, 25)
    with pytest.raises(InputError, match='NaN'):
        score_frames([step_frames(video, grid, np.full((25, 18), np.nan))], CLASSES)
    with pytest.raises(InputError, match='Scores for 2 classes'):
        score_frames([step_frames(video, grid, np.ones((25, 2)))], CLASSES)
