"""Shots and their stable frames, from a stream of small pictures (section 2.1 of the shot paper).

However long a shot is, only a few hundred of its pictures are held.
"""

import heapq
import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, repeat
from typing import TypeVar

import cv2
import numpy as np

from reelmatch.arrays import Array
from reelmatch.features.rash import ANGLES, rash

MOST_KEYFRAMES = 10  # the paper's A
KEYFRAME_SPACING = 20  # the paper's B
REACH = 5  # frames to each side, both for a frame's stability and for the move to an I-frame

_HASH_SIDE = 64
_LAYOUT_SIDE = 8
_LEAST_CUT = 8.0  # grey levels
_CUT_RATIO = 1.6
_NEAR, _FAR = 3, 12  # frames to each side
_BLANK = 2.0  # grey levels
# A keyframe rules out only its neighbours, so all are among this many of the most stable frames.
_CANDIDATES = MOST_KEYFRAMES * 2 * (KEYFRAME_SPACING + REACH)
_MIDDLES = 256

T = TypeVar("T")


@dataclass(frozen=True)
class Keyframe:
    """`frame` counts the video's pictures from 0. `intra` tells whether this is an I-frame."""

    time: float
    frame: int
    intra: bool


@dataclass(frozen=True)
class Shot:
    """The stretch between two cuts, in seconds and in frames. A blank shot has no keyframes."""

    start: float
    end: float
    first_frame: int
    last_frame: int
    keyframes: tuple[Keyframe, ...]


@dataclass(frozen=True, eq=False)
class Still:
    """One frame as a small square grey picture, with its hash."""

    place: Keyframe
    picture: Array
    digest: Array

    @property
    def blank(self) -> bool:
        return bool(self.digest.max() < _BLANK)


@dataclass(frozen=True)
class ShotStills:
    first: Keyframe
    last: Keyframe
    stable: Sequence[Still]
    middle: Still  # exact up to 512 frames, and then within 0.2% of the shot's length


def still(place: Keyframe, picture: Array) -> Still:
    small = cv2.resize(picture, (_HASH_SIDE, _HASH_SIDE), interpolation=cv2.INTER_AREA)
    return Still(place, picture, rash(small))


def split(stills: Iterable[Still]) -> Iterator[ShotStills]:
    """Each shot of a video, given all its frames in order."""
    for _, shot in groupby(_numbered_by_shot(stills), key=lambda pair: pair[0]):
        yield _select(frame for _, frame in shot)


def is_cut(changes: Sequence[float], at: int) -> bool:
    """Whether one of the distances between consecutive frames stands out from those around it."""
    if changes[at] < _LEAST_CUT:
        return False
    near = [*changes[max(0, at - _NEAR) : at], *changes[at + 1 : at + _NEAR + 1]]
    others = sorted([*changes[:at], *changes[at + 1 :]], reverse=True)
    # Further off, a leap on each side may be a cut. More are motion between repeated frames.
    excused = len(others) // _FAR
    return changes[at] > _CUT_RATIO * max([*near, *others[excused : excused + 1]], default=0)


def _distance(a: Still, b: Still) -> float:
    """The Euclidean distance between hashes, scaled to grey levels."""
    return cv2.norm(a.digest, b.digest) / math.sqrt(ANGLES)


def _windows(items: Iterable[T], reach: int) -> Iterator[tuple[list[T], int]]:
    """For each item, those within `reach` of it, and its own place among them."""
    window: deque[T | None] = deque([None] * reach, maxlen=2 * reach + 1)
    for count, item in enumerate(chain(items, repeat(None, reach))):
        window.append(item)
        if count >= reach:
            yield [other for other in window if other is not None], min(count - reach, reach)


def _with_changes(stills: Iterable[Still]) -> Iterator[tuple[Still, float]]:
    """RASH is blind to brightness and to where things are, so a coarse layout backs it up."""
    previous = None
    for frame in stills:
        layout = cv2.resize(frame.picture, (_LAYOUT_SIDE,) * 2, interpolation=cv2.INTER_AREA)
        before, old_layout = previous or (frame, layout)
        yield (
            frame,
            math.hypot(_distance(before, frame), cv2.norm(old_layout, layout) / len(layout)),
        )
        previous = frame, layout


def _numbered_by_shot(stills: Iterable[Still]) -> Iterator[tuple[int, Still]]:
    shot = 0
    for window, at in _windows(_with_changes(stills), _FAR):
        shot += is_cut([change for _, change in window], at)
        yield shot, window[at][0]


def _select(shot: Iterable[Still]) -> ShotStills:
    candidates: list[tuple[float, int, Still]] = []  # a heap, with the least stable on top
    middles: deque[Still] = deque()  # the second half of the shot so far, every `stride` frames
    stride = 1
    for length, (window, at) in enumerate(_windows(shot, REACH), 1):
        frame = window[at]
        if length == 1:
            first = frame.place
        if not frame.blank:
            candidate = (-_instability(window, at), -frame.place.frame, _best_coded(window, at))
            keep = heapq.heappush if len(candidates) < _CANDIDATES else heapq.heappushpop
            keep(candidates, candidate)
        if (length - 1) % stride == 0:
            middles.append(frame)
        if middles[0].place.frame - first.frame < length // 2 - stride // 2:
            middles.popleft()
        if len(middles) > _MIDDLES:
            stride *= 2
            middles = deque(m for m in middles if (m.place.frame - first.frame) % stride == 0)
    return ShotStills(first, frame.place, _spaced(candidates), middles[0])


def _instability(window: Sequence[Still], at: int) -> float:
    """The mean distance to the neighbours, relative to contrast, or fades would look stable."""
    total = sum(_distance(window[at], other) for other in window)
    return total / max(1, len(window) - 1) / float(np.linalg.norm(window[at].digest))


def _best_coded(window: Sequence[Still], at: int) -> Still:
    """The nearest I-frame, or else the frame itself."""
    intra = [i for i, other in enumerate(window) if other.place.intra and not other.blank]
    return window[min(intra, key=lambda i: abs(i - at), default=at)]


def _spaced(candidates: Iterable[tuple[float, int, Still]]) -> list[Still]:
    """The most stable frames that are far enough apart once moved, in the order of the video."""
    chosen: list[Still] = []
    for *_, frame in sorted(candidates, reverse=True):
        if all(abs(frame.place.frame - other.place.frame) >= KEYFRAME_SPACING for other in chosen):
            chosen.append(frame)
            if len(chosen) == MOST_KEYFRAMES:
                break
    return sorted(chosen, key=lambda frame: frame.place.frame)
