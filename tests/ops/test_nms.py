import numpy as np
import pytest

from mmsuperevents.ops.nms import nms, soft_nms


def candidates(seed):
    """Whole numbers, so that equal scores and IoUs on the threshold both occur."""
    rng = np.random.default_rng(seed)
    count = [0, 1, 7, 40, 300][seed % 5]
    starts = rng.integers(0, rng.choice([10, 500]), count)
    lengths = rng.integers(0, rng.choice([4, 12, 400], count, p=[0.5, 0.45, 0.05]))
    scores = rng.integers(0, 30, count) / 30
    return np.c_[starts, starts + lengths], scores, rng.integers(0, 2, count)


def overlaps(bounds, labels, i):
    shared = np.minimum(bounds[:, 1], bounds[i, 1])
    shared = (shared - np.maximum(bounds[:, 0], bounds[i, 0])).clip(0)
    union = np.diff(bounds)[:, 0] + np.diff(bounds[i]) - shared
    return shared / union.clip(1e-9) * (labels == labels[i])


@pytest.mark.parametrize('iou', [0, 0.5, 0.6, 1])
def test_hard_equals_the_plain_loop(iou):
    for seed in range(40):
        bounds, scores, labels = candidates(seed)
        kept = []
        for i in np.argsort(-scores, kind='stable'):
            if not (overlaps(bounds, labels, i)[kept] > iou).any():
                kept.append(i)
        assert nms(bounds, scores, labels, iou).tolist() == kept


def test_soft_equals_the_plain_loop():
    for seed in range(40):
        bounds, scores, labels = candidates(seed)
        left, kept, values = scores.copy(), [], []
        while (left >= 0.02).any():
            kept.append(i := left.argmax())
            values.append(left[i])
            left *= np.exp(-(overlaps(bounds, labels, i) ** 2) / 0.4)
            left[i] = -1
        indices, decayed = soft_nms(bounds, scores, labels, 0.4, 0.02)
        assert indices.tolist() == kept
        np.testing.assert_allclose(decayed, values)
        np.testing.assert_array_equal(scores, candidates(seed)[1])


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match='NaN'):
        nms([[0, 1]], [np.nan], [0], 0.5)
    with pytest.raises(ValueError, match='labels'):
        nms([[0, 1]], [1], [0, 1], 0.5)
    with pytest.raises(ValueError, match='iou'):
        nms([[0, 1]], [1], [0], 60)
    with pytest.raises(ValueError, match='sigma'):
        soft_nms([[0, 1]], [1], [0], sigma=0)
