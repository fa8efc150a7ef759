"""The two sides of a comparison, and a hypothesis about how one copies the other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reelmatch.arrays import Array
from reelmatch.matching import geometry
from reelmatch.records import WHOLE, Region

_REPEAT_SECONDS = 0.2


@dataclass(frozen=True)
class Footage:
    """A stretch of small grey pictures.

    Each time is the middle of a frame's time on screen. A frame that stays long is repeated, and
    `origins` holds for each repeat the middle of the whole stay.
    """

    times: Array
    origins: Array
    pictures: list[Array]
    start: float
    end: float
    aspect: float
    content: Region = WHOLE
    steadying: Array | None = None  # the warp that was undone on each picture, if one was

    def nearest(self, times: Array) -> Array:
        """The rows of the pictures closest to these times."""
        return nearest_rows(self.times, times)

    def seconds_in(self, rows: Array) -> float:
        """About how long the pictures last that this mask selects."""
        return float(rows.mean() * (self.end - self.start))


def footage_of(
    starts: Array,
    pictures: Sequence[Array],
    frame_rate: float,
    start: float,
    end: float,
    aspect: float,
) -> Footage:
    """From pictures that come on screen at `starts`. Those outside the span are left out."""
    stays = np.diff(starts, append=max(end, starts[-1]))
    is_held = stays > 1.75 * _REPEAT_SECONDS
    counts = np.where(is_held, np.round(stays / _REPEAT_SECONDS), 1).astype(int)
    steps = np.where(is_held, stays / counts, min(_REPEAT_SECONDS, 1 / frame_rate))
    rows = np.repeat(np.arange(len(starts)), counts)
    times = starts[rows] + (np.arange(len(rows)) - np.searchsorted(rows, rows) + 0.5) * steps[rows]
    first, stop = np.searchsorted(times, [start, end]).tolist()
    kept = slice(max(0, first - 1), stop + 1)
    times, rows = times[kept], rows[kept]
    origins = (np.bincount(rows, times) / np.maximum(np.bincount(rows), 1))[rows]
    return Footage(times, origins, [pictures[row] for row in rows.tolist()], start, end, aspect)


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
        return np.flatnonzero(self.covers(self.to_query(reference.times)))

    def covers(self, times: Array) -> Array:
        return (times >= self.start) & (times <= self.end)


class Overlay:
    """Both videos' pictures on the reference's grid. `mask` is where both show content."""

    def __init__(self, query: Footage, reference: Footage, warp: Array, coarse: bool) -> None:
        self._query, self._reference, self._warp, self._coarse = query, reference, warp, coarse
        height, width = reference.pictures[0].shape
        self._size = (width // 2, height // 2) if coarse else (width, height)
        centres = geometry.pixel_centres(width, height)
        seen = _inside(geometry.apply(warp, centres), query.content)
        seen &= _inside(centres, reference.content)
        if coarse:
            seen = seen[::2, ::2] & seen[1::2, ::2] & seen[::2, 1::2] & seen[1::2, 1::2]
        self.mask = seen[1:, 1:] & seen[:-1, :-1] & seen[1:, :-1] & seen[:-1, 1:]

    def query_pictures(self, rows: Array) -> Array:
        _, firsts, back = np.unique(
            self._query.origins[rows], return_index=True, return_inverse=True
        )
        pictures = [self._query.pictures[row] for row in rows[firsts]]
        return geometry.warp_pictures(pictures, self._warp, self._size)[back]

    def reference_pictures(self, rows: Array) -> Array:
        pictures = np.array([self._reference.pictures[row] for row in rows])
        return geometry.halved(pictures) if self._coarse else pictures


def nearest_rows(rising: Array, values: Array) -> Array:
    return np.searchsorted((rising[1:] + rising[:-1]) / 2, values)


def _inside(points: Array, box: Region) -> Array:
    x, y = points[..., 0], points[..., 1]
    return (x > box.left) & (x < box.right) & (y > box.top) & (y < box.bottom)
