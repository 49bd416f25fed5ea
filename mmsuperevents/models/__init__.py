"""The localizer and its parts."""

from mmsuperevents.compat import apply_repairs

apply_repairs()
