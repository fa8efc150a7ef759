"""The two sides of a comparison, and a hypothesis about how one copies the other."""

from dataclasses import dataclass, replace

import numpy as np

from reelmatch.arrays import Array
from reelmatch.features.edges import edge_fields
from reelmatch.matching import geometry
from reelmatch.records import WHOLE, Region


@dataclass(frozen=True)
class Footage:
    """A stretch of small grey pictures. Each time is the middle of its frame's time on screen."""

    times: Array
    pictures: list[Array]
    start: float
    end: float
    aspect: float
    content: Region = WHOLE

    def nearest(self, times: Array) -> Array:
        """The rows of the pictures closest to these times."""
        return nearest_rows(self.times, times)


@dataclass(frozen=True)
class Placement:
    """From `start` to `end`, query time t shows reference time `offset + speed * t`, warped."""

    warp: Array
    offset: float
    speed: float
    start: float
    end: float

    def to_reference(self, time: Array | float) -> Array:
        return np.asarray(self.offset + self.speed * time)

    def to_query(self, time: Array | float) -> Array:
        return np.asarray((time - self.offset) / self.speed)

    def retimed(self, early: float, late: float) -> "Placement":
        """With the reference times of its start and its end moved by these seconds."""
        speed = self.speed + (late - early) / max(self.end - self.start, 1e-3)
        offset = float(self.to_reference(self.start)) + early - speed * self.start
        return replace(self, offset=offset, speed=speed)

    def reference_rows(self, reference: Footage) -> Array:
        times = self.to_query(reference.times)
        return np.flatnonzero((times >= self.start) & (times <= self.end))


class Overlay:
    """Both videos' pictures as edge fields on the reference's grid, where both show content."""

    def __init__(self, query: Footage, reference: Footage, warp: Array, coarse: bool) -> None:
        self._query, self._reference, self._warp, self._coarse = query, reference, warp, coarse
        height, width = reference.pictures[0].shape
        self._size = width, height
        centres = geometry.pixel_centres(width, height)
        seen = _inside(geometry.apply(warp, centres), query.content)
        seen &= _inside(centres, reference.content)
        if coarse:
            seen = seen.reshape(height // 2, 2, width // 2, 2).all(axis=(1, 3))
        self.mask = seen[1:, 1:] & seen[:-1, :-1] & seen[1:, :-1] & seen[:-1, 1:]

    def query_pictures(self, rows: Array) -> Array:
        distinct, back = np.unique(rows, return_inverse=True)
        pictures = [self._query.pictures[row] for row in distinct]
        return geometry.warp_pictures(pictures, self._warp, self._size)[back]

    def reference_pictures(self, rows: Array) -> Array:
        return np.array([self._reference.pictures[row] for row in rows])

    def query_fields(self, rows: Array) -> Array:
        return self._fields(self.query_pictures(rows))

    def reference_fields(self, rows: Array) -> Array:
        return self._fields(self.reference_pictures(rows))

    def _fields(self, pictures: Array) -> Array:
        return edge_fields(geometry.halved(pictures) if self._coarse else pictures, self.mask)


def nearest_rows(rising: Array, values: Array) -> Array:
    return np.searchsorted((rising[1:] + rising[:-1]) / 2, values)


def _inside(points: Array, box: Region) -> Array:
    x, y = points[..., 0], points[..., 1]
    return (x > box.left) & (x < box.right) & (y > box.top) & (y < box.bottom)
