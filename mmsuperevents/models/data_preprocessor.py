"""Moves a packed batch to the model's device."""

from typing import Any

from mmaction.registry import MODELS
from mmengine.model import BaseDataPreprocessor

from mmsuperevents.structures import Packed


@MODELS.register_module()
class PackedDataPreprocessor(BaseDataPreprocessor):
    """One copy per batch. Annotations stay on the host."""

    def forward(self, data: dict[str, Any], training: bool = False) -> dict[str, Any]:
        inputs = data['inputs']
        if not isinstance(inputs, Packed):
            inputs = Packed.from_list(inputs)
        # A video may last a day: at inference the model moves it chunk by chunk.
        if training:
            values = inputs.values.to(self.device, non_blocking=True)
            if values.is_floating_point():
                values = values.float()
            inputs = inputs.with_values(values)
        return dict(inputs=inputs, data_samples=data.get('data_samples'))
