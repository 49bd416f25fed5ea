"""Segments from per-step probabilities alone, for any head."""

from collections.abc import Sequence

import numpy as np
import torch
from mmaction.registry import MODELS
from torch import Tensor, nn

from mmsuperevents.datasets.base import BaseTemporalDataset
from mmsuperevents.ops.nms import soft_nms
from mmsuperevents.ops.runs import contrast_runs
from mmsuperevents.structures import Segments, TimeGrid


@MODELS.register_module()
class ContrastDecoder(nn.Module):
    """Thresholds smoothed scores at many levels and ranks the runs by their contrast.

    A run scores its mean probability minus that of its two sides. Runs much shorter
    than the class's actions in the training set are scored down. Soft NMS follows.

    Args:
        thresholds: The levels at which runs are cut.
        smoothing: Radii, as shares of the class's short actions (its lower quartile).
        flank: The length of each side, as a share of the run's.
        sigma: Of soft NMS; smaller suppresses more.
        min_score: Weaker detections are dropped.
    """

    short_seconds: Tensor

    def __init__(
        self,
        num_classes: int,
        thresholds: Sequence[float] = (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 0.9),
        smoothing: Sequence[float] = (0.05, 0.2),
        flank: float = 0.25,
        sigma: float = 0.3,
        min_score: float = 0.001,
    ) -> None:
        super().__init__()
        self.thresholds = np.sort(np.array(thresholds, np.float64))
        self.smoothing = np.array(smoothing, np.float64)
        self.flank, self.sigma, self.min_score = flank, sigma, min_score
        self.register_buffer('short_seconds', torch.zeros(num_classes))

    def fit_to_data(self, dataset: BaseTemporalDataset) -> None:
        segments = Segments.cat([video.segments for video in dataset.videos])
        for label in np.unique(segments.labels).tolist():
            durations = segments.durations[segments.labels == label]
            self.short_seconds[label] = float(np.quantile(durations, 0.25))

    def forward(
        self, logits: Tensor, probabilities: Tensor, grid: TimeGrid, video_id: str = ''
    ) -> Segments:
        short = np.maximum(self.short_seconds.cpu().numpy() / grid.step, 1)
        radii = np.rint(short[:, None] * self.smoothing).astype(np.int64)
        parts = [
            contrast_runs(scores, radius, self.thresholds, self.flank)
            for scores, radius in zip(probabilities.T.contiguous().cpu().numpy(), radii)
        ]
        labels = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        runs = np.concatenate(parts)
        bounds, inside, outside = runs[:, :2], runs[:, 2], runs[:, 3]
        long_enough = np.minimum((bounds[:, 1] - bounds[:, 0]) / short[labels], 1)
        scores = (inside - outside).clip(0, 1) * long_enough
        kept, scores = soft_nms(bounds, scores, labels, self.sigma, self.min_score)
        return Segments(grid.to_seconds(bounds[kept]), labels[kept], scores)
