"""Edits whose geometry changes over time: zooms, sliding crops, moving insets, a shaking hand.

The drift is undone, after which the copy has one warp like any other. One picture must stay inside
the other, or else the warps could as well be those between two moments of a moving camera.
"""

from dataclasses import dataclass, replace

import numpy as np

from reelmatch.arrays import Array
from reelmatch.matching import geometry
from reelmatch.matching.footage import Footage
from reelmatch.records import Region

_LEAST_DRIFT = 0.007  # of the reference's picture; more would pass for motion in the thumbnails
_POINTS = np.array([[0.2, 0.8, 0.8, 0.2], [0.2, 0.2, 0.8, 0.8], [1, 1, 1, 1]])


@dataclass(frozen=True)
class Drift:
    """Affine warps (n, 3, 3) at rising times of the query, with straight lines between them."""

    times: Array
    warps: Array

    def at(self, times: Array) -> Array:
        after = np.searchsorted(self.times, times).clip(1, len(self.times) - 1)
        share = (times - self.times[after - 1]) / (self.times[after] - self.times[after - 1])
        return self.warps[after - 1] + share[:, None, None] * np.diff(self.warps, axis=0)[after - 1]

    def during(self, start: float, end: float) -> "Drift":
        times = np.array([start, *self.times[(self.times > start) & (self.times < end)], end])
        return Drift(times, self.at(times))

    def straightened(self) -> "Drift":
        """The straight drift that most of the warps lie near."""
        ends, weights = self.times[[0, -1]], np.ones(len(self.times))
        for _ in range(4):
            slope, base = np.polyfit(self.times, self.warps.reshape(-1, 9), 1, w=weights)
            line = Drift(ends, (base + ends[:, None] * slope).reshape(2, 3, 3))
            weights = 1 / (0.01 + self.distances(line.at(self.times)))
        return line

    def distances(self, warps: Array) -> Array:
        """From each of its warps to these, as a fraction of the reference's picture."""
        return np.abs((np.linalg.inv(self.warps) @ warps - np.eye(3)) @ _POINTS).max(axis=(1, 2))

    def is_an_edit(self) -> bool:
        """Whether the warp does change, and one picture stays well within the other."""
        if np.quantile(self.distances(np.median(self.warps, axis=0)), 0.8) < _LEAST_DRIFT:
            return False
        some = self.at(np.linspace(self.times[0], self.times[-1], 8))
        areas = np.array([[part.area for part in geometry.shared_regions(w)] for w in some])
        return bool(areas.min(axis=0).max() > 0.85 > areas.mean(axis=0).min())

    def common_region(self) -> Region:
        """The part of the reference that the query shows throughout."""
        corners = np.linalg.inv(self.warps) @ np.array([[0, 1, 1, 0], [0, 0, 1, 1], [1, 1, 1, 1]])
        inner = np.sort(corners[:, :2], axis=2)[..., 1:3].clip(0, 1)
        first = inner[..., 0].max(axis=0)
        return Region(*first.tolist(), *np.maximum(first, inner[..., 1].min(axis=0)).tolist())

    def parts(self) -> list["Drift"]:
        """A long slide split up, so that enough of the reference stays in view during each part."""
        start, end = self.times[[0, -1]]
        middle = (start + end) / 2
        in_view = geometry.shared_regions(self.at(np.array([middle]))[0])[1].area
        if end - start < 8 or self.common_region().area > 0.45 * in_view:
            return [self]
        return self.during(start, middle + 0.5).parts() + self.during(middle - 0.5, end).parts()


def steadied(query: Footage, drift: Drift, reference: Footage) -> Footage:
    """The query during the drift and a little beyond, framed like the reference."""
    start, end = max(query.start, drift.times[0] - 0.6), min(query.end, drift.times[-1] + 0.6)
    rows = np.flatnonzero((query.times >= start) & (query.times <= end))
    height, width = reference.pictures[0].shape
    size, warps = (width * 3 // 2, height * 3 // 2), drift.at(query.times[rows])
    pictures = [
        geometry.warp_pictures([query.pictures[row]], warp, size)[0]
        for row, warp in zip(rows, warps, strict=True)
    ]
    footage = Footage(
        query.times[rows], query.origins[rows], pictures, start, end, reference.aspect
    )
    return replace(footage, content=drift.common_region(), steadying=warps)
