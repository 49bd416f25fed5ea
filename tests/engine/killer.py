"""Trains a config, killing and resuming it 20 times. Forks, to import only once."""

import os
import random
import signal
import sys
import threading

from mmsuperevents.cli.main import main
from mmsuperevents.engine.loop import SeekableTrainLoop


def train(name):
    work_dir = os.path.join(os.path.dirname(sys.argv[1]), name)
    return main(
        ['train', *sys.argv[1:], '--seed', '0', '--work-dir', work_dir, '--resume']
    )


def die_soon_after_training_begins(delay):
    run = SeekableTrainLoop.run

    def doomed_run(loop):
        threading.Timer(delay, os.kill, (os.getpid(), signal.SIGKILL)).start()
        return run(loop)

    SeekableTrainLoop.run = doomed_run


assert train('unbroken') == 0
moments = random.Random(0)
for _ in range(20):
    delay = moments.uniform(0, 0.08)
    if (child := os.fork()) == 0:
        die_soon_after_training_begins(delay)
        os._exit(train('killed'))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
assert train('killed') == 0
