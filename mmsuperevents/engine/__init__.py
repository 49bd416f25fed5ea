"""The runner, its training loop and its hooks."""

from mmsuperevents.compat import apply_repairs

apply_repairs()
