"""Playing two copies side by side, to see whether each shows every picture of the other."""

import heapq
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from reelmatch.arrays import Array
from reelmatch.collection import detail
from reelmatch.collection.timeline import Line
from reelmatch.video.decode import open_video
from reelmatch.video.frame import Frame

_AREA = 192 * 108
_SOFT = 4  # pixels of the smaller video to each one compared, so that its softness is no difference
_LEEWAY = 0.35  # seconds by which the line may be off
_DETAIL_SAMPLES = 12
_BLACK = 24
_NEXT = np.ones((3, 3), np.uint8)
_LETTERING, _COVERING = 10, 15  # levels of fine contrast beyond the other's, and short of it
# In levels of 255, over 3 x 3 small pixels. Compression errs all over a picture, so what counts
# as a difference rises with the picture's mean error, from the first of these to the second.
_SLIGHT, _PLAIN, _PER_MEAN_ERROR = 12.0, 48.0, 12.0
_LASTING = 4.0  # the same for the mean over time, in which a faint watermark shows


@dataclass(frozen=True)
class Side:
    """`unshown` is the time of this video's first picture that the other lacks.

    `moves` is how many of its pictures a second are no repeats. `colour` is its mean chroma.
    """

    unshown: float | None
    moves: float
    colour: float


@dataclass(frozen=True)
class Viewing:
    """`marked` means that some part of the two pictures differs all along.

    They are `exact` if decoding gave the very same pictures, as it does after a remux.
    """

    first: Side
    second: Side
    detail: detail.Ratios
    marked: bool
    exact: bool
    damaged: bool

    def swapped(self) -> "Viewing":
        return replace(self, first=self.second, second=self.first, detail=self.detail.swapped())


@dataclass(frozen=True)
class _Picture:
    side: int
    time: float  # on the first video's clock
    small: Array  # Y, Cr and Cb
    texture: Array
    frame: Frame | None  # only near a moment at which detail is measured


@dataclass
class _Track:
    recent: deque[_Picture] = field(default_factory=deque)
    changes: deque[float] = field(default_factory=lambda: deque(maxlen=8))
    unshown: float | None = None
    moves: int = 0
    seconds: float = 0.0
    colour: float = 0.0

    def add(self, picture: _Picture) -> None:
        if self.recent:
            self.changes.append(cv2.norm(picture.small, self.recent[-1].small))
            floor = 2 * picture.texture.size**0.5
            self.moves += self.changes[-1] > max(0.25 * max(self.changes), floor)
            self.seconds += picture.time - self.recent[-1].time
        self.recent.append(picture)
        while len(self.recent) > 1 and self.recent[1].time < picture.time - 3 * _LEEWAY:
            self.recent.popleft()

    def around(self, time: float) -> list[_Picture]:
        """The pictures on screen at any moment near this one."""
        held = [picture for picture in self.recent if picture.time < time - _LEEWAY][-1:]
        return held + [picture for picture in self.recent if abs(picture.time - time) <= _LEEWAY]


class _Viewer:
    def __init__(self, size: tuple[int, int], period: float) -> None:
        self.tracks = _Track(), _Track()
        self._size, self._period, self._due = size, period, 0.0
        self._difference = np.zeros((size[1], size[0], 3))
        self._detail, self._error, self._pairs = np.zeros(detail.SUMS), 0.0, 0
        self._exact = True

    def pictures(self, side: int, frames: Iterable[Frame], clock: Line) -> Iterator[_Picture]:
        for frame in frames:
            time, rgb = clock.at(frame.time), frame.rgb(self._size)
            held = frame if time > self._due - 2 * _LEEWAY else None
            small = cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb)
            yield _Picture(side, time, small, _texture(frame, self._size), held)

    def judge(self, picture: _Picture) -> None:
        track, small = self.tracks[picture.side], picture.small
        if small[..., 0].max() < _BLACK:  # a black leader is no footage
            return
        others = self.tracks[1 - picture.side].around(picture.time)
        if not others:
            track.unshown = picture.time if track.unshown is None else track.unshown
            return
        best = int(np.argmin([cv2.norm(small, other.small) for other in others]))
        twin = others[best]
        error = cv2.norm(small, twin.small, cv2.NORM_L1) / small.size
        self._exact &= not error and any(np.array_equal(picture.texture, o.texture) for o in others)
        # At another frame rate a picture falls between two of the other's, so allow that range.
        near = others[max(0, best - 1) : best + 2]
        if track.unshown is None and _stands_out(picture, twin, near, error):
            track.unshown = picture.time
        if picture.side == 0:
            self._difference += small.astype(np.int16) - twin.small
            self._error, self._pairs = self._error + error, self._pairs + 1
            for own, seen in zip(self.tracks, (small, twin.small), strict=True):
                own.colour += float(np.abs(seen[::4, ::4, 1:] - 128.0).mean())
            if picture.time >= self._due and picture.frame and twin.frame:
                self._due = picture.time + self._period
                self._detail += detail.measure(_native(picture.frame), _native(twin.frame))

    def result(self, line: Line, damaged: bool) -> Viewing:
        pairs = max(1, self._pairs)
        first, second = (
            Side(
                None if t.unshown is None else max(0, clock.at(t.unshown)),
                t.moves / (t.seconds or 1),
                t.colour / pairs,
            )
            for t, clock in zip(self.tracks, (Line(), line), strict=True)
        )
        allowed = min(_LASTING + 4 * self._error / pairs, _PLAIN / 2)
        marked = _largest(self._difference / pairs) > allowed
        ratios = detail.ratios(self._detail)
        # Detail may have been measured against a picture's near repeat.
        exact = self._exact and self._pairs > 0 and abs(ratios.whole - 1) < 1e-4
        return Viewing(first, second, ratios, marked, exact, damaged)


