"""The parts of a video's picture that may be a copy: inside its borders, or an inset."""

import cv2
import numpy as np

from reelmatch.arrays import Array
from reelmatch.records import WHOLE, Region
from reelmatch.video.frame import shrink

_SAMPLE = 12  # pictures that are enough to tell what persists
_BORDER_TOLERANCE = 10  # grey levels by which coding noise moves a border
_BLACK = 40
_LINES = 10  # candidate edges in each direction
_SMALLEST_INSET = 0.2  # of the width and of the height
_LEAST_SUPPORT = 0.3
_MOST_INSETS = 3


def is_blank(picture: Array) -> bool:
    """Whether a grey picture is flat apart from noise."""
    size = min(64, picture.shape[1]), min(64, picture.shape[0])
    coarse = cv2.resize(picture, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    layout = cv2.resize(coarse, (16, 16), interpolation=cv2.INTER_AREA)
    # Averaging divides the variance of noise by the pixels averaged; twice that allows for chance.
    noise = np.mean(np.square(np.diff(coarse))) / 2
    return bool(layout.var() < 1 + 2 * noise * min(0.25, layout.size / coarse.size))


def is_plain(pictures: Array) -> bool:
    """Whether a quarter of these grey pictures, uint8 (n, height, width), are mostly smooth."""
    bends = np.abs(np.diff(pictures[:, ::2].astype(np.int16), 2))
    return bool(((bends <= 2).mean(axis=(1, 2)) > 0.6).mean() >= 0.25)


def cut_out(picture: Array, region: Region, size: tuple[int, int]) -> Array:
    """A region of the picture, resized to (width, height)."""
    height, width = picture.shape[:2]
    top, left = (
        min(round(region.top * height), height - 1),
        min(round(region.left * width), width - 1),
    )
    bottom = max(top + 1, round(region.bottom * height))
    right = max(left + 1, round(region.right * width))
    return shrink(picture[top:bottom, left:right], size)


def content_box(pictures: Array) -> Region:
    """What is left of one video's pictures, uint8 (n, height, width), inside flat borders."""
    sample = _spread(pictures)
    if not len(sample):
        return WHOLE
    darkest, brightest = (cv2.blur(p, (3, 3)) for p in (sample.min(axis=0), sample.max(axis=0)))
    extremes = np.array([darkest, brightest], np.int16)
    height, width = darkest.shape
    top, bottom = _border(extremes), height - _border(extremes[:, ::-1])
    columns = extremes.swapaxes(1, 2)
    left, right = _border(columns), width - _border(columns[:, ::-1])
    # Bars on two sides can hide the straight edges of those on the other two.
    if not (left or right < width) and bottom > top:
        columns = columns[:, :, top:bottom]
        left, right = _border(columns), width - _border(columns[:, ::-1])
    elif not (top or bottom < height) and right > left:
        rows = extremes[:, :, left:right]
        top, bottom = _border(rows), height - _border(rows[:, ::-1])
    if min((right - left) / width, (bottom - top) / height) < _SMALLEST_INSET:
        return WHOLE
    return Region(left / width, top / height, right / width, bottom / height)


def _spread(pictures: Array) -> Array:
    return pictures[np.linspace(0, len(pictures) - 1, min(len(pictures), _SAMPLE)).astype(int)]


def _border(extremes: Array) -> int:
    """How many of the first rows are a border, given each pixel's least and greatest value."""
    colour = int(np.median(extremes[:, 0]))
    active = (np.abs(extremes - colour) > _BORDER_TOLERANCE).any(axis=0).mean(axis=1)
    flat, filled = int(np.argmax(active > 0.1)), int(np.argmax(active > 0.45))
    # A sky or a wall fades into the scene, where a border ends at once. A filmed screen's dark
    # surround ends at a slant.
    ramp = len(active) // 8 if colour < _BLACK else 1
    if not flat or not 0 <= filled - flat <= ramp:
        return 0
    return filled + 1  # the blur spread the content by a row


def inset_boxes(pictures: Array) -> list[Region]:
    """Boxes that may hold another video, best first, in uint8 pictures (n, height, width).

    An inset's four sides are sharp edges that persist and that stop at its corners. A side may
    also be the picture's own, which covers panes and a sharp picture on a blurred fill.
    """
    sample = _spread(pictures)
    if not len(sample) or min(sample.shape[1:]) < 16:
        return []
    height, width = sample.shape[1:]
    level = _persistent_edges(sample)
    upright = _persistent_edges(np.array([cv2.transpose(picture) for picture in sample]))
    ys, xs = _strongest_lines(level), _strongest_lines(upright)
    rows, columns = _spans(ys), _spans(xs)
    sides = np.concatenate(
        [
            _side_support(level, ys, xs[columns])[rows.T],
            _side_support(upright, xs, ys[rows])[columns.T].swapaxes(1, 2),
        ]
    )  # (top, bottom, left, right), row span, column span; NaN for the picture's own sides
    own = np.isnan(sides).sum(axis=0)
    weakest = np.nan_to_num(sides, nan=1).min(axis=0)
    mean = np.nansum(sides, axis=0) / np.maximum(4 - own, 1)
    # Fewer sides are more easily there by chance.
    scores = np.where(own < 4, (weakest + mean) / 2 - 0.08 * own, 0)
    boxes: list[Region] = []
    for best in np.argsort(-scores, axis=None, kind="stable")[:40]:
        row, column = divmod(int(best), len(columns))
        if scores[row, column] < _LEAST_SUPPORT or len(boxes) == _MOST_INSETS:
            break
        (top, bottom), (left, right) = ys[rows[row]] / height, xs[columns[column]] / width
        box = Region(float(left), float(top), float(right), float(bottom))
        if box.area < 0.8 and all(overlap(box, other) < 0.7 for other in boxes):
            boxes.append(box)
    return boxes


def overlap(a: Region, b: Region) -> float:
    """The area that two regions share, over the area that they cover."""
    across = max(0.0, min(a.right, b.right) - max(a.left, b.left))
    down = max(0.0, min(a.bottom, b.bottom) - max(a.top, b.top))
    return across * down / (a.area + b.area - across * down)


def _persistent_edges(pictures: Array) -> Array:
    """The share of pictures with a sharp step just above each pixel, as (height + 1, width)."""
    count, height, width = pictures.shape
    rows = pictures.reshape(-1, width)
    steps = cv2.absdiff(rows[1:], rows[:-1])
    around = cv2.max(steps[:-4], steps[4:])
    sharp = np.zeros(rows.shape, np.uint8)
    sharp[3:-2] = steps[2:-2] > cv2.addWeighted(around, 1.5, around, 0, 2)
    share = np.zeros((height + 1, width), np.float32)
    share[3:-3] = sharp.reshape(pictures.shape).sum(axis=0, dtype=np.uint8)[3:-2] / count
    return share


def _strongest_lines(edges: Array) -> Array:
    """The rows that hold the best long stretch of edge, with the first and the last, in order."""
    sums = np.cumsum(edges - 0.3, axis=1)
    strength = (sums - np.minimum.accumulate(sums, axis=1)).max(axis=1)
    peaks = np.flatnonzero((strength > np.roll(strength, 1)) & (strength >= np.roll(strength, -1)))
    return np.sort([0, *peaks[np.argsort(-strength[peaks])[:_LINES]], len(edges) - 1])


def _spans(lines: Array) -> Array:
    """Pairs of indices of lines that are far enough apart to bound an inset."""
    return np.argwhere(lines - lines[:, None] >= _SMALLEST_INSET * lines[-1])


def _side_support(edges: Array, lines: Array, spans: Array) -> Array:
    """How well each line serves as a side over each span: an edge that stops at both corners."""
    length = edges.shape[1]
    sums = np.pad(np.cumsum(edges[lines], axis=1), ((0, 0), (1, 0)))
    first, stop = spans.T
    before, after = np.maximum(first - length // 16, 0), np.minimum(stop + length // 16, length)

    def mean(start: Array, end: Array) -> Array:
        return (sums[:, end] - sums[:, start]) / np.maximum(end - start, 1)

    overshoot = np.maximum(mean(before, first), mean(stop, after))
    support = mean(first, stop) - 0.6 * np.maximum(overshoot - 0.15, 0)
    support[[0, -1]] = np.nan
    return support
