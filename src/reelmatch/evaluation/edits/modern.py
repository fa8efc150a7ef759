"""What happens to video on phones and social sites, with geometry that stays put or moves."""

import math

import cv2
import numpy as np

from reelmatch.arrays import Array
from reelmatch.evaluation.edits.clip import (
    Clip,
    Size,
    Studio,
    about_centre,
    filled,
    fitted,
    pasted,
    plain,
    scaled,
    star,
    write,
)
from reelmatch.video.frame import shrink


def _portrait(size: Size) -> Size:
    return scaled((9, 16), max(size) / 16)


def vertical(clip: Clip, studio: Studio) -> Clip:
    """The middle, cut to 9:16."""
    size = _portrait(clip.size)
    return clip.painted(lambda picture, _: filled(picture, size), size)


def blurred_frame(clip: Clip, studio: Studio) -> Clip:
    """Turned from landscape to portrait or back by filling the frame with a blurred enlargement."""
    tall = _portrait(clip.size)
    size = tall if clip.size[0] > clip.size[1] else (tall[1], tall[0])

    def paint(picture: Array, _: float) -> Array:
        haze = cv2.GaussianBlur(filled(picture, scaled(size, 1 / 8)), (0, 0), 1.5)
        return pasted(cv2.resize(haze, size), fitted(picture, size))

    return clip.painted(paint, size)


def side_by_side(clip: Clip, studio: Studio) -> Clip:
    """Beside, above or below other footage."""
    half, other = scaled(clip.size, 0.7), studio.filler()
    axis, order = int(studio.dice.integers(2)), int(studio.dice.choice([-1, 1]))

    def paint(picture: Array, _: float) -> Array:
        return np.concatenate([shrink(picture, half), filled(next(other), half)][::order], axis)

    return clip.painted(paint, (half[0] * (1 + axis), half[1] * (2 - axis)))


def rotate(clip: Clip, studio: Studio) -> Clip:
    """Tilted by up to 25 degrees or, one time in four, laid on its side."""
    if studio.dice.random() < 0.25:
        way = (cv2.ROTATE_90_CLOCKWISE, cv2.ROTATE_90_COUNTERCLOCKWISE)[studio.dice.integers(2)]
        return clip.painted(lambda picture, _: cv2.rotate(picture, way), clip.size[::-1])
    matrix = about_centre(clip.size, studio.between(0.9, 1.25), studio.either_way(3, 25))
    return clip.warped(lambda _: matrix)


def colour_filter(clip: Clip, studio: Studio) -> Clip:
    """Channels blended and tinted, with darkened corners."""
    grey = studio.between(0.3, 1.0)
    blend = ((1 - grey) * np.eye(3) + grey / 3) * studio.dice.uniform(0.7, 1.3, (3, 1))
    x, y = np.meshgrid(*(np.linspace(-1, 1, side) for side in clip.size))
    light = (255 * (1 - 0.35 * (x**2 + y**2))).astype(np.uint8)[..., None].repeat(3, axis=2)
    return clip.painted(
        lambda picture, _: cv2.multiply(cv2.transform(picture, blend), light, scale=1 / 255)
    )


def screen_recording(clip: Clip, studio: Studio) -> Clip:
    """Playing in a web page, among text and thumbnails."""
    page = plain((640, 360), (235, 235, 235))
    page[:24] = studio.colour()
    write(page, studio.words(8), (16, 345), 14)
    for row in range(4):
        thumbnail = filled(next(studio.filler()), (96, 54))
        page = pasted(page, thumbnail, 0.84, 0.12 + 0.26 * row)
        write(page, studio.words(1), (560, 64 + 80 * row), 11)
    player = scaled((420, 270), studio.between(0.75, 1.0))
    return clip.painted(
        lambda picture, _: pasted(page, fitted(picture, player), 0.06, 0.45), (640, 360)
    )


def zoom(clip: Clip, studio: Studio) -> Clip:
    """A steady zoom, in or out, between the whole picture and 1.3 to 1.8 times as close."""
    ends = studio.dice.permutation([1.0, studio.between(1.3, 1.8)])
    x, y = studio.dice.uniform(-0.5, 0.5, 2)

    def matrix(time: float) -> Array:
        factor = float(np.interp(time, [0, clip.seconds], ends))
        return about_centre(clip.size, factor, 0, x * (factor - 1), y * (factor - 1))

    return clip.warped(matrix)


def pan(clip: Clip, studio: Studio) -> Clip:
    """A window on 55% to 80% of the width and height slides from one side to the other."""
    factor, side, tilt = (
        1 / studio.between(0.55, 0.8),
        studio.either_way(1, 1),
        studio.dice.random(),
    )

    def matrix(time: float) -> Array:
        reach = side * (factor - 1) * (time / clip.seconds - 0.5)
        return about_centre(clip.size, factor, 0, reach, reach * (2 * tilt - 1))

    return clip.warped(matrix)


def shake(clip: Clip, studio: Studio) -> Clip:
    """Wobbling by 3 degrees and 3% of its size, as if held in the hand."""
    rates, phases = studio.dice.uniform(2, 7, 3), studio.dice.uniform(0, math.tau, 3)
    return clip.warped(
        lambda time: about_centre(clip.size, 1.15, *np.sin(rates * time + phases) * [3, 0.03, 0.03])
    )


def _bounce(start: Array, velocity: Array, time: float) -> Array:
    """Where a point is that bounces about the unit square."""
    return np.abs((start + velocity * time) % 2 - 1)


def moving_inset(clip: Clip, studio: Studio) -> Clip:
    """At 35% to 60% of its size, drifting over other footage."""
    size, behind = scaled(clip.size, studio.between(0.35, 0.6)), studio.filler()
    start, velocity = studio.dice.uniform(0, 2, 2), studio.dice.uniform(0.04, 0.2, 2)

    def paint(picture: Array, time: float) -> Array:
        place = _bounce(start, velocity, time).tolist()
        return pasted(filled(next(behind), clip.size), shrink(picture, size), *place)

    return clip.painted(paint)


def ticker(clip: Clip, studio: Studio) -> Clip:
    """A band of scrolling text over the lowest fifth or so, and a running clock."""
    width, height = clip.size
    band = max(2, round(studio.between(0.14, 0.25) * height))
    strip = plain((4 * width, band), studio.colour())
    write(strip, studio.words(60), (0, 0.75 * band), 0.5 * band)
    pace = studio.between(0.15, 0.4) * width

    def paint(picture: Array, time: float) -> Array:
        columns = np.arange(width) + round(pace * time)
        picture = pasted(picture, strip.take(columns, axis=1, mode="wrap"), 0, 1)
        write(picture, f"12:00:{time:05.2f}", (0.04 * width, 0.12 * height), 0.07 * height)
        return picture

    return clip.painted(paint)


def sticker(clip: Clip, studio: Studio) -> Clip:
    """One to three badges that bounce about."""
    badges = [
        (studio.dice.uniform(0, 2, 2), studio.dice.uniform(0.1, 0.5, 2), studio.colour())
        for _ in range(studio.dice.integers(1, 4))
    ]
    radius = studio.between(0.13, 0.24) * min(clip.size)

    def paint(picture: Array, time: float) -> Array:
        picture = picture.copy()
        for start, velocity, colour in badges:
            x, y = _bounce(start, velocity, time) * clip.size
            star(picture, (x, y), radius, colour)
        return picture

    return clip.painted(paint)
