"""Average precision, from the precision at each hit.

Every protocol reduces a class to that one array, best hit first. They differ in what
counts as a hit, in how ties rank and in whether the curve is interpolated.
"""

import numpy as np


def average_precision(precisions: np.ndarray, positives: int) -> float:
    """The area under the precision-recall curve; NaN without positives."""
    return float(precisions.sum() / positives) if positives else float('nan')


def precisions_at(ranks: np.ndarray) -> np.ndarray:
    """The precision at hits with these rising ranks, counted from 1."""
    return np.arange(1.0, len(ranks) + 1) / ranks


def interpolate(precisions: np.ndarray) -> np.ndarray:
    """Raise each precision to the best one at that recall or beyond."""
    return np.maximum.accumulate(precisions[::-1])[::-1]


def precisions_with_shared_ties(scores: np.ndarray, hits: np.ndarray) -> np.ndarray:
    """Tied scores share one threshold, as in scikit-learn.

    Only values are sorted, which NumPy does with vector instructions, several times
    faster than it finds their order.

    Args:
        scores: Of every item. Sorted in place.
        hits: The indices of the positive items.
    """
    positive = scores[hits]
    positive.sort()
    scores.sort()
    above = len(scores) - scores.searchsorted(positive)
    return ((len(positive) - positive.searchsorted(positive)) / above)[::-1]


def precisions_with_ordered_ties(scores: np.ndarray, hits: np.ndarray) -> np.ndarray:
    """Of tied scores, the earlier item ranks first."""
    ordered, hits = np.sort(scores), hits[scores[hits].argsort()]
    positive = scores[hits]
    stop = ordered.searchsorted(positive, 'right')
    ranks = len(scores) + 1 - stop
    if (tied := stop - ordered.searchsorted(positive) > 1).any():
        # Only the items that tie with a hit need their order.
        levels = np.unique(positive[tied])
        level = levels.searchsorted(scores)
        peers = np.flatnonzero(levels.take(level, mode='clip') == scores)
        keys = np.sort(level[peers] * len(scores) + peers)
        first = level[hits[tied]] * len(scores)
        ranks[tied] += keys.searchsorted(first + hits[tied]) - keys.searchsorted(first)
    return precisions_at(np.sort(ranks))
