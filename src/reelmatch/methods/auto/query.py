"""A query as a stream of overlapping windows, so that memory does not grow with its length."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from reelmatch import activity
from reelmatch.arrays import Array, Arrays
from reelmatch.features.codes import CODE_SIDE, frame_codes_both_ways
from reelmatch.features.landmarks import Landmarks, describe_landmarks, joined, unfold, with_mirrors
from reelmatch.features.views import content_box, cut_out, inset_boxes, is_blank, is_plain
from reelmatch.matching.footage import Footage, footage_of
from reelmatch.methods.auto.describe import FEWEST_LANDMARKS, TOO_BLANK
from reelmatch.records import Region
from reelmatch.video.decode import Video, at_most
from reelmatch.video.frame import Frame

_RATE = 30
_PICTURE_AREA = 176 * 99  # an inset of a third still has a thumbnail's detail
_KEYFRAME_AREA = 320 * 180
_KEYFRAME_RATE = 2.5
_LANDMARKS = 150
# SIFT bears little stretching, so some keyframes are described wider or narrower than they are.
_STRETCHES = (1.0, 1.0, 1.55, 1.0, 1.0, 1 / 1.55)
_WINDOW, _OVERLAP, _TAIL = 40.0, 6.0, 15.0  # seconds; the last window takes in a short tail


@dataclass(frozen=True)
class View:
    """A part of the picture that may be a whole reference, and its frame codes."""

    region: Region
    mirrored: bool
    codes: Array
    is_plain: bool


@dataclass(frozen=True)
class Window:
    footage: Footage
    landmarks: Landmarks
    views: list[View]

    def landmarks_in(self, rows: Array) -> Landmarks:
        """Those on the pictures that this mask selects."""
        marks = self.landmarks
        return marks if rows.all() else marks[rows[self.footage.nearest(marks.times)]]


@dataclass(frozen=True)
class _Sample:
    time: float
    picture: Array
    landmarks: Landmarks | None


def windows(video: Video, model: Arrays) -> Iterator[Window]:
    """Windows that show anything. Blank ones are left out."""
    samples: list[_Sample] = []
    start, slot, aspect, seen = 0.0, -1, 1.0, 0
    for frame in at_most(_RATE, video.frames(hurry=video.is_large)):
        aspect = frame.display.width / frame.display.height
        is_key, slot = int(frame.time * _KEYFRAME_RATE) > slot, int(frame.time * _KEYFRAME_RATE)
        samples.append(
            _sample(frame, _STRETCHES[slot % len(_STRETCHES)] if is_key else None, model)
        )
        seen += len(samples[-1].landmarks or ())
        if frame.time > start + _WINDOW + _TAIL:
            end = max(start + _WINDOW, samples[0].time + _WINDOW)
            yield from _window(
                [s for s in samples if s.time < end], start, end, aspect, video, model
            )
            start = end - _OVERLAP
            samples = [sample for sample in samples if sample.time >= start]
    if not start and frame.time < 1:  # a still or a moment: make the most of its last picture
        last = [_sample(frame, stretch, model, 2 * _LANDMARKS) for stretch in set(_STRETCHES)]
        more = [sample.landmarks for sample in last if sample.landmarks is not None]
        samples[-1] = replace(samples[-1], landmarks=joined(more) if more else None)
    if seen < FEWEST_LANDMARKS:
        activity.warn(video.path, TOO_BLANK)
    yield from _window(samples, start, video.info.seconds, aspect, video, model)


def _sample(frame: Frame, stretch: float | None, model: Arrays, count: int = _LANDMARKS) -> _Sample:
    picture, landmarks = frame.grey(frame.display.size_of_area(_PICTURE_AREA)), None
    if stretch and not is_blank(picture):
        large = frame.grey(frame.display.size_of_area(_KEYFRAME_AREA, stretch))
        codes, words, shapes = describe_landmarks(large, count, model, turns=2)
        times = np.full(len(codes), frame.time, np.float32)
        landmarks = Landmarks(codes, words, *unfold(shapes, large.shape[1] / len(large)), times)
    return _Sample(frame.time, picture, landmarks)


def _window(
    samples: list[_Sample], start: float, end: float, aspect: float, video: Video, model: Arrays
) -> Iterator[Window]:
    keyframes = [sample for sample in samples if sample.landmarks is not None]
    if not keyframes:
        return
    pictures = np.array([sample.picture for sample in keyframes[::2]])
    content, views = content_box(pictures), []
    for region in [content, *inset_boxes(pictures)]:
        parts = np.array([cut_out(picture, region, (CODE_SIDE, CODE_SIDE)) for picture in pictures])
        both, plain = frame_codes_both_ways(parts, model), is_plain(parts)
        views += [View(region, bool(turn), codes, plain) for turn, codes in enumerate(both)]
    times, shown = np.array([s.time for s in samples]), [s.picture for s in samples]
    footage = footage_of(times, shown, video.frame_rate, start, end, aspect)
    yield Window(
        footage,
        with_mirrors(joined([s.landmarks for s in samples if s.landmarks is not None])),
        views,
    )