def view(first: Path, second: Path, line: Line, seconds: float, until: float) -> Viewing:
    """`line` maps the first's clock to the second's. The first lasts `seconds`."""
    with open_video(first) as one, open_video(second) as other:
        frames, other_frames = one.frames(), other.frames()
        opening, other_opening = next(frames), next(other_frames)
        pixels = min(f.display.width * f.display.height for f in (opening, other_opening))
        size = opening.display.size_of_area(min(_AREA, max(_AREA // 16, pixels // _SOFT)))
        viewer = _Viewer(size, min(seconds, until) / _DETAIL_SAMPLES)
        waiting: deque[_Picture] = deque()
        for picture in heapq.merge(
            viewer.pictures(0, chain([opening], frames), Line()),
            viewer.pictures(1, chain([other_opening], other_frames), line.inverse()),
            key=lambda picture: picture.time,
        ):
            while waiting and waiting[0].time < picture.time - _LEEWAY:
                viewer.judge(waiting.popleft())
            if picture.time > until:
                break
            viewer.tracks[picture.side].add(picture)
            waiting.append(picture)
        else:
            for picture in waiting:
                viewer.judge(picture)
        return viewer.result(line, one.info.partial or other.info.partial)


def _stands_out(picture: _Picture, twin: _Picture, near: list[_Picture], error: float) -> bool:
    texture = cv2.dilate(reduce(cv2.max, [other.texture for other in near]), _NEXT)
    if cv2.addWeighted(picture.texture, 1, texture, -1.25, 0).max() > _LETTERING:
        return True
    if _is_covered(picture.texture, twin.texture):
        return True
    own, allowed = picture.small, np.clip(_PER_MEAN_ERROR * error, _SLIGHT, _PLAIN)
    low, high = (reduce(bound, [other.small for other in near]) for bound in (cv2.min, cv2.max))
    if (beyond := _beyond(own, low, high)) <= allowed:
        return False
    # Compression nudges edges, which leaves either picture within the other's neighbouring levels.
    foreign = max(
        _beyond(own, cv2.erode(low, _NEXT), cv2.dilate(high, _NEXT)),
        _beyond(twin.small, cv2.erode(own, _NEXT), cv2.dilate(own, _NEXT)),
    )
    return bool(beyond + foreign > 2 * allowed)


def _is_covered(own: Array, other: Array) -> bool:
    """Whether the other texture has lettering where this one is clean, even if it is sharper."""
    sharper = float(np.clip(cv2.norm(other, cv2.NORM_L1) / (cv2.norm(own, cv2.NORM_L1) + 1), 1, 2))
    return bool(
        cv2.addWeighted(other, 1, cv2.dilate(own, _NEXT), -2 * sharper, 0).max() > _COVERING
    )


def _beyond(picture: Array, low: Array, high: Array) -> float:
    return _largest(picture.astype(np.int16) - picture.clip(low, high))


def _texture(frame: Frame, size: tuple[int, int]) -> Array:
    """Fine contrast. Thin outlined lettering shows here, though it averages to nothing."""
    fine = frame.grey((3 * size[0], 3 * size[1]))
    return cv2.blur(cv2.absdiff(fine, cv2.blur(fine, (5, 5))), (9, 9))[1::3, 1::3].copy()


def _largest(difference: Array) -> float:
    return float(np.abs(cv2.blur(difference, (3, 3))).max())


def _native(frame: Frame) -> Array:
    width, height = (max(2, side // 2 * 2) for side in (frame.display.width, frame.display.height))
    return cv2.cvtColor(frame.rgb((width, height)), cv2.COLOR_RGB2GRAY)
