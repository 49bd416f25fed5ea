"""Train or test from a config."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from inspect import signature
from pathlib import Path
from typing import Any

import mmsuperevents.register  # noqa: F401

# isort: split
from mmaction.registry import RUNNERS
from mmengine.config import Config

from mmsuperevents.engine.runner import SuperEventsRunner
from mmsuperevents.errors import InputError
from mmsuperevents.paths import resource_path

# How Python and MMEngine word a misspelt or missing setting.
_CONFIG_FAULTS = ('registry', 'unexpected keyword argument', '__init__() missing')
# Top-level settings that the runner reads, besides its own arguments.
_OTHER_SETTINGS = (
    'activation_checkpointing',
    'compile',
    'data_root',
    'dataset',
    'efficient_conv_bn_eval',
    'find_unused_parameters',
    'model_wrapper_cfg',
    'sync_bn',
)


def _check_option(cfg: Config, key: str, value: Any) -> None:
    """MMEngine ignores a misspelt top-level key, so the run would not be the one meant."""
    names = key.split('.')
    known = {*cfg, *signature(SuperEventsRunner).parameters, *_OTHER_SETTINGS}
    if names[0] not in known:
        close = get_close_matches(names[0], known, 1)
        hint = f'Did you mean {close[0]!r}?' if close else 'Check the spelling.'
        raise InputError(f'--cfg-options: the config has no {names[0]!r}. {hint}')
    old: Any = cfg
    for name in names:
        old = old.get(name) if isinstance(old, Config | dict) else None
    if type(old) in (int, float) and isinstance(value, str):
        raise InputError(f'--cfg-options: {key} is a number, not {value!r}.')


def load_config(
    path: str | os.PathLike[str], options: dict[str, Any] | None = None
) -> Config:
    """Read a config, or a shipped one by its `configs/...` path, and apply `options`."""
    file = Path(path)
    if not file.is_file():
        file = resource_path(*file.parts)
    if not file.is_file():
        raise InputError(
            f'{path}: no such config. The shipped ones are in {resource_path("configs")}.'
        )
    if file.suffix not in ('.py', '.json', '.yaml', '.yml'):
        raise InputError(f'{path}: not a config. Give the .py file first.')
    try:
        cfg = Config.fromfile(file)
    except Exception as error:  # A config is a program, and can fail like one.
        raise InputError(f'{path}: {error!r}. Correct the config.') from error
    try:
        for key, value in (options or {}).items():
            _check_option(cfg, key, value)
        cfg.merge_from_dict(options or {})
    except (KeyError, TypeError) as error:
        raise InputError(f'--cfg-options: {error}') from error
    if cfg.get('work_dir') is None:
        cfg.work_dir = str(Path('work_dirs', file.stem))
    return cfg


@contextmanager
def _explain_config_faults(cfg: Config) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError) as error:
        if not any(fault in str(error) for fault in _CONFIG_FAULTS):
            raise
        fault = str(error.args[0]).split('. Please')[0]
        raise InputError(
            f'{cfg.filename or "config"}: {fault}. Check the spelling there and in '
            '--cfg-options.'
        ) from error


def run_config(cfg: Config, train: bool = True) -> SuperEventsRunner:
    """Train and then test, or only test `cfg.load_from`. See `runner.metrics`."""
    cfg.setdefault('runner_type', 'SuperEventsRunner')
    with _explain_config_faults(cfg):
        runner = RUNNERS.build(cfg)
        if train:
            runner.train()
        else:
            runner.test()
    return runner
