"""Calibrates the decoder's scores once the weights are final."""

from collections.abc import Iterator
from typing import Any

import torch
from mmaction.registry import HOOKS
from mmengine.dist import broadcast
from mmengine.hooks import Hook
from torch import Tensor

from mmsuperevents.datasets.samplers import Draw
from mmsuperevents.structures import Packed, TimeGrid, VideoAnnotation


@HOOKS.register_module()
class DecoderCalibrationHook(Hook):
    """Calls `decoder.calibrate` on newly augmented training videos.

    It runs after the last iteration, before the last checkpoint is written.

    Args:
        draws: How many videos, or crops of them, to calibrate on.
    """

    def __init__(self, draws: int = 160) -> None:
        self.draws = draws

    def after_train_iter(self, runner: Any, *args: Any, **kwargs: Any) -> None:
        if not self.is_last_train_iter(runner):
            return
        if hasattr(runner.train_loop, 'check_losses'):
            runner.train_loop.check_losses()
        model = runner.localizer.eval()
        with torch.no_grad():
            model.decoder.calibrate(
                self._predict(model, runner.train_dataloader.dataset)
            )
        broadcast(model.decoder.weights)
        model.train()

    def _predict(
        self, model: Any, dataset: Any
    ) -> Iterator[tuple[Tensor, TimeGrid, VideoAnnotation]]:
        for i in range(self.draws):
            # Training's seeds never end in 0, so this noise is new to the model.
            item = dataset[Draw(i * len(dataset) // self.draws, (0, i, 0))]
            logits = model(Packed.from_list([item['inputs']])).values.float()
            yield logits, item['data_samples'].grid, item['data_samples'].annotation
