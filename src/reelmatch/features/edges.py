"""Two forms in which thumbnails are compared.

Edge fields tell whether two pictures are alike: gradients with squashed lengths, so that direction
counts and contrast does not. Relief tells what moved, since it keeps noise small.
"""

import math
from functools import lru_cache

import numpy as np
from numba import njit

from reelmatch.arrays import Array

_NOISE = 0.8  # grey levels a pixel: weaker gradients are mostly coding noise
_BLANK = 0.04  # mean square of a field that holds only such noise


def edge_fields(pictures: Array, mask: Array) -> Array:
    """uint8 pictures (n, h, w) as float32 fields (n, h - 1, w - 1, 2), zero outside the mask.

    The mask is (h - 1, w - 1). A field's squares sum to nearly 1, or to nearly 0 if it is blank.
    """
    fields = np.empty((len(pictures), *mask.shape, 2), np.float32)
    weights = np.ascontiguousarray(mask, np.float32)
    _fill(np.ascontiguousarray(pictures), weights, max(1.0, float(weights.sum())), fields)
    return fields


def relief(pictures: Array, mask: Array, sigma: float = 2.5) -> Array:
    """Grey levels less their surroundings', so that a drifting exposure is not taken for motion.

    The result is float32 (n, h - 1, w - 1), like the mask, and zero outside it.
    """
    inside = mask.astype(np.float32)
    levels = pictures[:, 1:, 1:] * inside
    return (levels - blur(levels, sigma) / (blur(inside, sigma) + np.float32(1e-6))) * inside


def blur(planes: Array, sigma: float) -> Array:
    """A Gaussian over the last two axes. For many tiny planes, matrix products are the quickest."""
    rows = planes.reshape(-1, planes.shape[-1]) @ _smoother(planes.shape[-1], sigma).T
    return _smoother(planes.shape[-2], sigma) @ rows.reshape(planes.shape)


@lru_cache
def _smoother(length: int, sigma: float) -> Array:
    offsets = np.arange(length)[:, None] - np.arange(length)
    bell = np.exp(-0.5 * np.square(offsets / sigma)) * (np.abs(offsets) < 4 * sigma)
    return (bell / bell.sum(axis=1, keepdims=True)).astype(np.float32)


def flat(fields: Array) -> Array:
    return fields.reshape(len(fields), -1)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _fill(pictures: Array, mask: Array, area: float, fields: Array) -> None:
    one, half = np.float32(1), np.float32(0.5)
    for n in range(len(pictures)):
        total = np.float32(0)
        for y in range(mask.shape[0]):
            upper, lower, field = pictures[n, y], pictures[n, y + 1], fields[n, y]
            for x in range(mask.shape[1]):
                falling = np.float32(lower[x + 1]) - np.float32(upper[x])
                rising = np.float32(upper[x + 1]) - np.float32(lower[x])
                gx, gy = (
                    (falling + rising) * half * mask[y, x],
                    (falling - rising) * half * mask[y, x],
                )
                field[x, 0], field[x, 1] = gx, gy
                total += math.sqrt(math.sqrt(gx * gx + gy * gy))
        knee = np.float32(_NOISE**2 + (total / area) ** 4)  # a typical gradient, squared
        flat, energy = fields[n].ravel(), np.float32(0)
        for i in range(mask.size):
            square = flat[2 * i] ** 2 + flat[2 * i + 1] ** 2
            scale = one / math.sqrt(square + knee)
            flat[2 * i] *= scale
            flat[2 * i + 1] *= scale
            energy += square * scale * scale
        scale = np.float32((energy**4 + (_BLANK * area) ** 4) ** -0.125)
        for i in range(len(flat)):
            flat[i] *= scale
