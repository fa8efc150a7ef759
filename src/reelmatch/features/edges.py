"""Edge fields: gradients with squashed lengths, so that direction counts and contrast does not."""

import math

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
