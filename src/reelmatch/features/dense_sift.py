"""SIFT descriptors on a regular grid.

The grid's step is one cell, so neighbouring descriptors share their cells' histograms and each is
computed once. The Gaussian window weighs whole cells instead of pixels, as in VLFeat's flat window.
"""

import math

import cv2
import numpy as np
from numba import njit

from reelmatch.arrays import Array

DIMENSIONS = 128
_CELLS = 4  # along a descriptor's side
_BINS = 8
_CLAMP = 0.2
_BLUR = 1.6 / 6  # of a cell's side, which is Lowe's ratio
_OFFSETS = np.arange(_CELLS) - (_CELLS - 1) / 2
_WINDOW = np.exp(-(_OFFSETS[:, None] ** 2 + _OFFSETS**2) / (_CELLS**2 / 2)).astype(np.float32)


def dense_sift(picture: Array, cell: int, least_contrast: float) -> Array:
    """Upright unit descriptors of a grey picture, as float32 (n, 128) in OpenCV's layout.

    They lie at `grid(picture.shape, cell)`. Those whose gradients are weaker than about
    `least_contrast` grey levels a pixel are left out: they would describe the codec's noise.
    """
    smooth = cv2.GaussianBlur(picture.astype(np.float32), (0, 0), _BLUR * cell)
    across = cv2.Sobel(smooth, cv2.CV_32F, 1, 0, ksize=1, scale=0.5)
    up = cv2.Sobel(smooth, cv2.CV_32F, 0, 1, ksize=1, scale=-0.5)
    magnitudes, angles = cv2.cartToPolar(across, up)
    return _descriptors(_histograms(magnitudes, angles, cell), least_contrast * cell * cell)


def grid(shape: tuple[int, ...], cell: int) -> Array:
    """The (x, y) centres of all the descriptors, row by row."""
    rows, columns = (side // cell - _CELLS + 1 for side in shape)
    y, x = np.mgrid[:rows, :columns].reshape(2, -1)
    return (np.stack([x, y], axis=1) + _CELLS // 2) * cell


@njit(cache=True, nogil=True, fastmath=True)
def _histograms(magnitudes: Array, angles: Array, cell: int) -> Array:
    """Each cell's orientation histogram, with every gradient shared among its nearest bins."""
    height, width = magnitudes.shape
    rows, columns = height // cell, width // cell
    # One spare cell before and two after take the gradients that fall outside the grid.
    cells = np.zeros((rows + 3, (columns + 3) * _BINS), np.float32)
    line = np.empty((columns + 3) * _BINS, np.float32)
    lefts, shares = np.empty(width, np.uint32), np.empty(width, np.float32)
    for x in range(width):
        place = x / cell + 0.5
        lefts[x], shares[x] = int(place) * _BINS, place - int(place)
    for y in range(height):
        line[:] = 0
        for x in range(width):
            turn = angles[y, x] * np.float32(_BINS / (2 * math.pi))
            whole = np.uint32(turn)
            upper = magnitudes[y, x] * (turn - np.float32(whole))
            lower = magnitudes[y, x] - upper
            low, high = lefts[x] + whole % _BINS, lefts[x] + (whole + 1) % _BINS
            line[low] += lower - lower * shares[x]
            line[high] += upper - upper * shares[x]
            line[low + _BINS] += lower * shares[x]
            line[high + _BINS] += upper * shares[x]
        place = y / cell + 0.5
        row, share = int(place), np.float32(place - int(place))
        for at in range(len(line)):
            cells[row, at] += line[at] - line[at] * share
            cells[row + 1, at] += line[at] * share
    return cells[1 : rows + 1, _BINS : (columns + 1) * _BINS].copy()


@njit(cache=True, nogil=True, fastmath=True)
def _descriptors(cells: Array, least_norm: float) -> Array:
    rows, columns = len(cells) - _CELLS + 1, cells.shape[1] // _BINS - _CELLS + 1
    found = np.empty((max(rows, 0) * max(columns, 0), DIMENSIONS), np.float32)
    span = _CELLS * _BINS
    window = np.empty(DIMENSIONS, np.float32)
    for at in range(DIMENSIONS):
        window[at] = _WINDOW[at // span, at % span // _BINS]
    count = 0
    for row in range(rows):
        for column in range(columns):
            descriptor = found[count]
            for down in range(_CELLS):
                source, target = cells[row + down, column * _BINS :], descriptor[down * span :]
                for at in range(span):
                    target[at] = source[at]
            squares = np.float32(0)
            for at in range(DIMENSIONS):
                descriptor[at] *= window[at]
                squares += descriptor[at] * descriptor[at]
            if squares <= least_norm * least_norm:
                continue
            limit, squares = np.float32(_CLAMP * math.sqrt(squares)), np.float32(0)
            for at in range(DIMENSIONS):
                descriptor[at] = min(descriptor[at], limit)
                squares += descriptor[at] * descriptor[at]
            scale = np.float32(1 / math.sqrt(squares))
            for at in range(DIMENSIONS):
                descriptor[at] *= scale
            count += 1
    return found[:count]
