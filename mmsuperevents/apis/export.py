"""A model's network as ONNX: features `[T, D]` to scores `[T, C]`, for any T."""

import json
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from mmsuperevents.errors import InputError
from mmsuperevents.io.atomic import atomic_write
from mmsuperevents.io.overwriting import refuse_to_replace
from mmsuperevents.io.reading import PathLike
from mmsuperevents.structures import Packed

from .model_file import load_model

FORMAT_VERSION = 1
# None is the traced length, and they pad differently in networks that halve time.
_CHECKED_LENGTHS = (1, 37, 1024)
_TRACED_LENGTH = 333
_TOLERANCE = 1e-3


class _Scores(nn.Module):
    def __init__(self, localizer: Any) -> None:
        super().__init__()
        self.localizer = localizer

    def forward(self, features: Tensor) -> Tensor:
        logits = self.localizer(Packed(features, (0, features.shape[0])))
        return self.localizer.head.probabilities(logits.values)


def _largest_error(network: nn.Module, graph: bytes, width: int) -> float:
    import onnxruntime

    session = onnxruntime.InferenceSession(graph, providers=['CPUExecutionProvider'])
    errors = []
    for length in _CHECKED_LENGTHS:
        features = np.random.default_rng(0).random((length, width), np.float32)
        (scores,) = session.run(None, {'features': features})
        errors.append(abs(scores - network(torch.from_numpy(features)).numpy()).max())
    return float(np.max(errors))


@torch.no_grad()
def export_onnx(model: PathLike, out: PathLike) -> float:
    """Write the neck and head, once ONNX Runtime agrees with PyTorch at three lengths.

    The file's metadata holds `classes`, `step`, `origin` and `extractor` as JSON.

    Returns:
        The largest difference between the two in any score.
    """
    refuse_to_replace([out], [model])
    if not all(map(find_spec, ('onnx', 'onnxruntime', 'onnxscript'))):
        raise InputError('Export needs: pip install onnx onnxruntime onnxscript')
    localizer, card = load_model(model)
    if localizer.backbone is not None:
        raise InputError(
            f'{model}: was trained end to end and takes frames. `export` writes models '
            'that take features.'
        )
    network, width = _Scores(localizer).eval(), localizer.in_channels
    program = torch.onnx.export(
        network,
        (torch.zeros(_TRACED_LENGTH, width),),
        input_names=['features'],
        output_names=['scores'],
        dynamic_shapes=({0: 'steps'},),
        dynamo=True,
        verbose=False,
    )
    assert program is not None
    proto = program.model_proto
    facts = dict(
        format_version=FORMAT_VERSION,
        classes=card.classes,
        step=card.step,
        origin=card.origin,
        extractor=card.extractor,
    )
    for key, value in facts.items():
        proto.metadata_props.add(key=key, value=json.dumps(value))
    graph = proto.SerializeToString()
    error = _largest_error(network, graph, width)
    if not error <= _TOLERANCE:
        raise InputError(
            f"{model}: not exported, since ONNX Runtime's scores differ from PyTorch's "
            f'by {error:.2g}.'
        )
    with atomic_write(out, 'wb') as file:
        file.write(graph)
    return error
