"""The visual transformations of TRECVID's copy detection task, with strengths of our own."""

import math
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from reelmatch.arrays import Array
from reelmatch.evaluation.edits.clip import (
    Clip,
    Studio,
    about_centre,
    boxed,
    filled,
    pasted,
    scaled,
    star,
    write,
)
from reelmatch.video.frame import shrink

Step = Callable[[Clip, Studio], Clip]


def camcord(clip: Clip, studio: Studio) -> Clip:
    """Filmed off a screen: seen at an angle from an unsteady hand, soft, flickering and noisy."""
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    seen = corners + (1 - 2 * corners) * studio.dice.uniform(-0.03, 0.15, (4, 2))
    phase, gain = studio.between(0, math.tau), studio.between(0.7, 1.15)

    def paint(picture: Array, time: float) -> Array:
        sway = 0.006 * np.sin(np.array([1.3, 1.9]) * time + phase)
        ends = (np.float32(points * clip.size) for points in (corners, seen + sway))
        view = cv2.getPerspectiveTransform(*ends)  # type: ignore[call-overload]
        picture = cv2.GaussianBlur(cv2.warpPerspective(picture, view, clip.size), (0, 0), 0.9)
        return cv2.convertScaleAbs(picture, alpha=gain + 0.03 * math.sin(9 * time), beta=14)

    return noise(clip.painted(paint), studio)


def inset(clip: Clip, studio: Studio) -> Clip:
    """At 30% to 50% of its size, in a corner or the middle of other footage."""
    size, behind = scaled(clip.size, studio.between(0.3, 0.5)), studio.filler()
    places = [(0.08, 0.08), (0.92, 0.08), (0.08, 0.92), (0.92, 0.92), (0.5, 0.5)]
    place = places[studio.dice.integers(len(places))]
    return clip.painted(
        lambda picture, _: pasted(filled(next(behind), clip.size), shrink(picture, size), *place)
    )


def pattern(clip: Clip, studio: Studio) -> Clip:
    """Two to four badges that stay where they are."""
    badges = [
        (
            studio.dice.uniform(0.1, 0.9, 2) * clip.size,
            studio.between(0.12, 0.24) * min(clip.size),
            studio.colour(),
        )
        for _ in range(studio.dice.integers(2, 5))
    ]

    def paint(picture: Array, _: float) -> Array:
        picture = picture.copy()
        for (x, y), radius, colour in badges:
            star(picture, (x, y), radius, colour)
        return picture

    return clip.painted(paint)


def reencode(clip: Clip, studio: Studio) -> Clip:
    """At 200 to 300 pixels on the long side, and heavily compressed."""
    size = scaled(clip.size, studio.between(200, 300) / max(clip.size))
    small = clip.painted(lambda picture, _: shrink(picture, size), size)
    return replace(small, crf=int(studio.dice.integers(32, 39)))


def gamma(clip: Clip, studio: Studio) -> Clip:
    curve = np.linspace(0, 1, 256) ** math.exp(studio.either_way(0.4, 1.0))
    table = (255 * curve).round().astype(np.uint8)
    return clip.painted(lambda picture, _: cv2.LUT(picture, table))


def blur(clip: Clip, studio: Studio) -> Clip:
    sigma = studio.between(0.003, 0.007) * max(clip.size)
    return clip.painted(lambda picture, _: cv2.GaussianBlur(picture, (0, 0), sigma))


def contrast(clip: Clip, studio: Studio) -> Clip:
    levels = (np.arange(256) - 128) * math.exp(studio.either_way(0.3, 0.7)) + 128
    table = levels.clip(0, 255).astype(np.uint8)
    return clip.painted(lambda picture, _: cv2.LUT(picture, table))


def noise(clip: Clip, studio: Studio) -> Clip:
    # A window that jumps about one field of noise costs far less than fresh noise each picture.
    (width, height), slack = clip.size, 64
    field = studio.dice.normal(0, studio.between(4, 14), (height + slack, width + slack, 1))
    grain = field.astype(np.int16).repeat(3, axis=2)

    def paint(picture: Array, _: float) -> Array:
        top, left = studio.dice.integers(slack, size=2)
        return cv2.add(picture, grain[top : top + height, left : left + width], dtype=cv2.CV_8U)

    return clip.painted(paint)


def drop_frames(clip: Clip, studio: Studio) -> Clip:
    """A dropped picture is replaced by the one before, so the timing stays."""
    share, shown = studio.between(0.3, 0.8), None

    def paint(picture: Array, _: float) -> Array:
        nonlocal shown
        if shown is None or studio.dice.random() > share:
            shown = picture
        return shown

    return clip.painted(paint)


def squeeze(clip: Clip, studio: Studio) -> Clip:
    """Another aspect ratio, between bars."""
    share, (width, height) = studio.between(0.7, 0.85), clip.size
    shapes = (round(width * share), height), (width, round(height * share))
    size = shapes[studio.dice.integers(2)]
    return clip.painted(lambda picture, _: boxed(shrink(picture, size), clip.size))


def crop(clip: Clip, studio: Studio) -> Clip:
    """Any part with 55% to 85% of the width and height, enlarged again."""
    zoom = 1 / studio.between(0.55, 0.85)
    x, y = studio.dice.uniform(-0.5, 0.5, 2) * (zoom - 1)
    return clip.warped(lambda _: about_centre(clip.size, zoom, 0, x, y))


def shift(clip: Clip, studio: Studio) -> Clip:
    x, y = studio.either_way(0.04, 0.15), studio.either_way(0.04, 0.15)
    return clip.warped(lambda _: about_centre(clip.size, 1, 0, x, y))


def mirror(clip: Clip, studio: Studio) -> Clip:
    return clip.painted(lambda picture, _: cv2.flip(picture, 1))


def captions(clip: Clip, studio: Studio) -> Clip:
    """A fixed headline, and subtitles that change every two seconds."""
    headline, *lines = (studio.words(5) for _ in range(2 + int(clip.seconds / 2)))
    width, height = clip.size
    letters = studio.between(0.06, 0.1) * min(clip.size)

    def paint(picture: Array, time: float) -> Array:
        picture = picture.copy()
        write(picture, headline, (0.06 * width, 0.05 * height + letters), letters)
        write(picture, lines[int(time / 2)], (0.12 * width, 0.92 * height), letters)
        return picture

    return clip.painted(paint)


def covered(clip: Clip, studio: Studio) -> Clip:
    """Behind an inset of other footage."""
    size, front = scaled(clip.size, studio.between(0.25, 0.4)), studio.filler()
    place = studio.dice.choice([0.05, 0.95], 2).tolist()
    return clip.painted(lambda picture, _: pasted(picture, filled(next(front), size), *place))


def three_of(*steps: Step) -> Step:
    """Three of the steps, drawn at random and applied in the order given."""

    def apply(clip: Clip, studio: Studio) -> Clip:
        chosen = sorted(studio.dice.choice(len(steps), 3, replace=False))
        for step in chosen:
            clip = steps[step](clip, studio)
        return clip

    return apply


lower_quality = three_of(squeeze, gamma, contrast, blur, noise, drop_frames, reencode)
post_produce = three_of(mirror, crop, shift, contrast, covered, pattern, captions)
mix = three_of(post_produce, inset, pattern, gamma, lower_quality, reencode)
