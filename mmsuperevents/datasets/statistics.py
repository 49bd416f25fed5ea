"""A bounded sample of a training set, for its scale and its noise."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from .base import BaseTemporalDataset

_MAX_VIDEOS = 500


class StepSample(NamedTuple):
    """Float32 features `[N, D]` and their labels `[N, C]`, on the CPU."""

    values: Tensor
    labels: Tensor


def spread_videos(dataset: BaseTemporalDataset, most: int) -> list[int]:
    """The indices of at most `most` videos, from all over the dataset."""
    return np.linspace(0, len(dataset) - 1, min(most, len(dataset)), dtype=int).tolist()


def sample_steps(dataset: BaseTemporalDataset, count: int = 8192) -> StepSample:
    """About `count` evenly spaced steps; always the same ones."""
    chosen = spread_videos(dataset, _MAX_VIDEOS)
    spacing = max(1, sum(dataset.grids[i].length for i in chosen) // count)
    values, labels = [], []
    for i in chosen:
        grid, segments = dataset.grids[i], dataset.videos[i].segments
        steps = np.arange(min(spacing, grid.length) // 2, grid.length, spacing)
        values.append(dataset.load_inputs(i)[torch.from_numpy(steps)].float().cpu())
        shown = torch.zeros(len(steps), len(dataset.classes))
        rows = steps.searchsorted(grid.to_steps(segments.bounds))
        for (start, stop), label in zip(rows.tolist(), segments.labels.tolist()):
            shown[start:stop, label] = 1
        labels.append(shown)
    return StepSample(torch.cat(values), torch.cat(labels))
