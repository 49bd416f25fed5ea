"""The scoring protocols as MMEngine metrics."""

import mmsuperevents.compat  # noqa: F401

from .charades_map import CharadesMAPMetric
from .dump import DumpPredictions
from .frame_map import FrameMAPMetric
from .result_file import OfficialResultWriter
from .segment_map import SegmentMAPMetric

__all__ = [
    'CharadesMAPMetric',
    'DumpPredictions',
    'FrameMAPMetric',
    'OfficialResultWriter',
    'SegmentMAPMetric',
]
