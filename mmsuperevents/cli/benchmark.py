"""`mmsuperevents benchmark`."""

import argparse
from importlib import import_module

# Modules of `mmsuperevents.benchmarks`, each with `run(options)`.
NAMES = ('step', 'search', 'scoring', 'extraction', 'runner', 'whole', 'scaling', 'gpu')


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('name', choices=NAMES, help='what to time')
    parser.add_argument(
        '--data',
        help='a folder with real annotations in charades/, multithumos/ and so on; '
        'without it, video lengths are drawn to match theirs',
    )
    parser.add_argument('--threads', type=int, default=1, help='default: 1')
    parser.add_argument(
        '--quick', action='store_true', help='tiny inputs, only to see that it runs'
    )


def run(args: argparse.Namespace) -> None:
    from mmsuperevents.benchmarks.timing import Options, use_threads

    use_threads(args.threads)
    module = import_module(f'mmsuperevents.benchmarks.{args.name}')
    module.run(Options(args.data, args.quick))
