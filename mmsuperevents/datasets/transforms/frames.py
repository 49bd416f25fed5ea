"""From references to frames to the frames themselves."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from mmaction.registry import TRANSFORMS
from torch import Tensor
from torch.nn import functional as F

from mmsuperevents.errors import InputError


@TRANSFORMS.register_module()
class DecodeFrames:
    """Decodes the steps of a `TemporalFrameDataset`, with a multi-scale crop and a flip.

    All of a sample's steps and streams get the same crop and flip.

    Args:
        scales: The crop's side is one of these times the sampling's `crop`. It lies
            anywhere in the picture, and is then scaled to `crop`.
        flip: The chance of mirroring left and right, which also turns flow around.
    """

    def __init__(self, scales: Sequence[float] = (1,), flip: float = 0.0) -> None:
        if not (scales and all(0 < scale <= 1 for scale in scales)):
            raise InputError(f'DecodeFrames needs scales in (0, 1], not {scales}.')
        self.scales = scales
        self.flip = flip

    def __call__(self, results: dict[str, Any]) -> dict[str, Any]:
        dataset, rng = results['dataset'], results['rng']
        videos, steps = results['inputs'].numpy().T
        side = dataset.streams[0].side
        kept = max(1, round(side * rng.choice(self.scales)))
        corner = rng.random(2)
        whole = [replace(stream, crop=None) for stream in dataset.streams]

        # Channels last in memory, as they are decoded and as convolutions prefer.
        shape = len(steps), side, side, dataset.width
        inputs = torch.empty(shape, dtype=torch.uint8).permute(0, 3, 1, 2)
        for video in np.unique(videos):
            wanted = np.unique(steps[videos == video]).tolist()
            pictures = replace(dataset.frames[video], streams=whole).read(wanted)
            for picture, step in zip(pictures, wanted):
                top, left = (corner * (np.array(picture.shape[:2]) - kept + 1)).astype(
                    int
                )
                crop = picture[top : top + kept, left : left + kept]
                inputs[(videos == video) & (steps == step)] = _scaled(crop, side)

        if rng.random() < self.flip:
            inputs = inputs.flip(3)
            sideways = [
                bool(stream.flow) and channel % 2 == 0
                for stream in dataset.streams
                for channel in range(stream.clip_len * stream.channels)
            ]
            inputs[:, sideways] = 255 - inputs[:, sideways]
        return {**results, 'inputs': inputs}


def _scaled(crop: np.ndarray, side: int) -> Tensor:
    """`[H, W, C]` to `[1, C, side, side]`."""
    picture = torch.from_numpy(crop).permute(2, 0, 1)[None]
    return (
        picture if len(crop) == side else F.interpolate(picture, side, mode='bilinear')
    )
