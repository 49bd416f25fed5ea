"""`mmsuperevents train`."""

import argparse

from .config_arguments import add_config_arguments, config_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument(
        '--resume',
        nargs='?',
        const='auto',
        metavar='CHECKPOINT',
        help='go on from this checkpoint, or from the latest in the work dir',
    )
    parser.add_argument('--seed', type=int, help='default: drawn at random, and logged')
    flags = {
        '--amp': 'train in mixed precision',
        '--no-validate': 'skip validation during training',
        '--auto-scale-lr': 'scale the learning rate with the total batch size',
        '--diff-rank-seed': 'give each rank its own seed',
        '--deterministic': 'use only deterministic GPU kernels',
    }
    for flag, text in flags.items():
        parser.add_argument(flag, action='store_true', help=text)


def run(args: argparse.Namespace) -> None:
    from mmsuperevents.apis.train import run_config
    from mmsuperevents.engine.hooks.checkpoint import latest_checkpoint

    cfg = config_from(args)
    settings: dict[str, object] = {
        'randomness.seed': cfg.get('randomness', {}).get('seed')
    }
    if args.seed is not None:
        settings['randomness.seed'] = args.seed
    for name in ('diff_rank_seed', 'deterministic'):
        if getattr(args, name):
            settings[f'randomness.{name}'] = True
    if args.no_validate:
        settings.update(val_cfg=None, val_dataloader=None, val_evaluator=None)
    if args.amp:
        settings['optim_wrapper.type'] = 'AmpOptimWrapper'
    if args.auto_scale_lr:
        settings['auto_scale_lr.enable'] = True
    if args.resume is not None:
        settings['resume'] = True
        if args.resume != 'auto':
            settings['load_from'] = args.resume
        elif latest_checkpoint(cfg.work_dir):
            settings['load_from'] = None
        else:
            # Killed before its first checkpoint: start as the config says.
            settings['resume'] = cfg.get('load_from') is None
    cfg.merge_from_dict(settings)
    run_config(cfg)
