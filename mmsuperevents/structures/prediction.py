"""What a model says about one video."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .segments import Segments
from .time_grid import TimeGrid


@dataclass(frozen=True, eq=False)
class VideoPrediction:
    """Per-step scores and segments of one video.

    Attributes:
        id: The video's name.
        grid: When each row of `scores` is.
        scores: `[T, C]` float32 probabilities.
        segments: Detections in seconds, best first, with scores from 0 to 1.
    """

    id: str
    grid: TimeGrid
    scores: np.ndarray
    segments: Segments

    def __post_init__(self) -> None:
        if self.scores.ndim != 2 or len(self.scores) != self.grid.length:
            raise ValueError(
                f'{self.id}: scores of shape {self.scores.shape} on {self.grid}'
            )
