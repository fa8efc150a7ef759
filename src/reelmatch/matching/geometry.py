"""Warps: 3 x 3 homographies from the reference's picture to the query's, both as fractions."""

import math

import cv2
import numpy as np

from reelmatch.arrays import Array
from reelmatch.records import WHOLE, Region


def between(source: Region, target: Region, mirrored: bool = False) -> Array:
    """The warp that lays one box on another."""
    left, right = (target.right, target.left) if mirrored else (target.left, target.right)
    across = (right - left) / (source.right - source.left)
    down = (target.bottom - target.top) / (source.bottom - source.top)
    shift = left - across * source.left, target.top - down * source.top
    return np.array([[across, 0, shift[0]], [0, down, shift[1]], [0, 0, 1]])


def apply(warp: Array, points: Array) -> Array:
    mapped = points @ warp[:, :2].T + warp[:, 2]
    return mapped[..., :2] / np.maximum(mapped[..., 2:], 1e-6)


def corners(region: Region = WHOLE) -> Array:
    left, top, right, bottom = region.left, region.top, region.right, region.bottom
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]])


def pixel_centres(width: int, height: int) -> Array:
    """As fractions, in an array (height, width, 2)."""
    return np.dstack(
        np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height)
    )


def linear_part(warp: Array) -> Array:
    """The 2 x 2 matrix that the warp comes to at the middle of the reference."""
    middle, east, south = apply(warp, np.array([[0.5, 0.5], [0.51, 0.5], [0.5, 0.51]]))
    return np.stack([east - middle, south - middle], axis=1) * 100


def affine_part(warp: Array) -> Array:
    """The affine warp that agrees with this one at the middle of the reference."""
    linear, middle = linear_part(warp), np.array([0.5, 0.5])
    return np.vstack([np.column_stack([linear, apply(warp, middle) - linear @ middle]), [0, 0, 1]])


def mirror_and_turn(warp: Array, ref_aspect: float, query_aspect: float) -> tuple[bool, float]:
    """Whether the picture was mirrored, and by how many degrees clockwise it was then turned."""
    (a, b), (c, d) = np.diag([query_aspect, 1]) @ linear_part(warp) @ np.diag([1 / ref_aspect, 1])
    mirrored = bool(a * d < b * c)
    if mirrored:
        a, c = -a, -c
    return mirrored, math.degrees(math.atan2(c - b, a + d))


def is_plausible(warp: Array, ref_aspect: float, query_aspect: float) -> bool:
    """Whether an edit could have done this, and left enough of the reference to judge."""
    if not np.isfinite(warp).all() or (np.abs(corners() @ warp[2, :2] / warp[2, 2]) > 0.6).any():
        return False
    linear = linear_part(warp)
    most, least = np.linalg.svd(np.diag([query_aspect, 1]) @ linear @ np.diag([1 / ref_aspect, 1]))[
        1
    ]
    return bool(most < 4 * least and 0.02 < abs(np.linalg.det(linear)) < 12)


def shared_regions(warp: Array, shown: Region = WHOLE) -> tuple[Region, Region]:
    """Boxes around the `shown` part of the reference that the query has: (query's, reference's)."""
    outline = apply(warp, corners(shown)).astype(np.float32)
    _, shared = cv2.intersectConvexConvex(outline, corners().astype(np.float32))
    points = outline if shared is None else shared.reshape(-1, 2)
    return _box_around(points), _box_around(apply(np.linalg.inv(warp), points))


def distance(a: Array, b: Array) -> float:
    """How far apart two warps put the corners of what they show, as a fraction of the reference."""
    points = corners(shared_regions(a)[1])
    return float(np.abs(apply(np.linalg.inv(a), apply(b, points)) - points).max())


def warp_pictures(pictures: list[Array], warp: Array, size: tuple[int, int]) -> Array:
    """The query's pictures as the reference would show them, as uint8 (n, height, width)."""
    (width, height), (rows, columns) = size, pictures[0].shape
    into_query = np.array([[columns, 0, -0.5], [0, rows, -0.5], [0, 0, 1]])
    from_output = np.array(
        [[0.5 / width, 0, 0.25 / width], [0, 0.5 / height, 0.25 / height], [0, 0, 1]]
    )
    matrix, flags = into_query @ warp @ from_output, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    # Sample twice as finely and then average, against aliasing.
    fine = np.empty((len(pictures), 2 * height, 2 * width), np.uint8)
    for picture, out in zip(pictures, fine, strict=True):
        cv2.warpPerspective(picture, matrix, out.shape[::-1], out, flags, cv2.BORDER_REPLICATE)
    return halved(fine)


def halved(pictures: Array) -> Array:
    count, height, width = pictures.shape
    size = width // 2, count * height // 2
    small = cv2.resize(pictures.reshape(-1, width), size, interpolation=cv2.INTER_AREA)
    return small.reshape(count, height // 2, width // 2)


def _box_around(points: Array) -> Region:
    box = np.concatenate([points.min(axis=0), points.max(axis=0)]).clip(0, 1)
    box[box < 0.01], box[box > 0.99] = 0, 1  # finer than the warp is known
    return Region(*(round(float(side), 3) for side in box))
