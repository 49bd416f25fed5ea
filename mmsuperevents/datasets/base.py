"""What every dataset shares, whether it holds features or frames."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmaction.registry import TRANSFORMS
from mmaction.structures import ActionDataSample
from mmengine.logging import print_log
from torch.utils.data import Dataset

from mmsuperevents.errors import InputError
from mmsuperevents.io.annotations import (
    describe_flaws,
    read_annotations,
    with_durations,
)
from mmsuperevents.io.annotations.flaws import EARLY
from mmsuperevents.io.table import video_id
from mmsuperevents.structures import AnnotationSet, TimeGrid, VideoAnnotation

from .samplers import Draw


class BaseTemporalDataset(Dataset, ABC):
    """Annotated videos, each a sequence of steps. Every file is checked when built.

    Args:
        ann_file: An annotation file or folder in any supported format.
        data_root: What relative paths are relative to.
        subset: One or more subset names; None takes every video.
        classes: Names, or a file of names. By default those in the annotations.
        videos: Take only these ids.
        exclude: Leave out these ids.
        pipeline: Transforms of `dict(inputs, grid, annotation, rng, dataset)`.
        test_mode: Keep the annotated times as written, for scoring.

    Attributes:
        classes: The class names.
        videos: Each video's annotation.
        grids: When each video's steps are.
        width: Channels in a step.
        extractor: What made the steps, where that is known.
    """

    width: int
    extractor: dict[str, Any] | None = None

    def __init__(
        self,
        ann_file: str,
        data_root: str = '',
        subset: str | Sequence[str] | None = None,
        classes: str | Sequence[str] | None = None,
        videos: Sequence[str] | None = None,
        exclude: Sequence[str] = (),
        pipeline: Sequence[Any] = (),
        test_mode: bool = False,
    ) -> None:
        self.data_root = Path(data_root).expanduser()
        self.ann_file = self.data_root / ann_file
        self.subset = subset
        self.given_classes = (
            self.data_root / classes if isinstance(classes, str) else classes
        )
        self.test_mode = test_mode
        self.pipeline = [t if callable(t) else TRANSFORMS.build(t) for t in pipeline]

        if not self.ann_file.exists():
            raise InputError(
                f'{self.ann_file}: no such file. Check `data_root` and `ann_file`; '
                'docs/datasets.md says what to download and where it goes.'
            )
        annotations = self._choose(self.read_annotations(), videos, exclude)
        self.grids: list[TimeGrid] = []
        durations = {}
        for video in annotations.videos:
            grid, duration = self.open_video(video)
            self.grids.append(grid)
            durations[video.id] = duration or grid.end
        annotations = with_durations(annotations, durations, clip=not test_mode)
        self.classes = annotations.classes
        self.videos = list(annotations.videos)
        level = logging.WARNING if EARLY in annotations.flaws else logging.INFO
        summary = f'{len(self):,} videos from {describe_flaws(annotations)}'
        print_log(summary, 'current', level)

    def read_annotations(self) -> AnnotationSet:
        """Adapters for a benchmark override this."""
        return read_annotations(
            self.ann_file, classes=self.given_classes, clip=not self.test_mode
        )

    @abstractmethod
    def open_video(self, video: VideoAnnotation) -> tuple[TimeGrid, float | None]:
        """Check the next video's files, and give its grid and duration if known."""

    @abstractmethod
    def load_inputs(self, index: int) -> Any:
        """The steps `[T, ...]` of one video. Callers must not change them in place."""

    def _choose(
        self,
        annotations: AnnotationSet,
        ids: Sequence[str] | None,
        exclude: Sequence[str],
    ) -> AnnotationSet:
        videos = annotations.select(self.subset).videos
        if ids is not None:
            wanted = set(ids)
            videos = [video for video in videos if video.id in wanted]
            if unknown := wanted - {video.id for video in videos}:
                raise InputError(
                    f'{annotations.source}: has no video {min(unknown)!r} in this '
                    'subset. Take it out of `videos`.'
                )
        unwanted = {*exclude, *map(video_id, exclude)}
        kept = [video for video in videos if video.id not in unwanted]
        if len(kept) < len(videos):
            print_log(f'{len(videos) - len(kept)} videos are excluded', 'current')
        if not kept:
            raise InputError(
                f'{annotations.source}: no video is left. Check `subset`, `videos` and '
                '`exclude`.'
            )
        return replace(annotations, videos=kept)

    @property
    def step(self) -> float:
        """The typical step, in seconds."""
        return float(np.median([grid.step for grid in self.grids]))

    @property
    def metainfo(self) -> dict[str, Any]:
        return dict(classes=list(self.classes))

    def keep_on(self, device: torch.device) -> None:
        """Hold the steps on `device` if they fit, so that batches need no copy."""

    def __len__(self) -> int:
        return len(self.videos)

    def load(self, index: int) -> dict[str, Any]:
        """One video before any transform."""
        return dict(
            inputs=self.load_inputs(index),
            grid=self.grids[index],
            annotation=self.videos[index],
        )

    def __getitem__(self, draw: int | Draw) -> dict[str, Any]:
        index = draw.item if isinstance(draw, Draw) else draw
        results = self.load(index)
        if self.pipeline:
            seed = draw.seed if isinstance(draw, Draw) else np.random.randint(1 << 31)
            results.update(rng=np.random.default_rng(seed), dataset=self)
            for transform in self.pipeline:
                results = transform(results)
        sample = ActionDataSample()
        sample.annotation = results['annotation']
        sample.index = index
        sample.grid = results['grid']
        return dict(inputs=results['inputs'], data_samples=sample)
