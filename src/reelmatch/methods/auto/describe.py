"""A reference's fingerprint: thumbnails throughout, and landmarks and codes on stable pictures."""

from collections.abc import Iterable, Iterator
from dataclasses import astuple
from itertools import groupby
from pathlib import Path

import numpy as np

from reelmatch import activity
from reelmatch.arrays import Array, Arrays
from reelmatch.features.codes import CODE_SIDE, frame_codes
from reelmatch.features.edges import edge_fields
from reelmatch.features.landmarks import reference_landmarks
from reelmatch.features.views import content_box, cut_out, is_blank
from reelmatch.methods.interface import Fingerprint
from reelmatch.video.decode import at_most, open_video
from reelmatch.video.frame import shrink
from reelmatch.video.thumbnails import ThumbnailWriter

THUMBNAIL_RATE = 5
THUMBNAIL_AREA = 64 * 36
KEYFRAME_AREA = 224 * 126
CHAPTER_SECONDS = 60  # long videos are proposed and compared a chapter at a time

_LANDMARKS = 56  # a keyframe
_KEYFRAME_SECONDS = 1.2
_LONGEST_HOLD = 3.0  # seconds for which a keyframe may stand for pictures much like it

Timed = tuple[float, Array]


def describe(path: Path, model: Arrays) -> Fingerprint:
    times: list[float] = []
    with open_video(path) as video:
        writer = None

        def pictures() -> Iterator[tuple[float, Array, Array]]:
            nonlocal writer
            for frame in at_most(THUMBNAIL_RATE, video.frames(hurry=True)):
                size = frame.display.size_of_area(THUMBNAIL_AREA, multiple=2)
                writer = writer or ThumbnailWriter(size)
                picture = frame.grey(frame.display.size_of_area(KEYFRAME_AREA))
                writer.add(thumbnail := shrink(picture, size))
                times.append(frame.time)
                yield frame.time, picture, thumbnail

        arrays = keyframe_arrays(_stable(pictures()), model)
        assert writer
        thumbnails, info = writer.finish(), video.info
    if not len(arrays["key_times"]):
        activity.warn(path, "too blank to judge: it can match nothing")
    arrays["thumbnails"], arrays["thumbnail_sizes"] = thumbnails.stream, thumbnails.sizes
    arrays["thumbnail_steps"] = np.diff(np.round(np.array(times) * 1000), prepend=0).astype(
        np.int32
    )
    return Fingerprint(info, arrays)


def keyframe_arrays(keyframes: Iterable[Timed], model: Arrays) -> dict[str, Array]:
    """What proposing and registering need of each keyframe."""
    columns: dict[str, list[Array]] = {
        "key_times": [np.zeros(0, np.float32)],
        "key_boxes": [np.zeros((0, 4), np.float16)],
        "key_codes": [np.zeros((0, 16), np.uint64)],
        "key_counts": [np.zeros(0, np.uint16)],
        "codes": [np.zeros((0, 2), np.uint64)],
        "words": [np.zeros(0, np.uint16)],
        "shapes": [np.zeros((0, 4), np.uint8)],
    }
    for _, chapter in groupby(keyframes, lambda keyframe: keyframe[0] // CHAPTER_SECONDS):
        times, pictures = zip(*chapter, strict=True)
        box = content_box(np.array(pictures))
        views = np.array([cut_out(picture, box, (CODE_SIDE, CODE_SIDE)) for picture in pictures])
        landmarks = [reference_landmarks(picture, _LANDMARKS, model) for picture in pictures]
        codes, words, shapes = map(np.concatenate, zip(*landmarks, strict=True))
        counts = [len(found[0]) for found in landmarks]
        values = times, [astuple(box)] * len(times), frame_codes(views, model), counts
        for column, value in zip(columns.values(), [*values, codes, words, shapes], strict=True):
            column.append(np.asarray(value, column[0].dtype))
    return {name: np.concatenate(column) for name, column in columns.items()}


def _stable(pictures: Iterable[tuple[float, Array, Array]]) -> Iterator[Timed]:
    """Of each period's pictures the one most like its neighbours, unless it shows nothing new."""
    kept_time, kept = -np.inf, 0
    for _, period in groupby(pictures, lambda timed: timed[0] // _KEYFRAME_SECONDS):
        times, large, small = zip(*period, strict=True)
        height, width = small[0].shape
        fields = edge_fields(np.array(small), np.ones((height - 1, width - 1))).reshape(
            len(small), -1
        )
        likeness = fields @ fields.T
        best = int(likeness.sum(axis=1).argmax())
        repeats = times[best] - kept_time < _LONGEST_HOLD and (fields[best] * kept).sum() > 0.8
        if not repeats and not is_blank(large[best]):
            kept_time, kept = times[best], fields[best]
            yield times[best], large[best]
