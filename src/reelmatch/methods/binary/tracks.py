"""From a stream of pictures to codes on an even grid of times, for each way of viewing them."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from reelmatch import activity
from reelmatch.arrays import Array, Arrays
from reelmatch.features.codes import CODE_SIDE, frame_codes, frame_codes_both_ways
from reelmatch.features.views import content_box, cut_out, inset_boxes, is_blank
from reelmatch.records import WHOLE, Region
from reelmatch.video.decode import Video, at_most, slot_of

_LONG_SIDE = 224  # leaves an inset of 0.3 of the width enough pixels for its codes
_CHUNK = 300  # pictures held at once, and over which borders and insets are taken to stay put


@dataclass(frozen=True)
class Track:
    """One view of a video, with a row for each step of the grid."""

    codes: Array  # uint64 (n, 16)
    usable: Array  # bool (n,): false for a blank frame, or where the view does not exist
    boxes: Array  # float32 (n, 4): left, top, right and bottom of what was coded
    mirrored: bool = False

    def region(self, row: int) -> Region:
        return Region(*(round(side, 4) for side in self.boxes[row].tolist()))


def even_pictures(video: Video, rate: float) -> Iterator[tuple[Array, int]]:
    """Grey pictures, each with the number of steps of 1 / rate seconds that it stays on screen."""
    held, since = None, 0
    # Hurrying skips frames, which a grid near the video's own rate would miss.
    for frame in at_most(rate, video.frames(hurry=video.frame_rate >= 2 * rate)):
        step = slot_of(frame, rate)
        if held is not None:
            yield held, step - since
        held, since = frame.grey(frame.display.size(_LONG_SIDE)), step
    if held is not None:
        yield held, max(1, round(video.info.seconds * rate) - since)


def reference_track(pictures: Iterable[tuple[Array, int]], model: Arrays) -> Track:
    """The codes of what is inside the borders."""
    parts = []
    for stack, steps in _chunks(pictures):
        box = content_box(stack)
        squares, usable, boxes = _view(stack, box)
        parts.append(_held(Track(frame_codes(squares, model), usable, boxes), steps))
    return _joined(parts)


def query_tracks(pictures: Iterable[tuple[Array, int]], model: Arrays) -> list[Track]:
    """Plain and mirrored codes inside the borders, of the whole picture, and of each inset."""
    chunks: list[list[Track]] = []
    for stack, steps in _chunks(pictures):
        content = content_box(stack)
        # The whole picture is there for dark scenes that look like borders in a short excerpt.
        regions = [content, WHOLE, *inset_boxes(stack)]
        coded = {region: _both_ways(stack, steps, region, model) for region in set(regions)}
        chunks.append([track for region in regions for track in coded[region]])
    tracks: list[Track] = []
    for view in range(max(map(len, chunks))):
        track = _joined([c[view] if view < len(c) else _unusable(c[view % 2]) for c in chunks])
        if not any(np.array_equal(track.codes, other.codes) for other in tracks):
            tracks.append(track)
    return tracks


def _chunks(pictures: Iterable[tuple[Array, int]]) -> Iterator[tuple[Array, Array]]:
    remaining = iter(pictures)
    chunk = list(itertools.islice(remaining, _CHUNK))
    while chunk:
        following = list(itertools.islice(remaining, _CHUNK))
        if len(following) < _CHUNK // 4:  # too few to tell what persists
            chunk, following = chunk + following, []
        stack, steps = zip(*chunk, strict=True)
        yield np.array(stack), np.array(steps)
        chunk = following


def _view(stack: Array, region: Region) -> tuple[Array, Array, Array]:
    activity.alive()
    squares = np.array([cut_out(picture, region, (CODE_SIDE, CODE_SIDE)) for picture in stack])
    box = np.array([region.left, region.top, region.right, region.bottom], np.float32)
    return squares, ~np.array(list(map(is_blank, squares))), np.tile(box, (len(stack), 1))


def _both_ways(stack: Array, steps: Array, region: Region, model: Arrays) -> list[Track]:
    squares, usable, boxes = _view(stack, region)
    plain, mirrored = frame_codes_both_ways(squares, model)
    return [
        _held(t, steps) for t in (Track(plain, usable, boxes), Track(mirrored, usable, boxes, True))
    ]


def _held(track: Track, steps: Array) -> Track:
    rows = np.repeat(np.arange(len(steps)), steps)
    return Track(track.codes[rows], track.usable[rows], track.boxes[rows], track.mirrored)


def _unusable(track: Track) -> Track:
    return Track(
        np.zeros_like(track.codes), np.zeros_like(track.usable), track.boxes, track.mirrored
    )


def _joined(parts: list[Track]) -> Track:
    return Track(
        np.concatenate([part.codes for part in parts]),
        np.concatenate([part.usable for part in parts]),
        np.concatenate([part.boxes for part in parts]),
        parts[0].mirrored,
    )
