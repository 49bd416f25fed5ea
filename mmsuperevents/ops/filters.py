"""Temporal structure filters: Cauchy bumps with learned centres and widths."""

import torch
from torch import Tensor


def cauchy_weights(
    position: Tensor,
    length: Tensor,
    centers: Tensor,
    widths: Tensor,
    width_offset: float = 1.0,
    width_fraction: float | None = None,
) -> Tensor:
    """Equation 2 of the super-events paper, before it is normalised: `[n, K]`.

    Args:
        position: `[n]` step indices within their video.
        length: `[n]` the length of each step's video.
        centers: `[K]` parameters; `tanh` maps them from the first step to the last.
        widths: `[K]` parameters of the width `exp(width_offset - 2 |tanh(widths)|)`.
        width_offset: 1 in the paper, 1.5 in its authors' code.
        width_fraction: Count widths in this fraction of the video, not in steps.
    """
    position = position.to(centers.dtype)[:, None]
    length = length.to(centers.dtype)[:, None]
    inverse_width = torch.exp(2 * widths.tanh().abs() - width_offset)
    distance = torch.addcmul(position, length - 1, centers.tanh() + 1, value=-0.5)
    if width_fraction is not None:
        distance = distance / (length * width_fraction)
    return ((distance * inverse_width).square() + 1).reciprocal()
