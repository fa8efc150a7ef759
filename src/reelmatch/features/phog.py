"""The pyramid histogram of oriented gradients, without edge detection (section 3.1.2)."""

from functools import cache

import cv2
import numpy as np

from reelmatch.arrays import Array

BINS = 24
REGIONS = 1 + 4 + 16


def orientation_bins(gx: Array, gy: Array) -> Array:
    """The paper's floor(N arctan(gy / gx) / pi + N / 2), wrapped so that gx may be 0."""
    # Whole turns keep the value positive; the 1e-4 keeps exact diagonals from rounding down.
    position = np.arctan2(gy, gx) * (BINS / np.pi) + (1.5 * BINS + 1e-4)
    return position.astype(np.uint8) % BINS


def phog(pictures: Array) -> Array:
    """Grey pictures (n, height, width) as float32 (n, 504): 21 regions of 24 bins.

    The whole picture comes first, then 2 x 2 and 4 x 4 regions, row by row. A row sums to 1,
    or to 0 for a flat picture.
    """
    cells = _cell_offsets(*pictures.shape[1:])
    finest = np.empty((len(pictures), 16 * BINS), np.float32)
    for histograms, picture in zip(finest, pictures, strict=True):
        gx, gy = cv2.Sobel(picture, cv2.CV_32F, 1, 0), cv2.Sobel(picture, cv2.CV_32F, 0, 1)
        slots = cells + orientation_bins(gx, gy)
        histograms[:] = np.bincount(slots.ravel(), cv2.magnitude(gx, gy).ravel(), 16 * BINS)
    middle = finest.reshape(-1, 2, 2, 2, 2, BINS).sum(axis=(2, 4))
    pyramid = np.hstack([middle.sum(axis=(1, 2)), middle.reshape(-1, 4 * BINS), finest])
    return pyramid / np.maximum(pyramid.sum(axis=1, keepdims=True), 1)


@cache
def _cell_offsets(height: int, width: int) -> Array:
    """Where each pixel's histogram starts among the 4 x 4 finest."""
    return np.add.outer(np.arange(height) * 4 // height * 4, np.arange(width) * 4 // width) * BINS
