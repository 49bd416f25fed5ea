"""The fixed contexts that the super-events paper compares with."""

import torch
from mmaction.registry import MODELS
from torch import Tensor

from mmsuperevents.ops.chunks import iter_chunks
from mmsuperevents.ops.packed import StepIndex, step_index, weighted_mean
from mmsuperevents.structures import Packed

from .base import BaseContext


@MODELS.register_module()
class GlobalMaxContext(BaseContext):
    """Each channel's maximum over the video."""

    def __init__(self, in_channels: int, num_classes: int, outputs: int = 1) -> None:
        super().__init__(in_channels, num_classes, outputs, parts=1)

    def forward(self, x: Packed) -> Tensor:
        device = self.weight.device
        peaks = []
        for values in x.unbind():
            parts = [part.amax(0) for _, part in iter_chunks(values, device)]
            peaks.append(parts[0] if len(parts) == 1 else torch.stack(parts).amax(0))
        bias = self.classify(torch.stack(peaks)[:, None])
        return self.spread(bias, step_index(x, device).video)


@MODELS.register_module()
class TemporalPyramidContext(BaseContext):
    """The means of the whole video, its halves, its quarters and so on.

    A step on the border of two bins is in both, so no bin is ever empty.
    """

    bins: Tensor

    def __init__(
        self, in_channels: int, num_classes: int, outputs: int = 1, levels: int = 3
    ) -> None:
        bins = [(i, 2**level) for level in range(levels) for i in range(2**level)]
        super().__init__(in_channels, num_classes, outputs, parts=len(bins))
        self.register_buffer('bins', torch.tensor(bins).T, persistent=False)

    def _membership(self, index: StepIndex) -> Tensor:
        number, count = self.bins
        position, length = index.position[:, None], index.length[:, None]
        after_start = (position + 1) * count > number * length
        return after_start & (position * count < (number + 1) * length)

    def forward(self, x: Packed) -> Tensor:
        index = step_index(x, self.weight.device)
        bias = self.classify(weighted_mean(x, index, self._membership))
        return self.spread(bias, index.video)


@MODELS.register_module()
class GlobalMeanContext(TemporalPyramidContext):
    """The mean of the video."""

    def __init__(self, in_channels: int, num_classes: int, outputs: int = 1) -> None:
        super().__init__(in_channels, num_classes, outputs, levels=1)
