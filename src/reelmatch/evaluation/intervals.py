"""Overlaps and unions of many intervals at once."""

from dataclasses import dataclass

import numpy as np

from reelmatch.arrays import Array
from reelmatch.evaluation.segments import Segments

NEVER = np.iinfo(np.int32).max


@dataclass(frozen=True)
class Overlaps:
    """Rows of the truth and of the matches, in one pair, and the box that they have in common."""

    truth: Array
    match: Array
    start: Array
    end: Array


def overlaps(truth: Segments, matches: Segments, axes: tuple[int, ...]) -> Overlaps:
    """Every true and reported segment of one pair that overlap on all the given axes."""
    by_pair = np.argsort(truth.pair, kind="stable")
    counts = np.bincount(truth.pair, minlength=truth.pairs)
    firsts = np.cumsum(counts) - counts
    waiting = np.arange(len(matches))
    found = [np.empty((2, 0), np.int64)]
    for nth in range(counts.max(initial=0)):
        waiting = waiting[counts[matches.pair[waiting]] > nth]
        true, reported = by_pair[firsts[matches.pair[waiting]] + nth], waiting
        for axis in axes:
            start = np.maximum(truth.start[axis][true], matches.start[axis][reported])
            meet = np.minimum(truth.end[axis][true], matches.end[axis][reported]) > start
            true, reported = true[meet], reported[meet]
        found.append(np.stack([true, reported]))
    true, reported = np.concatenate(found, axis=1)
    start = np.maximum(truth.start[:, true], matches.start[:, reported])
    return Overlaps(true, reported, start, np.minimum(truth.end[:, true], matches.end[:, reported]))


@dataclass(frozen=True)
class Pieces:
    """Timelines, one a group, cut wherever an interval starts or ends.

    Interval i is made of the pieces from `first[i]` up to `stop[i]`.
    """

    first: Array
    stop: Array
    length: Array
    group: Array

    def lowest(self, rows: slice, ranks: Array) -> Array:
        """For each piece, the lowest rank among those of the `rows` that cover it, or `NEVER`."""
        first, stop, ranks = self.first[rows], self.stop[rows], ranks.astype(np.int32)
        # Two runs of 2**level pieces cover an interval. Each level hands its ranks to both halves.
        levels = np.frexp(stop - first)[1] - 1
        lowest = np.full(len(self.length), NEVER, np.int32)
        for level in range(levels.max(initial=0), -1, -1):
            run, chosen = 1 << level, np.flatnonzero(levels == level)
            lowest[run:] = np.minimum(lowest[run:], lowest[:-run])
            np.minimum.at(lowest, first[chosen], ranks[chosen])
            np.minimum.at(lowest, stop[chosen] - run, ranks[chosen])
        return lowest


def cut(group: Array, start: Array, end: Array) -> Pieces:
    times, order = np.unique(np.concatenate([start, end]), return_inverse=True)
    marks, places = np.unique(np.tile(group, 2) * len(times) + order, return_inverse=True)
    groups, moments = np.divmod(marks, max(1, len(times)))
    length = np.diff(times[moments], append=0.0)  # nothing covers the step between two groups
    return Pieces(places[: len(group)], places[len(group) :], length, groups)


def union_lengths(group: Array, start: Array, end: Array, groups: int) -> Array:
    """How much time each group's intervals cover."""
    pieces = cut(group, start, end)
    covered = pieces.lowest(slice(None), np.zeros(len(group))) != NEVER
    return np.bincount(pieces.group[covered], pieces.length[covered], groups)
