"""Picks the reader for an annotation file or folder."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from mmsuperevents.structures import AnnotationSet

from ..reading import PathLike
from .classes import Classes, to_class_list
from .flaws import fit_to_videos
from .json_files import read_json


def read_annotations(
    path: PathLike,
    format: str | None = None,
    classes: Classes | None = None,
    clip: bool = True,
    **options: Any,
) -> AnnotationSet:
    """Read annotations. `clip=False` leaves times as written, as scoring needs."""
    class_list = None if classes is None else to_class_list(classes)
    return fit_to_videos(read_json(Path(path), class_list, **options), clip)
