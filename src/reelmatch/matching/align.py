"""Finding straight runs through the matrix of similarities between two videos' pictures.

This is the binary paper's Algorithm 1, widened to other speeds, with best-sum runs in place of
first and last matches, and with the change between pictures counting beside the pictures.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from reelmatch.arrays import Array
from reelmatch.features.edges import edge_fields, flat, relief

_SLOPES = 2 ** (np.arange(-12, 13) / 12)  # from 0.5 to 2
_FEWEST_FOR_SPEED = 8  # pictures; with fewer, any speed fits
_APART = 5  # pictures between two lines that are not the same
QUIET = 0.25  # mean squared change of relief, in grey levels, that noise alone may cause


@dataclass(frozen=True)
class Run:
    """Query rows `first` to `last` copy the reference, from column `start` on at this slope."""

    first: int
    last: int
    start: float
    slope: float
    total: float


def best_runs(query: Array, reference: Array, mask: Array, open_rows: Array) -> list[Run]:
    """The best run between two series of tiny pictures, sampled evenly and at the same rate.

    A second follows if the same rows fit nearly as well elsewhere, as where the reference repeats.
    """
    similarity = flat(edge_fields(query, mask)) @ flat(edge_fields(reference, mask)).T
    ours, theirs = (
        flat(relief(side, mask, 1.5)) / np.sqrt(mask.sum(), dtype=np.float32)
        for side in (query, reference)
    )
    gains = 0.3 * (np.minimum(similarity, 0.5) - 0.25) + 0.1 * similarity
    gains += 0.7 * _unit(_passing(ours)) @ _unit(_passing(theirs)).T
    moves = _unit(_change(ours, 1, 1))
    found: tuple[Run, Array] | None = None
    # At a slope of 0.5, 1 or 2, two steps of the query span 1, 2 or 4 of the reference's.
    for lag, reach in enumerate([(0, 1), (1, 1), (2, 2)]):
        change = _change(theirs, *reach)
        power = np.einsum("ij,ij->i", change, change)
        # Motion of the reference that the query fails to follow counts against; a still has none.
        gain = gains + moves @ _unit(change).T - 0.25 * power / (power + QUIET) * (len(query) > 2)
        gain[~open_rows] = -1
        for slope in _SLOPES[np.digitize(_SLOPES, [0.7, 1.5]) == lag]:
            if slope != 1 and min(len(query), len(reference)) < _FEWEST_FOR_SPEED:
                continue
            run = _run_along(gain, slope)
            if run.total > (found[0].total if found else 0):
                found = run, gain
    if not found:
        return []
    run, gain = found
    rows = np.arange(run.first, run.last + 1)
    offsets = np.arange(len(reference)) - run.start - run.slope * (rows[:, None] - run.first)
    rest = np.full_like(gain, -1)
    rest[rows] = np.where(np.abs(offsets) < _APART, -1, gain[rows])
    second = _run_along(rest, run.slope)
    return [run, second] if second.total > 0.75 * run.total else [run]


def _run_along(gain: Array, slope: float) -> Run:
    best = np.zeros(4)
    _best_along(gain.astype(np.float32, copy=False), slope, best)
    total = best[0] if slope == 1 else 0.92 * best[0] - 0.5  # most copies keep their speed
    return Run(int(best[1]), int(best[2]), best[3] + slope * best[1], slope, total)


def _change(series: Array, back: int, ahead: int) -> Array:
    rows = np.arange(len(series))
    return series[np.minimum(rows + ahead, len(rows) - 1)] - series[np.maximum(rows - back, 0)]


def _passing(fields: Array) -> Array:
    """Each picture less the mean of the few seconds around it: a fixed background drops out."""
    return fields - cv2.blur(fields, (1, 21), borderType=cv2.BORDER_REFLECT)


def _unit(fields: Array) -> Array:
    return fields / np.sqrt(np.einsum("ij,ij->i", fields, fields) + QUIET / 4)[:, None]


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
