"""Timelines, learned filters and the HTML report."""

import mmsuperevents.compat  # noqa: F401

from .visualizer import TimelineVisualizer

__all__ = ['TimelineVisualizer']
