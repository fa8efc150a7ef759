"""Edits whose geometry changes steadily: slow zooms, sliding crops, moving insets.

The drift is undone, after which the copy has one warp like any other. Only a straight drift is
allowed, with one picture inside the other throughout, since a warp that was free to wander would
fit any two moments of a still scene.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from reelmatch.arrays import Array
from reelmatch.features.landmarks import Landmarks
from reelmatch.matching import geometry
from reelmatch.matching.footage import Footage
from reelmatch.matching.register import register
from reelmatch.records import Region

_LEAST_SUPPORT = 3.5  # for one picture
_FEWEST_PICTURES = 5
_TOLERANCE = 0.07  # of the reference's picture, by which its own camera may move between keyframes
_LEAST_DRIFT = 0.04
_MARGIN = 0.5  # seconds


@dataclass(frozen=True)
class Drift:
    """From `start` to `end` of the query, the warp at time t is `base + t * rate`."""

    base: Array
    rate: Array
    start: float
    end: float

    def at(self, time: float) -> Array:
        return self.base + time * self.rate

    def corrected(self, times: Array, corrections: list[Array]) -> "Drift":
        """With the warps that were still needed, at these times, after it was undone."""
        warps = [
            self.at(t) @ geometry.affine_part(c) for t, c in zip(times, corrections, strict=True)
        ]
        return replace(_fitted(times, np.array(warps)), start=self.start, end=self.end)

    def common_region(self) -> Region:
        """The part of the reference that the query shows throughout."""
        a, b = (geometry.shared_regions(self.at(time))[1] for time in (self.start, self.end))
        left, top = max(a.left, b.left), max(a.top, b.top)
        return Region(
            left, top, max(left, min(a.right, b.right)), max(top, min(a.bottom, b.bottom))
        )


def find_drifts(query: Landmarks, reference: Landmarks) -> Iterator[Drift]:
    """Register each of the query's keyframes alone, and find straight lines among the warps."""
    found = {
        time: fit.warp
        for time in np.unique(query.times).tolist()
        for fit in register(query[query.times == time], reference, 1, _LEAST_SUPPORT)
    }
    times, warps = np.array([*found]), np.array([*found.values()])
    while len(times) >= _FEWEST_PICTURES:
        pairs = [[i, i + gap] for gap in (2, 4, 8) for i in range(len(times) - gap)]
        guesses = (_agreeing(_fitted(times[p], warps[p]), times, warps) for p in pairs)
        agreeing = max(guesses, key=np.count_nonzero)
        if agreeing.sum() < _FEWEST_PICTURES:
            return
        agreeing |= _agreeing(_fitted(times[agreeing], warps[agreeing]), times, warps)
        drift = _fitted(times[agreeing], warps[agreeing])
        if is_an_edit(drift):
            yield from _in_parts(
                replace(drift, start=drift.start - _MARGIN, end=drift.end + _MARGIN)
            )
        rest = (times < drift.start) | (times > drift.end)
        times, warps = times[rest], warps[rest]


def steadied(query: Footage, drift: Drift, reference: Footage) -> Footage:
    """The query during the drift, framed like the reference."""
    rows = np.flatnonzero((query.times >= drift.start) & (query.times <= drift.end))
    height, width = reference.pictures[0].shape
    size = width * 3 // 2, height * 3 // 2
    pictures = [
        geometry.warp_pictures([query.pictures[row]], drift.at(query.times[row]), size)[0]
        for row in rows
    ]
    span = max(query.start, drift.start), min(query.end, drift.end)
    return Footage(
        query.times[rows],
        query.origins[rows],
        pictures,
        *span,
        reference.aspect,
        drift.common_region(),
    )


def _fitted(times: Array, warps: Array) -> Drift:
    offsets, middle = times - times.mean(), warps.mean(axis=0)
    rate = np.tensordot(offsets, warps, 1) / np.square(offsets).sum()
    return Drift(middle - times.mean() * rate, rate, float(times.min()), float(times.max()))


def _agreeing(drift: Drift, times: Array, warps: Array) -> Array:
    """Compared by where they put the middle half of the picture, in the reference's units."""
    points = np.array([[0.25, 0.75, 0.75, 0.25], [0.25, 0.25, 0.75, 0.75], [1, 1, 1, 1]])
    errors = (warps - drift.base - times[:, None, None] * drift.rate) @ points
    return np.abs(errors).max(axis=(1, 2)) < _TOLERANCE * np.sqrt(np.abs(np.linalg.det(warps)))


def is_an_edit(drift: Drift) -> bool:
    """Whether the warp does change, and one picture stays well within the other."""
    first, last = drift.at(drift.start), drift.at(drift.end)
    if (
        np.linalg.det(first) * np.linalg.det(last) < 1e-4
        or geometry.distance(first, last) < _LEAST_DRIFT
    ):
        return False
    areas = np.array([[part.area for part in geometry.shared_regions(w)] for w in (first, last)])
    return bool(areas.min(axis=0).max() > 0.85 > areas.mean(axis=0).min())


def _in_parts(drift: Drift) -> Iterator[Drift]:
    """Split a long slide, so that enough of the reference stays in view during each part."""
    middle = (drift.start + drift.end) / 2
    in_view = geometry.shared_regions(drift.at(middle))[1].area
    if drift.end - drift.start < 8 or drift.common_region().area > 0.45 * in_view:
        yield drift
    else:
        yield from _in_parts(replace(drift, end=middle + _MARGIN))
        yield from _in_parts(replace(drift, start=middle - _MARGIN))
