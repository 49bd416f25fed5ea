"""The localizer and its parts."""

import mmsuperevents.compat  # noqa: F401

from .backbones.clip_backbone import ClipBackbone, TwoStreamBackbone
from .backbones.vgg import StreamVGG16
from .contexts.base import BaseContext
from .contexts.pooling import (
    GlobalMaxContext,
    GlobalMeanContext,
    TemporalPyramidContext,
)
from .contexts.super_events import (
    PerClassSuperEventContext,
    RelativeSuperEventContext,
    SuperEventContext,
)
from .data_preprocessor import PackedDataPreprocessor
from .decoders.boundary import BoundaryDecoder
from .decoders.contrast import ContrastDecoder
from .decoders.distinct import DistinctWindowDecoder
from .decoders.snippets import SnippetWindowDecoder
from .heads.base import BaseTemporalHead
from .heads.boundary import BoundaryHead
from .heads.lstm import LSTMHead
from .heads.per_frame import PerFrameHead
from .heads.softmax import SoftmaxFrameHead
from .heads.start_middle_end import StartMiddleEndHead
from .heads.two_stream import TwoStreamHead
from .localizer import TemporalLocalizer
from .losses.structured import StructuredWindowLoss
from .necks.tgm import TGMNeck
from .necks.unet import SuperEventUNet

__all__ = [
    'BaseContext',
    'BaseTemporalHead',
    'BoundaryDecoder',
    'BoundaryHead',
    'ClipBackbone',
    'ContrastDecoder',
    'DistinctWindowDecoder',
    'GlobalMaxContext',
    'GlobalMeanContext',
    'LSTMHead',
    'PackedDataPreprocessor',
    'PerClassSuperEventContext',
    'PerFrameHead',
    'RelativeSuperEventContext',
    'SnippetWindowDecoder',
    'SoftmaxFrameHead',
    'StartMiddleEndHead',
    'StreamVGG16',
    'StructuredWindowLoss',
    'SuperEventContext',
    'SuperEventUNet',
    'TGMNeck',
    'TemporalLocalizer',
    'TemporalPyramidContext',
    'TwoStreamBackbone',
    'TwoStreamHead',
]
