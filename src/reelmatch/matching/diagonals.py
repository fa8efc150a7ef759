"""Algorithm 1 of the binary-features paper: copy confidence and location (section 3.3)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numba import njit

from reelmatch import activity
from reelmatch.arrays import Array
from reelmatch.matching import hamming

_STRIP_CELLS = 2_000_000


@dataclass(frozen=True)
class Diagonal:
    """A matched segment: where it starts in each video, its length l, and m, all in frames."""

    score: float
    query_first: int
    ref_first: int
    length: int
    matched: int


def distance_strips(query: Array, ref: Array) -> Iterator[Array]:
    """The Hamming matrix of two videos' codes, a few rows at a time, since it can be huge."""
    blocks, rows = hamming.to_blocks(ref), max(1, _STRIP_CELLS // max(1, len(ref)))
    for first in range(0, len(query), rows):
        yield hamming.scan(query[first : first + rows], blocks, len(ref))
        activity.alive()


def best_diagonal(
    strips: Iterable[Array], query_usable: Array, ref_usable: Array, threshold: int, min_length: int
) -> Diagonal | None:
    """The segment with the highest m / l + l / q among those longer than `min_length` frames.

    `strips` are consecutive rows of the (q, r) distance matrix, which is read once. Two frames
    match if both are usable and their distance is under `threshold`. Slow footage matches along
    many diagonals alike, so among equal scores the closest frames win.
    """
    q, r = len(query_usable), len(ref_usable)
    # Diagonal k holds the cells with j - i = k - q, and its first and last rows fix its columns.
    tallies = np.zeros((4, q + r), np.int32)
    first, last, matched, bits = tallies
    first[:] = q
    usable, limits = query_usable.astype(bool), np.where(ref_usable, threshold, 0).astype(np.int32)
    top = 0
    for strip in strips:
        _tally(np.ascontiguousarray(strip), top, usable, limits, tallies)
        top += len(strip)
    lengths = last - first + 1
    kept = np.flatnonzero((matched > 0) & (lengths > min_length))
    if not len(kept):
        return None
    scores = matched[kept] / lengths[kept] + lengths[kept] / q
    tied = kept[scores == scores.max()]
    k = int(tied[np.argmin(bits[tied] / matched[tied])])
    start = int(first[k])
    return Diagonal(float(scores.max()), start, start + k - q, int(lengths[k]), int(matched[k]))


@njit(cache=True, nogil=True)
def _tally(strip: Array, top: int, usable: Array, limits: Array, tallies: Array) -> None:
    for i in range(top, top + len(strip)):
        if not usable[i]:
            continue
        row, shift = strip[i - top], len(usable) - i
        first, last = tallies[0, shift:], tallies[1, shift:]
        matched, bits = tallies[2, shift:], tallies[3, shift:]
        for j in range(len(limits)):
            if row[j] < limits[j]:
                first[j] = min(first[j], i)
                last[j] = i
                matched[j] += 1
                bits[j] += row[j]
