"""Datasets, samplers and transforms."""

from mmsuperevents.compat import apply_repairs

apply_repairs()
