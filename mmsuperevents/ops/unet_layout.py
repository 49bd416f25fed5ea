"""Lays a packed batch out so that a strided network can treat it as one sequence."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mmsuperevents.structures import Packed

from .packed import step_index, to_device


class Layout(NamedTuple):
    """Videos as *cells* of `stride` steps, with empty cells between them.

    Attributes:
        steps: `[cells * stride]` the packed step to read. A video's last one repeats.
        video: `[cells]` the video that each cell belongs to or follows.
        filled: `[cells, 1]` whether the cell holds any step.
        before: `[sum of T]` the last cell whose centre is not after the step's.
        after: `[sum of T]` the cell after it, or the same at a video's end.
        share: `[sum of T, 1]` how far the step is from `before` to `after`.
    """

    steps: Tensor
    video: Tensor
    filled: Tensor
    before: Tensor
    after: Tensor
    share: Tensor


def lay_out(x: Packed, stride: int, block: int, device: torch.device) -> Layout:
    """Start each video at a multiple of `block` steps, and end it with an empty block."""
    if x.batch_size == 1:
        # In tensor operations alone, so that it exports with a dynamic length.
        length = x.values.shape[0]
        position = torch.arange(
            ((length + block - 1) // block + 1) * block, device=device
        )
        video = torch.zeros_like(position)
        steps, filled = position.clamp(max=length - 1), position < length
        first_cell = video[:1]
    else:
        lengths = np.array(x.lengths)
        sizes = (-(-lengths // block) + 1) * block
        firsts = sizes.cumsum() - sizes
        table = np.repeat(
            [range(len(sizes)), firsts, lengths, x.offsets[:-1]], sizes, 1
        )
        video, first, lengths_, offset = to_device(table, device)
        position = torch.arange(len(video), device=device) - first
        steps = offset + torch.minimum(position, lengths_ - 1)
        filled = position < lengths_
        first_cell = to_device(firsts // stride, device)

    index = step_index(x, device)
    # In half steps past the first cell's centre, which keeps it exact in integers.
    place = (2 * index.position + 1 - stride).clamp(min=0)
    before = place // (2 * stride)
    share = (place - before * (2 * stride))[:, None] / (2 * stride)
    after = torch.minimum(before + 1, (index.length - 1) // stride)
    first = first_cell.index_select(0, index.video)
    return Layout(
        steps,
        video[::stride],
        filled[::stride, None],
        first + before,
        first + after,
        share,
    )
