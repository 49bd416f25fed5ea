"""Temporal structure filters: Cauchy bumps with learned centres and widths."""

import torch
from torch import Tensor
from torch.nn import functional as F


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


def correlate(values: Tensor, kernels: Tensor) -> Tensor:
    """A grouped `conv1d` over time that keeps the length: `[T, G * N]` to `[T, G]`.

    `kernels` is `[G, N, L]` with an odd L.
    """
    groups, _, taps = kernels.shape
    if not (values.is_cpu and values.requires_grad):
        # As a channels-last image, so that nothing is transposed in memory.
        image, each = (
            values[None, None].permute(0, 3, 1, 2),
            kernels.reshape(-1, 1, 1, taps),
        )
        image = F.conv2d(image, each, padding=(0, taps // 2), groups=each.shape[0])
        return image[0, :, 0].T.unflatten(1, (groups, -1)).sum(2)
    # On the CPU its gradient is several times quicker as products with banded matrices.
    length, block = len(values), 64
    padded = F.pad(values.T, (taps // 2, taps // 2 + -length % block))
    windows = padded.unfold(1, block + taps - 1, block).unflatten(0, (groups, -1))
    bands = F.pad(kernels, (block - 1, block - 1)).unfold(2, block, 1).flip(3)
    blocks = windows.transpose(1, 2).flatten(2) @ bands.flatten(1, 2)
    return blocks.flatten(1)[:, :length].T
