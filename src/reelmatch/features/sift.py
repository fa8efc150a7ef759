"""SIFT points and descriptors (Lowe 2004), for small pictures.

It differs from OpenCV's in doing less: the picture is not doubled, only the points that are kept
get described, and each descriptor is read from a fixed grid of samples.
"""

import math

import cv2
import numpy as np
from numba import njit

from reelmatch.arrays import Array

_SIGMA = 1.25  # of an octave's first layer, in its pixels
_LAYERS = 3
_STEPS = [_SIGMA * 2 ** (i / _LAYERS) * math.sqrt(2 ** (2 / _LAYERS) - 1) for i in range(5)]
_LEAST_RESPONSE = 0.35  # grey levels: low, so that dark and soft footage has points too
_EDGE_RATIO = 12.0
_GRID = 16  # samples across a descriptor
_SPACING = 0.7  # between samples, in units of the point's scale
_BINS = 32


def sift(picture: Array, count: int, turns: int = 1) -> tuple[Array, Array]:
    """About `count` strong, well-spread points of a uint8 picture, each in up to `turns` angles.

    Returns rows of (x, y, scale, angle) in pixels from the top left corner and in radians, and
    their RootSIFT descriptors as float32 (n, 128).
    """
    octaves = _scale_space(picture)
    found = [_extrema(layers) for layers in octaves]
    octave = np.repeat(np.arange(len(found)), [len(points) for points in found])
    points = np.concatenate(found)
    places = points[:, :3] * 2.0 ** octave[:, None]
    chosen = _spread(places, points[:, 3] * places[:, 2] ** 0.7, picture.shape, count)
    rows, descriptors = [], []
    for level, layers in enumerate(octaves):
        described, histograms = _describe(layers, points[chosen & (octave == level)], turns)
        described[:, :3] *= 2**level
        rows.append(described)
        descriptors.append(histograms)
    roots = np.concatenate(descriptors)
    roots /= roots.sum(axis=1, keepdims=True) + 1e-9
    return np.concatenate(rows) + np.array([0.5, 0.5, 0, 0], np.float32), np.sqrt(roots)


def mirror_descriptors(descriptors: Array) -> Array:
    """The descriptors that the same points have in the mirrored picture."""
    return descriptors[:, _MIRROR]


_MIRROR = np.arange(128).reshape(4, 4, 8)[::-1][:, :, -np.arange(8)].ravel()


def _scale_space(picture: Array) -> list[Array]:
    base = cv2.GaussianBlur(picture.astype(np.float32), (7, 7), math.sqrt(_SIGMA**2 - 0.25))
    octaves: list[Array] = []
    while not octaves or min(base.shape) >= 10:
        layers = np.empty((len(_STEPS) + 1, *base.shape), np.float32)
        layers[0] = base
        for i, step in enumerate(_STEPS):
            side = 2 * math.ceil(3 * step) + 1
            cv2.GaussianBlur(layers[i], (side, side), step, layers[i + 1])
        octaves.append(layers)
        base = layers[_LAYERS, ::2, ::2]
    return octaves


def _spread(places: Array, strength: Array, shape: tuple[int, ...], count: int) -> Array:
    """Choose the strongest, discounting each by its rank nearby, so that no logo takes them all."""
    side = math.sqrt(shape[0] * shape[1]) / 4
    cell = places[:, 0] // side * 64 + places[:, 1] // side
    order = np.lexsort([-strength, cell])
    rank = np.arange(len(order)) - np.searchsorted(cell[order], cell[order])
    chosen = np.zeros(len(order), bool)
    chosen[order[np.argsort(-strength[order] / (2 + rank))[:count]]] = True
    return chosen


