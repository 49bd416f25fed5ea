"""A batch of sequences without padding."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from torch import Tensor


class Packed(NamedTuple):
    """Sequences laid end to end: sequence `i` is `values[offsets[i]:offsets[i + 1]]`.

    The offsets are Python ints, so that reading a length never waits for a GPU.
    """

    values: Tensor
    offsets: tuple[int, ...]

    @classmethod
    def from_list(cls, sequences: Sequence[Tensor]) -> Packed:
        """Pack tensors `[T, ...]`. A single one is not copied."""
        import torch

        values = sequences[0] if len(sequences) == 1 else torch.cat(list(sequences))
        return cls.from_lengths(values, [item.shape[0] for item in sequences])

    @classmethod
    def from_lengths(cls, values: Tensor, lengths: Sequence[int]) -> Packed:
        offsets = (0, *accumulate(lengths))
        if offsets[-1] != values.shape[0]:
            raise ValueError(f'lengths sum to {offsets[-1]}, not {values.shape[0]}')
        return cls(values, offsets)

    @property
    def lengths(self) -> list[int]:
        return [stop - start for start, stop in pairwise(self.offsets)]

    @property
    def batch_size(self) -> int:
        return len(self.offsets) - 1

    def with_values(self, values: Tensor) -> Packed:
        """Other values for the same steps."""
        return Packed(values, self.offsets)

    def unbind(self) -> Sequence[Tensor]:
        """A view of each sequence."""
        if self.batch_size == 1:
            return (self.values,)
        return self.values.split(self.lengths)
