"""`mmsuperevents test`."""

import argparse

from .config_arguments import add_config_arguments, config_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument('checkpoint', help='a checkpoint or a published model')
    parser.add_argument(
        '--dump',
        metavar='FILE',
        help='write the detections (.json), or those and the per-step scores (.pkl)',
    )
    parser.add_argument('--show-dir', help='save a timeline of each video here')
    parser.add_argument('--show', action='store_true', help='show them in a window')
    parser.add_argument('--interval', type=int, default=1, help='draw every nth video')
    parser.add_argument(
        '--wait-time', type=float, default=2, help='seconds that each window stays'
    )


def run(args: argparse.Namespace) -> None:
    from mmsuperevents.apis.train import run_config

    cfg = config_from(args)
    cfg.load_from, cfg.resume = args.checkpoint, False
    if args.show or args.show_dir:
        hook = dict(type='TimelineHook', enable=True, out_dir=args.show_dir)
        hook.update(show=args.show, wait_time=args.wait_time, interval=args.interval)
        cfg.merge_from_dict({'default_hooks.visualization': hook})
    if args.dump:
        metrics = cfg.test_evaluator
        metrics = list(metrics) if isinstance(metrics, list | tuple) else [metrics]
        cfg.test_evaluator = [
            *metrics,
            dict(type='DumpPredictions', out_file=args.dump),
        ]
    run_config(cfg, train=False)
