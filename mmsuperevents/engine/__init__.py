"""The runner, its training loop and its hooks."""

import mmsuperevents.compat  # noqa: F401

from .hooks.calibration import DecoderCalibrationHook
from .hooks.checkpoint import AtomicCheckpointHook
from .hooks.joint_streams import JointStreamsHook
from .hooks.score_report import ScoreReportHook
from .hooks.streams import LoadStreamsHook
from .hooks.timeline import TimelineHook
from .loop import SeekableTrainLoop
from .muon import BatchedMuon
from .runner import SuperEventsRunner

__all__ = [
    'AtomicCheckpointHook',
    'BatchedMuon',
    'DecoderCalibrationHook',
    'JointStreamsHook',
    'LoadStreamsHook',
    'ScoreReportHook',
    'SeekableTrainLoop',
    'SuperEventsRunner',
    'TimelineHook',
]
