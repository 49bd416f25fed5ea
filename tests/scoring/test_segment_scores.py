"""Segment mAP against each protocol's rule, written plainly."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmsuperevents.errors import InputError
from mmsuperevents.ops.matching import match_greedily, overlapping_pairs, overlaps_any
from mmsuperevents.scoring.segments import score_segments
from mmsuperevents.structures import Segments, VideoAnnotation

SEEDS = st.integers(0, 2**32)
CLASSES = 'abc'
TIOUS = (0.1, 0.25, 0.5, 0.75, 1.0)


def spans(rng, count, shortest=1):
    """Whole seconds, so that many overlaps tie or fall right on a threshold."""
    starts = rng.integers(-2, 30, count)
    return np.c_[starts, starts + rng.integers(shortest, 9, count)].astype(float)


def scene(seed, tied):
    rng = np.random.default_rng(seed)
    videos, found = [], {}
    for id in 'uvw':
        true, count = rng.integers(id == 'u', 12), rng.integers(60)
        segments = Segments(spans(rng, true), rng.integers(3, size=true))
        ignored = spans(rng, rng.integers(3), 0)
        videos.append(VideoAnnotation(id, 40, segments, ignored))
        scores = rng.integers(4, size=count) if tied else rng.random(count)
        found[id] = Segments(spans(rng, count, 0), rng.integers(3, size=count), scores)
    return videos, found


def iou(a, b):
    shared = min(a[1], b[1]) - max(a[0], b[0])
    return shared / (max(a[1], b[1]) - min(a[0], b[0])) if shared > 0 else 0


def plain_ap(videos, found, label, tiou, protocol):
    rows, positives = [], 0
    for video in videos:
        truth = video.segments.bounds[video.segments.labels == label]
        mine = found[video.id][found[video.id].labels == label]
        mine = mine[np.argsort(-mine.scores, kind='stable')]
        positives += len(truth)
        hits = set()
        if protocol == 'thumos14':
            for span in truth:
                free = [d for d in range(len(mine)) if d not in hits]
                best = max(free, key=lambda d: iou(span, mine.bounds[d]), default=None)
                if best is not None and iou(span, mine.bounds[best]) > tiou:
                    hits.add(best)
        else:
            free = set(range(len(truth)))
            for d, span in enumerate(mine.bounds):
                overlap, best = max(
                    [(iou(span, truth[t]), t) for t in free] or [(0, 0)]
                )
                if overlap >= tiou:
                    free.remove(best)
                    hits.add(d)
        for d, span in enumerate(mine.bounds):
            excused = protocol == 'thumos14' and any(
                iou(span, s) for s in video.ignored
            )
            if d in hits or not excused:
                rows.append((mine.scores[d], d in hits))
    hit = np.array([hit for _, hit in sorted(rows, key=lambda row: -row[0])], bool)
    precision = hit.cumsum() / np.arange(1, len(hit) + 1)
    if protocol == 'activitynet':
        precision = np.array([precision[rank:].max() for rank in range(len(hit))])
    return precision[hit].sum() / positives if positives else np.nan


@pytest.mark.parametrize('protocol', ['activitynet', 'thumos14'])
@given(SEEDS, st.booleans())
def test_equals_the_plain_rule(protocol, seed, tied):
    videos, found = scene(seed, tied)
    report = score_segments(videos[::-1], found, CLASSES, protocol, TIOUS)
    plain = [[plain_ap(videos, found, c, t, protocol) for c in range(3)] for t in TIOUS]
    np.testing.assert_allclose(report.ap, plain, atol=1e-12)
    assert report.mean_ap == pytest.approx(np.nanmean(plain))


def test_equals_mmaction2():
    import mmsuperevents.register  # noqa: F401, I001
    from mmaction.evaluation.functional.eval_detection import (
        compute_average_precision_detection,
    )

    rng = np.random.default_rng(0)
    true, bounds = (np.sort(rng.uniform(0, 60, (n, 2))) for n in (40, 400))
    scores = rng.random(400)
    theirs = compute_average_precision_detection(
        [{'video-id': 'v', 't-start': s, 't-end': e} for s, e in true],
        [
            {'video-id': 'v', 't-start': s, 't-end': e, 'score': score}
            for (s, e), score in zip(bounds, scores)
        ],
        np.array(TIOUS),
    )
    video = VideoAnnotation('v', 60, Segments(true, [0] * 40))
    report = score_segments(
        [video], {'v': Segments(bounds, [0] * 400, scores)}, 'a', tious=TIOUS
    )
    np.testing.assert_allclose(report.ap[:, 0], theirs, atol=1e-12)


@given(SEEDS, st.sampled_from([1e-4, 0.3, 1.0]))
def test_overlaps_equal_enumeration(seed, least):
    rng = np.random.default_rng(seed)
    a, b = spans(rng, 30, 0), spans(rng, 20)
    a_groups, b_groups = rng.integers(3, size=30), rng.integers(3, size=20)
    table = np.array([[iou(x, y) for y in b] for x in a]) * (
        a_groups[:, None] == b_groups
    )
    i, j, found = overlapping_pairs(a, a_groups, b, b_groups, least)
    assert sorted(zip(i, j)) == sorted(zip(*np.nonzero(table >= least)))
    np.testing.assert_allclose(found, table[i, j])
    assert overlaps_any(a, a_groups, b, b_groups).tolist() == table.any(1).tolist()


@given(SEEDS, st.sampled_from([5, 100, 1000]))
def test_rounds_match_as_one_pass_does(seed, size):
    left, right = np.random.default_rng(seed).integers(size, size=(2, 600))
    taken = {}
    for i, j in zip(left, right):
        if i not in taken and j not in taken.values():
            taken[i] = j
    assert match_greedily(left, right).tolist() == sorted(taken)


@pytest.mark.parametrize('protocol', ['activitynet', 'thumos14'])
def test_no_detections_and_an_absent_class(protocol):
    video = VideoAnnotation('v', 9, Segments([[1, 2]], [1]))
    report = score_segments([video], {}, ['never', 'once'], protocol)
    assert (report.mean_ap, report.per_class, report.absent) == (
        0,
        {'once': 0},
        ['never'],
    )
    assert f'mAP ({protocol})' in report.table() and "'never'" in report.table()


def test_curve_holds_the_precision_at_each_recall():
    video = VideoAnnotation('v', 9, Segments([[0, 1], [2, 3], [4, 5], [6, 7]], [0] * 4))
    found = Segments([[0, 1], [8, 9], [2, 3]], [0] * 3, [3, 2, 1])
    report = score_segments([video], {'v': found}, 'a', 'thumos14', [0.5])
    curve = report.curve(0, 0, np.array([0, 0.25, 0.3, 0.5, 0.6, 1]))
    np.testing.assert_allclose(curve, [1, 1, 2 / 3, 2 / 3, 0, 0])


@pytest.mark.parametrize('tious', [[], [0], [50], [float('nan')], [0.5, 0.5]])
def test_bad_thresholds(tious):
    with pytest.raises(InputError, match='tIoU'):
        score_segments([], {}, 'a', tious=tious)


def test_nothing_to_find_is_an_error():
    with pytest.raises(InputError, match='no annotated action'):
        score_segments([VideoAnnotation('v')], {}, 'a')
