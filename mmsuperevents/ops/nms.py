"""Hard and soft non-maximum suppression of spans of time, class by class.

A kept span looks only at the spans that it overlaps, which it finds in a tree, so
the cost grows with the number of candidates and not with its square.
"""

import heapq

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

# Spans per leaf of the tree. A short scan is cheaper than three more levels.
_LEAF = 8


def nms(
    bounds: ArrayLike, scores: ArrayLike, labels: ArrayLike, iou: float
) -> np.ndarray:
    """Drop each span whose IoU with a better, kept span of its class exceeds `iou`.

    Args:
        bounds: `[N, 2]` half-open spans, in any unit.
        scores: `[N]`. Of two equal scores, the lower index is the better.
        labels: `[N]` integer classes.
        iou: From 0 to 1.

    Returns:
        The indices of the kept spans, best first.
    """
    if not 0 <= iou <= 1:
        raise ValueError(f'iou must be from 0 to 1, not {iou}')
    bounds, scores, groups = _by_class(bounds, scores, labels)
    kept = np.zeros(len(scores), bool)
    for group in groups:
        kept[group] = _hard(bounds[group], best_first(scores[group], group), float(iou))
    indices = np.flatnonzero(kept)
    return indices[best_first(scores[indices], indices)]


def soft_nms(
    bounds: ArrayLike,
    scores: ArrayLike,
    labels: ArrayLike,
    sigma: float = 0.5,
    min_score: float = 1e-3,
) -> tuple[np.ndarray, np.ndarray]:
    """Gaussian Soft-NMS (Bodla et al., 2017), with the arguments of `nms`.

    The best span left is kept, and the scores of the others in its class are
    multiplied by `exp(-IoU² / sigma)`. Spans that score under `min_score` are dropped.

    Returns:
        The indices of the kept spans and their new scores, best first.
    """
    if not (sigma > 0 and min_score >= 0):
        raise ValueError(f'need sigma > 0 and min_score >= 0, not {sigma}, {min_score}')
    bounds, scores, groups = _by_class(bounds, scores, labels)
    decayed = np.empty_like(scores)
    for group in groups:
        decayed[group] = _soft(
            bounds[group], scores[group], group, float(sigma), float(min_score)
        )
    indices = np.flatnonzero(decayed >= min_score)
    indices = indices[best_first(decayed[indices], indices)]
    return indices, decayed[indices]


def best_first(scores: np.ndarray, ties: np.ndarray) -> np.ndarray:
    """The order of falling `scores`, and of rising `ties` among equal ones."""
    # NumPy's unstable sort is several times faster than its stable one.
    order = np.argsort(-scores)
    _order_ties(order, scores, ties)
    return order


@njit(cache=True, nogil=True)
def _order_ties(order: np.ndarray, scores: np.ndarray, ties: np.ndarray) -> None:
    first = 0
    for stop in range(1, len(order) + 1):
        if stop == len(order) or scores[order[stop]] != scores[order[first]]:
            if stop - first > 1:
                run = order[first:stop]
                run[:] = run[np.argsort(ties[run])]
            first = stop


def _by_class(
    bounds: ArrayLike, scores: ArrayLike, labels: ArrayLike
) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """Checked bounds and scores, and each class's indices in order of start."""
    bounds = np.asarray(bounds, np.float64).reshape(-1, 2)
    scores, labels = np.asarray(scores, np.float64), np.asarray(labels)
    if not scores.shape == labels.shape == (len(bounds),):
        raise ValueError(
            f'{len(bounds)} spans have {scores.shape} scores and {labels.shape} labels'
        )
    if not (np.isfinite(bounds).all() and np.isfinite(scores).all()):
        raise ValueError('the bounds or scores hold NaN or infinity')
    order = np.argsort(labels, kind='stable')
    groups = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
    return bounds, scores, [group[np.argsort(bounds[group, 0])] for group in groups]


@njit(cache=True, nogil=True)
def _latest_ends(bounds: np.ndarray) -> np.ndarray:
    """A binary tree, stored as a heap, of the latest end under each node."""
    leaves = 1
    while leaves * _LEAF < len(bounds):
        leaves *= 2
    tree = np.full(2 * leaves, -np.inf)
    for j in range(len(bounds)):
        tree[leaves + j // _LEAF] = max(tree[leaves + j // _LEAF], bounds[j, 1])
    for node in range(leaves - 1, 0, -1):
        tree[node] = max(tree[2 * node], tree[2 * node + 1])
    return tree


@njit(cache=True, nogil=True)
def _overlapping(
    bounds: np.ndarray, tree: np.ndarray, live: np.ndarray, i: int, found: np.ndarray
) -> int:
    """Put the live spans that overlap span `i` in `found`, and count them."""
    start, end = bounds[i, 0], bounds[i, 1]
    count = 0
    # Later starts overlap until one is past the end.
    j = i - i % _LEAF
    while j < len(bounds) and bounds[j, 0] < end:
        found[count] = j
        count += live[j] & (bounds[j, 1] > start)
        j += 1
    # Earlier starts: walk left, skipping each subtree that ends too soon.
    leaves = len(tree) // 2
    node = leaves + i // _LEAF
    while node & (node - 1):
        node -= 1
        while node & 1 and tree[node >> 1] <= start:
            node >>= 1
        while node < leaves and tree[node] > start:
            node = 2 * node + 1
        if tree[node] > start:
            for j in range((node - leaves) * _LEAF, (node - leaves + 1) * _LEAF):
                found[count] = j
                count += live[j] & (bounds[j, 1] > start)
    return count


@njit(cache=True, nogil=True, inline='always')
def _iou(bounds: np.ndarray, i: int, j: int) -> float:
    shared = min(bounds[i, 1], bounds[j, 1]) - max(bounds[i, 0], bounds[j, 0])
    whole = max(bounds[i, 1], bounds[j, 1]) - min(bounds[i, 0], bounds[j, 0])
    return shared / whole if shared > 0 else 0.0


@njit(cache=True, nogil=True)
def _hard(bounds: np.ndarray, order: np.ndarray, iou: float) -> np.ndarray:
    tree, found = _latest_ends(bounds), np.empty(len(bounds) + 1, np.int64)
    live, kept = np.ones(len(bounds), np.bool_), np.zeros(len(bounds), np.bool_)
    for i in order:
        if live[i]:
            live[i], kept[i] = False, True
            for j in found[: _overlapping(bounds, tree, live, i, found)]:
                live[j] = _iou(bounds, i, j) <= iou
    return kept


@njit(cache=True, nogil=True)
def _soft(
    bounds: np.ndarray,
    scores: np.ndarray,
    ties: np.ndarray,
    sigma: float,
    min_score: float,
) -> np.ndarray:
    tree, found = _latest_ends(bounds), np.empty(len(bounds) + 1, np.int64)
    live = scores >= min_score
    queue = [(-scores[i], ties[i], i) for i in np.flatnonzero(live)]
    heapq.heapify(queue)
    while queue:
        queued, tie, i = heapq.heappop(queue)
        if not live[i]:
            continue
        # Scores only fall, so an entry can be brought up to date when it surfaces.
        if -queued > scores[i]:
            heapq.heappush(queue, (-scores[i], tie, i))
            continue
        live[i] = False
        for j in found[: _overlapping(bounds, tree, live, i, found)]:
            scores[j] *= np.exp(-(_iou(bounds, i, j) ** 2) / sigma)
            live[j] = scores[j] >= min_score
    return scores
