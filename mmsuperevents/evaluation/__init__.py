"""The scoring protocols as MMEngine metrics."""

from mmsuperevents.compat import apply_repairs

apply_repairs()
