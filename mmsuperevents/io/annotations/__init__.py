"""Readers of annotation files, one per format."""

from .flaws import describe_flaws, with_durations
from .formats import read_annotations

__all__ = ['describe_flaws', 'read_annotations', 'with_durations']
