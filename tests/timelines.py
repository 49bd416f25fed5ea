"""Small timelines for the tests of pictures and reports."""

import numpy as np

from mmsuperevents.structures import (
    Segments,
    TimeGrid,
    VideoAnnotation,
    VideoPrediction,
)
from mmsuperevents.visualization.timeline import Timeline

CLASSES = ('pour', 'stir', 'serve')


def make_timeline(id='clip', classes=CLASSES, video=None, annotated=True):
    """Ten seconds: class 0 at 2-4 s (0.9), 1 at 6-9 s (0.6) and 2 at 1-2 s (0.1)."""
    scores = np.zeros((40, len(classes)), np.float32)
    scores[8:16, 0] = scores[24:36, 1] = 1
    found = Segments([(2, 4), (6, 9), (1, 2)], [0, 1, 2], [0.9, 0.6, 0.1])
    truth = VideoAnnotation(id, 10, Segments([(2.5, 5)], [0])) if annotated else None
    prediction = VideoPrediction(id, TimeGrid(0, 0.25, 40), scores, found)
    return Timeline(prediction, classes, truth, video, 10)
