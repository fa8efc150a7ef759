"""Finding straight runs through the matrix of similarities between two videos' pictures.

This is the binary paper's Algorithm 1, widened to other speeds, with best-sum runs in place of
first and last matches, and with the change between pictures counting beside the pictures.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from reelmatch.arrays import Array

SLOWEST, FASTEST = 0.5, 2.0
_SLOPES = 2 ** (np.arange(-12, 13) / 12)
QUIET = 0.01  # squared change of an edge field below which the picture is as good as still


@dataclass(frozen=True)
class Run:
    """Query rows `first` to `last` copy the reference, from column `start` on at this slope."""

    first: int
    last: int
    start: float
    slope: float
    total: float


def best_run(query: Array, reference: Array, open_rows: Array) -> Run | None:
    """The best run between two evenly and equally sampled series of edge fields, a row each."""
    similarity = query @ reference.T
    before, after = (
        np.maximum(np.arange(len(query)) - 1, 0),
        np.minimum(np.arange(len(query)) + 1, len(query) - 1),
    )
    query_change = np.square(query[after] - query[before]).sum(axis=1)
    columns, lags = np.arange(len(reference)), np.arange(3)[:, None]
    # At a slope of 0.5, 1 or 2, two query steps span 1, 2 or 4 of the reference's.
    behind = np.maximum(columns - np.array([[0], [1], [2]]), 0)
    ahead = np.minimum(columns + np.array([[1], [1], [2]]), len(reference) - 1)
    step = similarity[after] - similarity[before]
    gains = 0.3 * (np.minimum(similarity, 0.5) - 0.25) + 0.1 * similarity
    gains += 0.5 * _unit(_passing(query)) @ _unit(_passing(reference)).T
    best, found = np.zeros(4), None
    for lag in lags.ravel():
        change = np.square(reference[ahead[lag]] - reference[behind[lag]]).sum(axis=1)
        agreement = step[:, ahead[lag]] - step[:, behind[lag]]
        agreement /= np.sqrt(np.outer(query_change + QUIET / 10, change + QUIET / 10))
        # Motion of the reference that the query fails to follow counts against; a still has none.
        gain = gains + agreement - 0.3 * change / (change + QUIET) * (len(query) > 2)
        gain[~open_rows] = -1
        for slope in _SLOPES[np.digitize(_SLOPES, [0.7, 1.5]) == lag]:
            _best_along(gain.astype(np.float32, copy=False), slope, best)
            total = best[0] * (1 if slope == 1 else 0.95)  # most copies keep their speed
            if total > (found.total if found else 0):
                found = Run(int(best[1]), int(best[2]), best[3] + slope * best[1], slope, total)
    return found


def _passing(fields: Array) -> Array:
    """Each field less the mean of the few seconds around it: a fixed background drops out."""
    return fields - cv2.blur(fields, (1, 21), borderType=cv2.BORDER_REFLECT)


def _unit(fields: Array) -> Array:
    return fields / np.sqrt(np.einsum("ij,ij->i", fields, fields) + QUIET / 10)[:, None]


@njit(cache=True, nogil=True)
def _best_along(gain: Array, slope: float, best: Array) -> None:
    """Leave in `best` the (sum, first row, last row, column at row 0) of the best run."""
    rows, columns = gain.shape
    reach = int(slope * (rows - 1) + 0.5)
    sums, firsts = np.zeros(reach + columns, np.float32), np.zeros(reach + columns, np.int64)
    best[0] = 0
    for row in range(rows):
        shift = reach - int(slope * row + 0.5)
        for column in range(columns):
            line = shift + column
            if sums[line] <= 0:
                sums[line], firsts[line] = 0, row
            sums[line] += gain[row, column]
            if sums[line] > best[0]:
                best[0], best[1], best[2], best[3] = sums[line], firsts[line], row, line - reach


def best_span(gains: Array, bonuses: Array) -> tuple[int, int]:
    """The (first, stop) with the highest sum of gains plus the bonuses of its two boundaries."""
    sums = np.concatenate([[0], np.cumsum(gains)])
    opening = bonuses - sums
    stop = int(np.argmax(np.maximum.accumulate(opening)[:-1] + (sums + bonuses)[1:])) + 1
    return int(np.argmax(opening[:stop])), stop
