"""Streams of RGB pictures, and the drawing steps that the edits share."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from reelmatch.arrays import Array
from reelmatch.video.frame import shrink

RATE = 25  # pictures a second in every query

Size = tuple[int, int]  # width and height
Colour = tuple[int, ...]
BLACK, WHITE = (0, 0, 0), (255, 255, 255)

_WORDS = ("WAIT", "FOR", "IT", "LIVE", "NEWS", "TODAY", "BEST", "OF", "PART", "2", "WOW", "WATCH")


@dataclass(frozen=True)
class Clip:
    """`count` pictures of one size, to be read once, and how hard to compress them."""

    size: Size
    count: int
    pictures: Iterator[Array]
    crf: int = 25

    def painted(self, paint: Callable[[Array, float], Array], size: Size | None = None) -> Self:
        """Each picture after `paint(picture, seconds)`, which must not write to its argument."""
        pictures = (paint(picture, number / RATE) for number, picture in enumerate(self.pictures))
        return replace(self, size=size or self.size, pictures=pictures)

    def warped(self, matrix: Callable[[float], Array]) -> Self:
        """Each picture moved by the affine `matrix(seconds)`."""
        return self.painted(lambda picture, time: cv2.warpAffine(picture, matrix(time), self.size))

    @property
    def seconds(self) -> float:
        return self.count / RATE


@dataclass(frozen=True)
class Studio:
    """What an edit may draw on: seeded dice, and endless footage that copies no reference."""

    dice: np.random.Generator
    filler: Callable[[], Iterator[Array]]

    def between(self, low: float, high: float) -> float:
        return float(self.dice.uniform(low, high))

    def either_way(self, low: float, high: float) -> float:
        return self.between(low, high) * float(self.dice.choice([-1, 1]))

    def colour(self) -> Colour:
        return tuple(self.dice.integers(0, 256, 3).tolist())

    def words(self, count: int) -> str:
        return " ".join(self.dice.choice(_WORDS, count))


def scaled(size: Size, factor: float) -> Size:
    """An even size, as H.264 needs."""
    return max(2, 2 * round(size[0] * factor / 2)), max(2, 2 * round(size[1] * factor / 2))


def size_of(picture: Array) -> Size:
    return picture.shape[1], picture.shape[0]


def plain(size: Size, colour: Colour = BLACK) -> Array:
    return np.full((size[1], size[0], 3), colour, np.uint8)


def pasted(canvas: Array, picture: Array, across: float = 0.5, down: float = 0.5) -> Array:
    """The canvas with a smaller picture on it, from 0 at the left or top to 1 at the far edge."""
    width, height = size_of(picture)
    left, top = round(across * (canvas.shape[1] - width)), round(down * (canvas.shape[0] - height))
    canvas = canvas.copy()
    canvas[top : top + height, left : left + width] = picture
    return canvas


def fitted(picture: Array, size: Size) -> Array:
    """The whole picture, as large as fits in `size`."""
    width, height = size_of(picture)
    factor = min(size[0] / width, size[1] / height)
    return shrink(picture, (max(1, round(width * factor)), max(1, round(height * factor))))


def boxed(picture: Array, size: Size) -> Array:
    """The whole picture at `size`, between black bars."""
    return picture if size_of(picture) == size else pasted(plain(size), fitted(picture, size))


def filled(picture: Array, size: Size) -> Array:
    """The middle of the picture, cut to the shape of `size`."""
    width, height = size_of(picture)
    factor = min(width / size[0], height / size[1])
    left, top = int((width - size[0] * factor) / 2), int((height - size[1] * factor) / 2)
    return shrink(picture[top : height - top, left : width - left], size)


def write(picture: Array, text: str, at: tuple[float, float], height: float) -> None:
    """Draw outlined text in place, from the left end of its baseline. The units are pixels."""
    font, scale, reach = cv2.FONT_HERSHEY_DUPLEX, height / 22, max(1, round(height / 12))
    outline = [(x, y, BLACK) for x in (-reach, reach) for y in (-reach, reach)]
    for x, y, colour in [*outline, (0, 0, WHITE)]:
        origin = round(at[0]) + x, round(at[1]) + y
        cv2.putText(picture, text, origin, font, scale, colour, reach, cv2.LINE_AA)


def star(picture: Array, centre: tuple[float, float], radius: float, colour: Colour) -> None:
    """Draw a badge in place."""
    angles = np.arange(14) * math.pi / 7
    spokes = np.stack([np.sin(angles), np.cos(angles)], 1) * np.tile([[1.0], [0.65]], (7, 1))
    cv2.fillPoly(picture, [(spokes * radius + centre).astype(np.int32)], colour, cv2.LINE_AA)
    write(picture, "NEW", (centre[0] - 0.55 * radius, centre[1] + 0.18 * radius), 0.36 * radius)


def about_centre(size: Size, zoom: float, degrees: float = 0, x: float = 0, y: float = 0) -> Array:
    """The matrix that zooms and turns a picture, then shifts it by fractions of its size."""
    matrix = cv2.getRotationMatrix2D(((size[0] - 1) / 2, (size[1] - 1) / 2), degrees, zoom)
    matrix[:, 2] += np.multiply((x, y), size)
    return matrix
