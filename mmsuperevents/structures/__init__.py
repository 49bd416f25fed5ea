"""The types that every layer shares. Importing them does not import PyTorch."""

from .annotation import AnnotationSet, VideoAnnotation
from .packed import Packed
from .prediction import VideoPrediction
from .segments import Segments
from .time_grid import TimeGrid

__all__ = [
    'AnnotationSet',
    'Packed',
    'Segments',
    'TimeGrid',
    'VideoAnnotation',
    'VideoPrediction',
]
