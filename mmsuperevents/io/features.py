"""Finds each video's features and says when each row is."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mmsuperevents.errors import InputError
from mmsuperevents.structures import TimeGrid, VideoAnnotation

from .feature_metadata import read_metadata
from .features_files import FEATURE_SUFFIXES, read_feature_file
from .reading import PathLike

__all__ = ['FEATURE_SUFFIXES', 'FeatureSource', 'Features', 'read_feature_file']


class Features(NamedTuple):
    values: np.ndarray
    grid: TimeGrid
    duration: float | None
    extractor: dict[str, Any] | None
    path: Path


class FeatureSource:
    def __init__(
        self,
        root: PathLike,
        preset: str = 'plain',
        rate: float | None = None,
        origin: float = 0.0,
        streams: Sequence[str] | None = None,
    ) -> None:
        self.root, self.rate, self.origin = Path(root), rate, origin

    def read(self, video: VideoAnnotation) -> Features:
        path = self.root / f'{video.id}.npy'
        values = read_feature_file(path)
        metadata = read_metadata(path)
        duration = video.duration or (metadata.duration if metadata else None)
        if self.rate:
            grid = TimeGrid.from_rate(self.rate, len(values), self.origin)
        elif metadata:
            grid = metadata.grid
        else:
            raise InputError(f'{path}: give the rate, in steps a second.')
        if duration and abs(grid.end - duration) > max(
            2 * grid.step + 1, duration / 20
        ):
            raise InputError(
                f'{path}: {grid.length} steps end at {grid.end:g} s, but the video '
                f'lasts {duration:g} s. Check the rate.'
            )
        return Features(
            values, grid, duration, metadata.extractor if metadata else None, path
        )
