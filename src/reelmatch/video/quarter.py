"""Shrinking a large grey picture fourfold in one pass, which takes little more than reading it."""

import numpy as np
from numba import njit

from reelmatch.arrays import Array


def quartered(rows: Array, width: int) -> Array:
    """The means of 4 x 4 blocks in the first `width` columns. Samples may have up to 12 bits."""
    small = np.empty((len(rows) // 4, width // 4), rows.dtype)
    sums = np.empty(width, np.uint16)
    rows.flags.writeable = False  # one type, so one compilation
    _fill(rows, sums, sums.view(np.uint64), small)
    return small


@njit(cache=True, nogil=True)
def _fill(rows: Array, sums: Array, fours: Array, small: Array) -> None:
    """`fours` is the memory of `sums`, in words within which four sums are added."""
    for y in range(len(small)):
        a, b, c, d, out = rows[4 * y], rows[4 * y + 1], rows[4 * y + 2], rows[4 * y + 3], small[y]
        for x in range(len(sums)):
            sums[x] = a[x] + b[x] + c[x] + d[x]
        for x in range(len(out)):
            pairs = fours[x] + (fours[x] >> np.uint64(32))
            out[x] = np.uint16(pairs + (pairs >> np.uint64(16)) + np.uint64(8)) >> 4
