"""From a name or a stored identity to an extractor."""

from dataclasses import asdict
from typing import Any

from mmsuperevents.errors import InputError

from . import pixels
from .extractor import Extractor

DEFAULT_EXTRACTOR = 'resnet50'
FORMAT_VERSION = 1


def build_extractor(spec: str | dict[str, Any], device: Any = None) -> Extractor:
    identity = {
        'format_version': FORMAT_VERSION,
        'name': 'pixels',
        'network': {'kind': 'pixels'},
        'sampling': asdict(pixels.SAMPLING),
    }
    if spec not in ('pixels', identity):
        raise InputError(f'Unknown extractor {spec!r}.')
    return Extractor(identity, pixels.SAMPLING, pixels.pixel_features, 32)
