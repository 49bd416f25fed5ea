"""Work through one long video piece by piece, so that it is never copied whole."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor

# Numbers in one chunk. A GPU wants fewer, larger launches.
CPU_CHUNK = 1 << 22
GPU_CHUNK = 1 << 27


def _rows(values: Tensor, device: torch.device | str) -> int | None:
    """Steps per chunk, or None where the video must go through in one piece."""
    # Training keeps every activation anyway, and an exported graph has no loop.
    if torch.is_grad_enabled() or torch.compiler.is_compiling():
        return None
    if torch.jit.is_tracing():
        return None
    size = CPU_CHUNK if torch.device(device).type == 'cpu' else GPU_CHUNK
    # Narrow inputs usually become wider outputs.
    return max(1, size // max(256, values.shape[1:].numel()))


def _load(values: Tensor, device: torch.device | str) -> Tensor:
    # Moved first, since half precision is half the copy.
    values = values.to(device, non_blocking=True)
    return (
        values.to(torch.get_default_dtype()) if values.is_floating_point() else values
    )


def iter_chunks(
    values: Tensor, device: torch.device | str, reverse: bool = False
) -> Iterator[tuple[int, Tensor]]:
    """Yield each chunk's first step and its values, on `device` and in the default dtype.

    With gradients enabled there is one chunk. `reverse` begins with the last.
    """
    rows = _rows(values, device)
    if rows is None:
        yield 0, _load(values, device)
        return
    for start in range(0, len(values), rows)[:: -1 if reverse else 1]:
        yield start, _load(values[start : start + rows], device)


def map_chunks(
    fn: Callable[[Tensor], Tensor],
    values: Tensor,
    device: torch.device | str,
    halo: int = 0,
    align: int = 1,
) -> Tensor:
    """`fn(values)` for an `fn` that looks at most `halo` steps to either side.

    Args:
        fn: Maps `[T, ...]` to `[T, ...]`.
        values: One video, perhaps memory-mapped and in another precision.
        device: Where `fn` runs and the result is.
        halo: Steps of context that each chunk gets on both sides.
        align: Chunks begin at multiples of this, as strided layers need.
    """
    rows = _rows(values, device)
    if rows is None:
        return fn(_load(values, device))
    halo = -(-halo // align) * align
    rows = -(-max(rows, 4 * halo) // align) * align
    if len(values) <= rows:
        return fn(_load(values, device))
    for start in range(0, len(values), rows):
        first = max(0, start - halo)
        part = fn(_load(values[first : start + rows + halo], device))
        if start == 0:
            result = part.new_empty(len(values), *part.shape[1:])
        result[start : start + rows] = part[start - first : start - first + rows]
    return result
