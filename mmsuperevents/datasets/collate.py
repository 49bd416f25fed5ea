"""Joins samples into one packed batch."""

from collections.abc import Sequence
from typing import Any

from mmengine.registry import FUNCTIONS

from mmsuperevents.structures import Packed


# MMEngine looks collate functions up in its own registry, not in MMAction2's.
@FUNCTIONS.register_module()
def packed_collate(samples: Sequence[dict[str, Any]]) -> dict[str, Any]:
    return dict(
        inputs=Packed.from_list([sample['inputs'] for sample in samples]),
        data_samples=[sample['data_samples'] for sample in samples],
    )
