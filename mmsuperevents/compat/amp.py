"""Mixed precision on the CPU. Can go once MMEngine's `AmpOptimWrapper` runs there."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from mmengine.optim import OptimWrapper
from torch import nn


class CpuAmpOptimWrapper(OptimWrapper):
    """Autocast to bfloat16, whose range needs no loss scaling."""

    def __init__(
        self, loss_scale: Any = None, dtype: Any = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)

    @contextmanager
    def optim_context(self, model: nn.Module) -> Iterator[None]:
        with super().optim_context(model), torch.autocast('cpu', torch.bfloat16):
            yield
