"""Optical flow, stored as two-stream networks expect it."""

from collections.abc import Callable

import numpy as np

from mmsuperevents.errors import InputError

FLOW_METHODS = ('tvl1', 'dis')
# Movements of -20 to 20 pixels map to the bytes 0 to 255.
FLOW_BOUND = 20


def flow_estimator(method: str) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """A function from two grey pictures to `[H, W, 2]` uint8: rightward, downward.

    Args:
        method: `tvl1` (Zach et al., 2007), or the much faster `dis` (Kroeger et
            al., 2016).
    """
    import cv2

    if method == 'dis':
        solver = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    elif hasattr(cv2, 'optflow'):
        solver = cv2.optflow.DualTVL1OpticalFlow_create()
    else:
        raise InputError(
            'This build of OpenCV has no TV-L1 flow. Use the flow `dis`, or: pip '
            'install --force-reinstall --no-deps opencv-contrib-python'
        )

    def estimate(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        flow = solver.calc(*map(np.ascontiguousarray, (first, second)), None)
        levels = (flow + FLOW_BOUND) * (255 / (2 * FLOW_BOUND))
        return levels.clip(0, 255).round().astype(np.uint8)

    return estimate
