"""AVA as a temporal task."""

from pathlib import Path
from typing import Any

from mmaction.registry import DATASETS

from .benchmark import BenchmarkAnnotations
from .features import TemporalFeatureDataset


@DATASETS.register_module()
class TemporalAVADataset(BenchmarkAnnotations, TemporalFeatureDataset):
    """A CSV file of v2.1 or v2.2, or the super-events authors' `ava.json`.

    Args:
        interval: For CSV files: 1 second (the default), or 3 as in the paper.
        excluded_timestamps: For CSV files. By default, the official file beside them.
        **kwargs: As `TemporalFeatureDataset`.
    """

    format = 'ava'

    def __init__(
        self,
        interval: int | None = None,
        excluded_timestamps: str | None = None,
        **kwargs: Any,
    ) -> None:
        root = Path(kwargs.get('data_root', '')).expanduser()
        excluded = root / excluded_timestamps if excluded_timestamps else None
        self.options = dict(interval=interval, excluded=excluded)
        super().__init__(**kwargs)
