"""Import this module to add every component to MMAction2's registries."""

import pkgutil
from importlib import import_module

from mmsuperevents.compat import apply_repairs

apply_repairs()

for _layer in ('datasets', 'models', 'evaluation', 'visualization', 'engine'):
    _package = import_module(f'mmsuperevents.{_layer}')
    for _module in pkgutil.walk_packages(_package.__path__, f'{_package.__name__}.'):
        import_module(_module.name)
