"""RASH, the radial hash: how much the grey level varies along 180 lines through the centre."""

from functools import cache

import numpy as np
from numba import njit

from reelmatch.arrays import Array

ANGLES = 180


def rash(picture: Array) -> Array:
    """The root of the variance on each line of a square uint8 picture, as float32 (180,).

    Lines end at the inscribed circle. The values stay in grey levels: standardising them would
    discard the change of contrast that marks most cuts, and turn flat pictures into noise.
    """
    return _deviations(picture.ravel(), *_lines(len(picture)))


@cache
def _lines(side: int) -> tuple[Array, Array]:
    """The flat indices of every line's pixels, and where each line starts among them."""
    y, x = np.mgrid[:side, :side].reshape(2, -1) - (side - 1) / 2
    angles = np.radians(np.arange(ANGLES))[:, None]
    on_line = np.abs(x * np.cos(angles) + y * np.sin(angles)) <= 0.5 + 1e-9
    lines, pixels = np.nonzero(on_line & (np.hypot(x, y) <= side / 2))
    return pixels.astype(np.uint32), np.searchsorted(lines, np.arange(ANGLES + 1))


@njit(cache=True, nogil=True)
def _deviations(levels: Array, pixels: Array, starts: Array) -> Array:
    deviations = np.empty(ANGLES, np.float32)
    for angle in range(ANGLES):
        line = pixels[starts[angle] : starts[angle + 1]]
        total = squares = np.int64(0)
        for pixel in line:
            level = np.int64(levels[pixel])
            total += level
            squares += level * level
        deviations[angle] = np.sqrt(squares * len(line) - total * total) / len(line)
    return deviations
