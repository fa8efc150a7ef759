"""A reference's fingerprint: thumbnails throughout, and landmarks and codes on stable pictures."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from reelmatch import activity
from reelmatch.arrays import Array, Arrays
from reelmatch.features.codes import CODE_SIDE, frame_codes
from reelmatch.features.edges import edge_fields, flat
from reelmatch.features.landmarks import describe_landmarks
from reelmatch.features.views import content_box, cut_out, is_blank
from reelmatch.methods.interface import Fingerprint
from reelmatch.video.decode import Sparse, Video, at_most, open_video
from reelmatch.video.frame import Frame, shrink
from reelmatch.video.thumbnails import ThumbnailWriter

THUMBNAIL_RATE = 5
THUMBNAIL_AREA = 64 * 36
KEYFRAME_AREA = 224 * 126
CHAPTER_SECONDS = 60  # long videos are proposed and compared a chapter at a time

FEWEST_LANDMARKS = 4  # in a whole video
TOO_BLANK = "too blank to judge: there is too little in it to match"

_LANDMARKS, _SKETCH_LANDMARKS = 52, 80  # a keyframe
_KEYFRAME_SECONDS = 1.2
_LONGEST_HOLD = 3.0  # seconds for which a keyframe may stand for pictures much like it


@dataclass(frozen=True)
class Small:
    time: float
    picture: Array
    thumbnail: Array


def describe(path: Path, model: Arrays, span: tuple[float, float] | None = None) -> Fingerprint:
    """The full fingerprint of a video, or of a span of it."""
    only = span and Sparse(span, spacing=math.inf, longest_gap=CHAPTER_SECONDS, stop=span[1] + 2)
    writer, times = ThumbnailWriter(), []

    def recorded(pictures: Iterable[Small]) -> Iterator[Small]:
        for picture in pictures:
            times.append(round(picture.time * 1000))
            writer.add(picture.thumbnail)
            yield picture

    with open_video(path) as video:
        pictures = _small(at_most(THUMBNAIL_RATE, video.frames(hurry=True, only=only)))
        arrays = keyframe_arrays(_stable(recorded(pictures)), _LANDMARKS, model)
        thumbnails = writer.finish()
        arrays["thumbnails"], arrays["thumbnail_sizes"] = thumbnails.stream, thumbnails.sizes
        arrays["thumbnail_steps"] = np.diff(times, prepend=0).astype(np.int32)
        return _fingerprint(video, arrays, sketch=False)


def sketch(path: Path, model: Arrays) -> Fingerprint:
    """The features of a few pictures: enough to propose a pair, not to confirm it.

    Two encodings have keyframes at different moments. But what a trimmed copy shares with its
    source begins at its own start, so a start that is read closely meets one of the source's
    keyframes. A longer copy needs less of that, since its own keyframes give it more chances.
    """
    with open_video(path) as video:
        only = Sparse((0, 10), spacing=1.5, longest_gap=3)
        if video.is_large:
            only = Sparse((0, 8.5 if video.claimed_seconds < 25 else 3), spacing=4, longest_gap=9.5)
        pictures = _small(at_most(1 / _KEYFRAME_SECONDS, video.frames(hurry=True, only=only)))
        arrays = keyframe_arrays(_stable(pictures), _SKETCH_LANDMARKS, model)
        return _fingerprint(video, arrays, sketch=True)


def _fingerprint(video: Video, arrays: Arrays, sketch: bool) -> Fingerprint:
    if len(arrays["codes"]) < FEWEST_LANDMARKS:
        activity.warn(video.path, TOO_BLANK)
    return Fingerprint(video.info, arrays, sketch)


def _small(frames: Iterable[Frame]) -> Iterator[Small]:
    for frame in frames:
        picture = frame.grey(frame.display.size_of_area(KEYFRAME_AREA))
        thumbnail = shrink(picture, frame.display.size_of_area(THUMBNAIL_AREA, multiple=2))
        yield Small(frame.time, picture, thumbnail)


def keyframe_arrays(keyframes: Iterable[Small], count: int, model: Arrays) -> dict[str, Array]:
    """What proposing and registering need of each keyframe."""
    columns: dict[str, list[Array]] = {
        "key_times": [np.zeros(0, np.float32)],
        "key_boxes": [np.zeros((0, 4), np.float16)],
        "key_codes": [np.zeros((0, 16), np.uint64)],
        "key_counts": [np.zeros(0, np.uint16)],
        "codes": [np.zeros((0, 2), np.uint64)],
        "words": [np.zeros((0, 2, 2), np.uint8)],
        "shapes": [np.zeros((0, 4), np.uint8)],
    }
    for _, chapter in groupby(keyframes, lambda keyframe: keyframe.time // CHAPTER_SECONDS):
        times, pictures = zip(*((small.time, small.picture) for small in chapter), strict=True)
        box = content_box(np.array(pictures))
        views = np.array([cut_out(picture, box, (CODE_SIDE, CODE_SIDE)) for picture in pictures])
        landmarks = [describe_landmarks(picture, count, model) for picture in pictures]
        codes, words, shapes = map(np.concatenate, zip(*landmarks, strict=True))
        counts = [len(found[0]) for found in landmarks]
        values = times, [astuple(box)] * len(times), frame_codes(views, model), counts
        for column, value in zip(columns.values(), [*values, codes, words, shapes], strict=True):
            column.append(np.asarray(value, column[0].dtype))
    return {name: np.concatenate(column) for name, column in columns.items()}


def _stable(pictures: Iterable[Small]) -> Iterator[Small]:
    """Of each period's pictures the one most like its neighbours, unless it shows nothing new."""
    kept_time, kept_field = -math.inf, 0
    for _, group in groupby(pictures, lambda small: (small.time + 0.03) // _KEYFRAME_SECONDS):
        period = list(group)
        thumbnails = np.array([small.thumbnail for small in period])
        fields = flat(edge_fields(thumbnails, np.ones(thumbnails[0, 1:, 1:].shape)))
        row = int((fields @ fields.sum(axis=0)).argmax())
        best, likeness = period[row], (fields[row] * kept_field).sum()
        is_new = best.time - kept_time >= _LONGEST_HOLD or likeness < 0.8
        if is_new and not is_blank(best.picture):
            kept_time, kept_field = best.time, fields[row]
            yield best
