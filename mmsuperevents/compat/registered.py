"""Configs from strangers may name registered components and nothing else.

Can go once MMEngine's `Registry.get` stops importing any dotted name it is given.
"""

from typing import Any

from mmaction.registry import MODELS

from mmsuperevents.errors import InputError

# These import a package or read a file.
_REFUSED_KEYS = ('_scope_', 'init_cfg')
# SlowFast looks these up in a table of its own.
_PATHWAYS = ('resnet3d',)


def check_registered(config: Any, source: str) -> None:
    """Refuse a config unless every `type` in it is, literally, a registered model."""
    if isinstance(config, dict):
        for key in _REFUSED_KEYS:
            if config.get(key) is not None:
                raise InputError(f'{source}: sets {key!r}, which is not safe to obey.')
        name = config.get('type')
        known = MODELS.module_dict, MODELS.parent.module_dict, _PATHWAYS
        if 'type' in config and not (
            isinstance(name, str) and any(name in names for names in known)
        ):
            raise InputError(
                f'{source}: names {name!r}, which is not a registered component. If '
                'you trust the package that has it, import that first.'
            )
        config = list(config.values())
    if isinstance(config, (list, tuple)):
        for item in config:
            check_registered(item, source)
