"""Repairs to MMAction2 and MMEngine. Each says when it can go.

Importing this package applies those that MMAction2 needs to be imported at all.
"""

from .imports import apply_repairs

apply_repairs()
