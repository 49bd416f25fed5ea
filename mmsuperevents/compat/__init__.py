"""Repairs to MMAction2 and MMEngine. Each says when it can go."""

from .imports import apply_repairs

__all__ = ['apply_repairs']