def _extrema(layers: Array) -> Array:
    """Rows of (x, y, scale, response) for one octave's extrema of the difference of Gaussians."""
    differences = layers[1:] - layers[:-1]
    points = np.empty((differences[0].size // 4, 4), np.float32)
    flags = np.zeros(differences.shape[2], np.bool_)
    return points[: _find_extrema(differences, flags, points)]


@njit(cache=True, nogil=True, error_model="numpy")
def _find_extrema(d: Array, flags: Array, points: Array) -> int:
    count = 0
    for s in range(1, _LAYERS + 1):
        for y in range(1, d.shape[1] - 1):
            # A first test without branches, which vectorises and leaves few pixels.
            here, west, east = d[s, y, 1:], d[s, y], d[s, y, 2:]
            north, south, finer, coarser = (
                d[s, y - 1, 1:],
                d[s, y + 1, 1:],
                d[s - 1, y, 1:],
                d[s + 1, y, 1:],
            )
            for x in range(len(east)):
                v = here[x]
                high = (v > west[x]) & (v > east[x]) & (v > north[x]) & (v > south[x])
                low = (v < west[x]) & (v < east[x]) & (v < north[x]) & (v < south[x])
                high &= (v > finer[x]) & (v > coarser[x]) & (v > _LEAST_RESPONSE)
                flags[x] = high | (low & (v < finer[x]) & (v < coarser[x]) & (v < -_LEAST_RESPONSE))
            for x in range(1, len(east) + 1):
                if flags[x - 1] and count < len(points):
                    count += _locate(d, s, y, x, points[count])
    return count


@njit(nogil=True, error_model="numpy")
def _locate(d: Array, s: int, y: int, x: int, point: Array) -> int:
    """Place a true extremum between the samples and return 1, or else return 0."""
    v = d[s, y, x]
    for layer in range(s - 1, s + 2):
        for row in range(y - 1, y + 2):
            for column in range(x - 1, x + 2):
                if (d[layer, row, column] - v) * v > 0:
                    return 0
    xx, yy = d[s, y, x + 1] + d[s, y, x - 1] - 2 * v, d[s, y + 1, x] + d[s, y - 1, x] - 2 * v
    xy = (d[s, y + 1, x + 1] - d[s, y + 1, x - 1] - d[s, y - 1, x + 1] + d[s, y - 1, x - 1]) / 4
    determinant = xx * yy - xy * xy
    if (xx + yy) ** 2 * _EDGE_RATIO >= (_EDGE_RATIO + 1) ** 2 * determinant:
        return 0
    gx, gy = (d[s, y, x + 1] - d[s, y, x - 1]) / 2, (d[s, y + 1, x] - d[s, y - 1, x]) / 2
    step = (d[s - 1, y, x] - d[s + 1, y, x]) / (2 * (d[s + 1, y, x] + d[s - 1, y, x] - 2 * v))
    point[0] = x - max(-0.7, min(0.7, (yy * gx - xy * gy) / determinant))
    point[1] = y - max(-0.7, min(0.7, (xx * gy - xy * gx) / determinant))
    point[2] = _SIGMA * 2 ** ((s + step) / _LAYERS)
    point[3] = abs(v)
    return 1


def _describe(layers: Array, points: Array, turns: int) -> tuple[Array, Array]:
    """Rows of (x, y, scale, angle), and their histograms of 4 x 4 cells by 8 directions."""
    points[:, 3] = 0
    votes = np.zeros((len(points), _BINS), np.float32)
    _direction_votes(_patches(layers, points, 13), _DIRECTION_WINDOW, votes)
    votes = votes @ _SMOOTHING
    before, after = np.roll(votes, 1, axis=1), np.roll(votes, -1, axis=1)
    peaks = np.where((votes > before) & (votes >= after), votes, 0)
    best = np.argsort(-peaks, axis=1)[:, :turns]
    heights = np.take_along_axis(peaks, best, axis=1)
    row, turn = np.nonzero(heights > 0.75 * heights[:, :1])
    at = row, best[row, turn]
    turned = points[row]
    between = (before[at] - after[at]) / (2 * (before[at] + after[at] - 2 * votes[at]))
    turned[:, 3] = (at[1] + between) * (2 * np.pi / _BINS)
    histograms = np.zeros((len(turned), 6, 6, 8), np.float32)
    _histograms(_patches(layers, turned, _GRID + 2), _DESCRIPTOR_WINDOW, histograms)
    return turned, histograms[:, 1:5, 1:5].reshape(-1, 128)


def _window(side: int, sigma: float) -> Array:
    bell = np.exp(-0.5 * ((np.arange(side) - (side - 1) / 2) / sigma) ** 2)
    return np.outer(bell, bell).astype(np.float32)


_DIRECTION_WINDOW, _DESCRIPTOR_WINDOW = _window(11, 1.7 / _SPACING), _window(_GRID, _GRID / 2)
_SMOOTHING = sum(
    weight * np.roll(np.eye(_BINS, dtype=np.float32), shift, axis=0)
    for shift, weight in enumerate([1, 6, 15, 20, 15, 6, 1], -3)
)


def _patches(layers: Array, points: Array, side: int) -> Array:
    patches = np.empty((len(points), side, side), np.float32)
    _sample(layers, points, patches)
    return patches


@njit(cache=True, nogil=True, fastmath=True)
def _sample(layers: Array, points: Array, patches: Array) -> None:
    """Read a turned and scaled grid around each point, from the layer that is blurred to suit."""
    side, right, bottom = patches.shape[1], layers.shape[2] - 1.001, layers.shape[1] - 1.001
    for n in range(len(points)):
        scale, angle = points[n, 2], points[n, 3]
        layer = layers[int(_LAYERS * math.log2(scale / _SIGMA))]
        cos, sin = _SPACING * scale * math.cos(angle), _SPACING * scale * math.sin(angle)
        for i in range(side):
            for j in range(side):
                u, v = j - (side - 1) / 2, i - (side - 1) / 2
                x = min(right, max(0.0, points[n, 0] + u * cos - v * sin))
                y = min(bottom, max(0.0, points[n, 1] + u * sin + v * cos))
                column, row = int(x), int(y)
                fx, fy = x - column, y - row
                upper = layer[row, column] * (1 - fx) + layer[row, column + 1] * fx
                lower = layer[row + 1, column] * (1 - fx) + layer[row + 1, column + 1] * fx
                patches[n, i, j] = upper * (1 - fy) + lower * fy


@njit(cache=True, nogil=True, fastmath=True)
def _direction_votes(patches: Array, window: Array, votes: Array) -> None:
    for n in range(len(patches)):
        for i in range(len(window)):
            for j in range(len(window)):
                gx = patches[n, i + 1, j + 2] - patches[n, i + 1, j]
                gy = patches[n, i + 2, j + 1] - patches[n, i, j + 1]
                place = math.atan2(gy, gx) * (_BINS / (2 * math.pi)) + _BINS
                low, weight = int(place), math.sqrt(gx * gx + gy * gy) * window[i, j]
                votes[n, low % _BINS] += weight * (1 - (place - low))
                votes[n, (low + 1) % _BINS] += weight * (place - low)


@njit(cache=True, nogil=True, fastmath=True)
def _histograms(patches: Array, window: Array, histograms: Array) -> None:
    """A gradient is split into one along an axis and one along a diagonal, which needs no angle."""
    for n in range(len(patches)):
        cells = histograms[n]
        for i in range(_GRID):
            row, fy = (i + 2) // 4, ((i + 2) % 4 + 0.5) / 4
            for j in range(_GRID):
                column, fx = (j + 2) // 4, ((j + 2) % 4 + 0.5) / 4
                gx = (patches[n, i + 1, j + 2] - patches[n, i + 1, j]) * window[i, j]
                gy = (patches[n, i + 2, j + 1] - patches[n, i, j + 1]) * window[i, j]
                axis = 4 * (gx < 0) if abs(gx) > abs(gy) else 2 + 4 * (gy < 0)
                diagonal = 1 + 4 * (gy < 0) + 2 * ((gx < 0) != (gy < 0))
                straight, slanted = abs(abs(gx) - abs(gy)), min(abs(gx), abs(gy)) * math.sqrt(2)
                for corner in range(4):
                    down, across = corner >> 1, corner & 1
                    share = (fy if down else 1 - fy) * (fx if across else 1 - fx)
                    cells[row + down, column + across, axis] += share * straight
                    cells[row + down, column + across, diagonal] += share * slanted
