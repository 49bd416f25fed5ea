"""Segments from start, middle and end scores, each with the chance that it is right."""

from collections.abc import Iterable

import numpy as np
import torch
from mmaction.registry import MODELS
from scipy.ndimage import maximum_filter1d
from scipy.optimize import minimize
from scipy.special import expit
from torch import Tensor, nn

from mmsuperevents.datasets.base import BaseTemporalDataset
from mmsuperevents.errors import InputError
from mmsuperevents.ops.matching import match_greedily, overlapping_pairs
from mmsuperevents.ops.nms import soft_nms
from mmsuperevents.ops.peak_windows import peak_windows
from mmsuperevents.structures import Segments, TimeGrid, VideoAnnotation

# The weight of each clue before calibration, and where little data leaves it.
CLUES = dict(
    constant=2.5, edges=1.0, middle=1.0, sides=0.25, overlap=1.0, rival=0.0, length=0.0
)
_TIOUS = (0.3, 0.4, 0.5, 0.6, 0.7)
# Windows that score less before calibration are not looked at.
_MIN_WINDOW = 3e-4
# Copied to the host together.
_CLASSES_AT_ONCE = 8


@MODELS.register_module()
class BoundaryDecoder(nn.Module):
    """Pairs peaks of start and end scores, thins them by soft NMS, and scores them.

    A segment's score is a logistic regression on its `CLUES`: its start and end, its
    middle, how quiet its sides are, how much better segments overlap it, how far it
    is behind the best of its class nearby, and how unusual its length is.
    `DecoderCalibrationHook` fits the weights.

    Args:
        reach: How many steps away a segment of the same class is still a rival.
        sigma: Of soft NMS; smaller suppresses more.
        min_score: Less likely segments are dropped.
    """

    weights: Tensor
    log_lengths: Tensor

    def __init__(
        self,
        num_classes: int,
        reach: int = 1024,
        sigma: float = 0.2,
        min_score: float = 0.001,
    ) -> None:
        super().__init__()
        self.reach, self.sigma, self.min_score = reach, sigma, min_score
        self.register_buffer('weights', torch.tensor([*CLUES.values()]))
        # The mean and deviation of the logarithm of each class's seconds.
        self.register_buffer('log_lengths', torch.ones(num_classes, 2))

    def fit_to_data(self, dataset: BaseTemporalDataset) -> None:
        segments = Segments.cat([video.segments for video in dataset.videos])
        for label in np.unique(segments.labels).tolist():
            logs = np.log(segments.durations[segments.labels == label] + 1e-3)
            # As if two more instances had a deviation of 1: a few prove little.
            variance = (logs.var() * len(logs) + 2) / (len(logs) + 2)
            self.log_lengths[label] = torch.tensor([logs.mean(), variance**0.5])

    def _class_candidates(
        self, scores: np.ndarray, grid: TimeGrid, mean: float, deviation: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Bounds in seconds and clues `[N, len(CLUES)]`, from scores `[3, T]`."""
        windows = peak_windows(scores, _MIN_WINDOW)
        raw = np.exp(windows[:, 2] + windows[:, 3] + 0.25 * windows[:, 4])
        kept, decayed = soft_nms(
            windows[:, :2], raw, np.zeros(len(raw), int), self.sigma, _MIN_WINDOW
        )
        windows, raw = windows[kept], raw[kept]
        centers = windows[:, :2].mean(1).astype(int).clip(0, grid.length - 1)
        best = np.zeros(grid.length)
        np.maximum.at(best, centers, decayed)
        best = maximum_filter1d(best, 2 * min(self.reach, grid.length) + 1)[centers]
        bounds = grid.to_seconds(windows[:, :2])
        unusual = (np.log(bounds[:, 1] - bounds[:, 0]) - mean) / deviation
        clues = [
            np.ones(len(kept)),
            *windows[:, 2:].T,
            np.log(decayed / raw),
            np.log(decayed / best),
            -np.log1p(unusual**2),
        ]
        return bounds, np.column_stack(clues)

    def _candidates(
        self, logits: Tensor, grid: TimeGrid
    ) -> Iterable[tuple[np.ndarray, np.ndarray]]:
        """One class at a time, so that a long video's weak windows never pile up."""
        priors = iter(self.log_lengths.tolist())
        for group in logits.split(_CLASSES_AT_ONCE, 1):
            for scores in group.permute(1, 2, 0).contiguous().sigmoid().cpu().numpy():
                yield self._class_candidates(scores, grid, *next(priors))

    def forward(
        self, logits: Tensor, probabilities: Tensor, grid: TimeGrid, video_id: str = ''
    ) -> Segments:
        if logits.ndim != 3:
            raise InputError(
                'BoundaryDecoder needs start, middle and end scores. '
                'Use it with BoundaryHead, or use ContrastDecoder.'
            )
        weights = self.weights.cpu().numpy()
        parts = []
        for label, (bounds, clues) in enumerate(self._candidates(logits, grid)):
            scores = expit(clues @ weights)
            found = Segments(bounds, np.full(len(bounds), label), scores)
            parts.append(found[scores >= self.min_score])
        found = Segments.cat(parts)
        return found[np.argsort(-np.asarray(found.scores), kind='stable')]

    def calibrate(
        self, videos: Iterable[tuple[Tensor, TimeGrid, VideoAnnotation]]
    ) -> None:
        """Fit the weights to how often segments match, averaged over tIoU 0.3 to 0.7."""
        all_clues, all_hits = [np.zeros((0, len(CLUES)))], [np.zeros(0)]
        for logits, grid, video in videos:
            truth = video.segments.clip(grid.origin, grid.end)
            valid = video.valid_steps(grid)
            for label, (bounds, clues) in enumerate(self._candidates(logits, grid)):
                known = valid[grid.step_at(bounds.mean(1))]
                all_clues.append(clues[known])
                all_hits.append(
                    _hits(bounds[known], truth[truth.labels == label].bounds)
                )
        clues, hits = np.concatenate(all_clues), np.concatenate(all_hits)
        prior = np.array([*CLUES.values()])

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            z, change = clues @ weights, weights - prior
            value = (np.logaddexp(0, z) - hits * z).sum() + change @ change
            return value, (expit(z) - hits) @ clues + 2 * change

        # No clue may count against a segment for being good.
        limits = [(None, None)] + [(0, None)] * (len(CLUES) - 1)
        fitted = minimize(loss, prior, jac=True, bounds=limits).x
        self.weights.copy_(torch.from_numpy(fitted))


def _hits(bounds: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The share of the thresholds at which each of `bounds`, best first, is matched."""
    hits = np.zeros(len(bounds))
    if len(bounds) and len(truth):
        found, true, ious = overlapping_pairs(
            bounds,
            np.zeros(len(bounds), int),
            truth,
            np.zeros(len(truth), int),
            _TIOUS[0],
        )
        for tiou in _TIOUS:
            hits[match_greedily(found[ious >= tiou], true[ious >= tiou])] += 1
    return hits / len(_TIOUS)
