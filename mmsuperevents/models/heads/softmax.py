"""The baseline of the structured maximal sums paper."""

from collections.abc import Sequence

import torch
from mmaction.registry import MODELS
from mmaction.structures import ActionDataSample
from torch import Tensor
from torch.nn import functional as F

from mmsuperevents.models.targets import shared_count, step_targets
from mmsuperevents.structures import Packed

from .per_frame import PerFrameHead


@MODELS.register_module()
class SoftmaxFrameHead(PerFrameHead):
    """A per-frame classifier whose classes and background exclude one another.

    The background's logit is zero. A step with several labels is shared among them.
    """

    def loss(
        self, logits: Packed, samples: Sequence[ActionDataSample]
    ) -> dict[str, Tensor]:
        labels, valid = step_targets(samples, self.num_classes, logits.values.device)
        count = labels.sum(1, keepdim=True)
        targets = torch.cat([labels / count.clamp(min=1), count == 0], 1) * valid
        scores = F.pad(logits.values.float(), (0, 1))
        total = F.cross_entropy(scores, targets, reduction='sum')
        return dict(loss_cls=total / shared_count(valid.sum()))

    def probabilities(self, logits: Tensor) -> Tensor:
        return F.pad(logits, (0, 1)).softmax(1)[:, :-1]
