"""The colour histogram that the binary-features paper compares its codes with (section 4.1)."""

import cv2
import numpy as np

from reelmatch.arrays import Array

_BINS = (64, 64, 32)


def hsv_histogram(picture: Array) -> Array:
    """A uint8 RGB picture (height, width, 3) as float32 (160,), which sums to 1.

    It holds 64 bins of hue, then 64 of saturation and 32 of value.
    """
    hsv = cv2.cvtColor(picture, cv2.COLOR_RGB2HSV_FULL)
    counts = [cv2.calcHist([hsv], [i], None, [n], [0, 256]).ravel() for i, n in enumerate(_BINS)]
    return (np.concatenate(counts) / hsv.size).astype(np.float32)
