"""SIFT points and descriptors (Lowe 2004), for small pictures.

It differs from OpenCV's in doing less: the picture is not doubled, only the points that are kept
get described, and each descriptor is read from a fixed grid of samples.
"""

import math
from functools import cache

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
    described, octave = _turned(octaves, octave[chosen], points[chosen], turns)
    roots = _histograms(_patches(octaves, octave, described, _GRID + 2))
    described[:, :3] *= 2.0 ** octave[:, None]
    roots /= roots.sum(axis=1, keepdims=True) + 1e-9
    return described + np.array([0.5, 0.5, 0, 0], np.float32), np.sqrt(roots)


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
    eights = np.zeros(differences.shape[2] // 8 + 1, np.uint64)
    return points[: _find_extrema(differences, eights.view(np.bool_), eights, points)]


@njit(cache=True, nogil=True, error_model="numpy")
def _find_extrema(d: Array, flags: Array, eights: Array, points: Array) -> int:
    """`flags` is room for one row, and `eights` the same memory, to pass over eight at once."""
    count, least = 0, np.float32(_LEAST_RESPONSE)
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
                high &= (v > finer[x]) & (v > coarser[x]) & (v > least)
                flags[x] = high | (low & (v < finer[x]) & (v < coarser[x]) & (v < -least))
            for group in range(len(eights)):
                for x in range(8 * group, 8 * group + 8 * (eights[group] != 0)):
                    if flags[x] and count < len(points):
                        count += _locate(d, s, y, x + 1, points, count)
    return count


@njit(nogil=True, error_model="numpy")
def _locate(d: Array, s: int, y: int, x: int, points: Array, n: int) -> int:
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
    points[n, 0] = x - max(-0.7, min(0.7, (yy * gx - xy * gy) / determinant))
    points[n, 1] = y - max(-0.7, min(0.7, (xx * gy - xy * gx) / determinant))
    points[n, 2] = _SIGMA * 2 ** ((s + step) / _LAYERS)
    points[n, 3] = abs(v)
    return 1


def _turned(octaves: list[Array], octave: Array, points: Array, turns: int) -> tuple[Array, Array]:
    """Rows of (x, y, scale, angle) for each point's strongest directions, and their octaves."""
    points[:, 3] = 0
    votes = np.zeros((len(points), _BINS), np.float32)
    _direction_votes(_patches(octaves, octave, points, 13), _DIRECTION_WINDOW, votes)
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
    return turned, octave[row]


def _histograms(patches: Array) -> Array:
    """Of 4 x 4 cells by 8 directions."""
    columns = np.zeros((len(patches), 4, 8, _GRID), np.float32)
    _pool_rows(patches, _POOLING, columns)
    cells = columns.reshape(-1, _GRID) @ _POOLING.T
    return cells.reshape(-1, 4, 8, 4).swapaxes(2, 3).reshape(-1, 128)


def _bell(side: int, sigma: float) -> Array:
    return np.exp(-0.5 * ((np.arange(side) - (side - 1) / 2) / sigma) ** 2).astype(np.float32)


_DIRECTION_WINDOW = np.outer(*[_bell(11, 1.7 / _SPACING)] * 2)
# What each of 4 cells takes from each sample: a share by nearness, under the descriptor's window.
_NEARNESS = 1 - np.abs((np.arange(_GRID) - 1.5) / 4 - np.arange(4)[:, None])
_POOLING = _NEARNESS.clip(0).astype(np.float32) * _bell(_GRID, _GRID / 2)
_SMOOTHING = sum(
    weight * np.roll(np.eye(_BINS, dtype=np.float32), shift, axis=0)
    for shift, weight in enumerate([1, 6, 15, 20, 15, 6, 1], -3)
)


def _patches(octaves: list[Array], octave: Array, points: Array, side: int) -> Array:
    """The points come in the order of their octaves."""
    patches = np.empty((len(points), side * side), np.float32)
    bounds = np.searchsorted(octave, range(len(octaves) + 1)).tolist()
    for layers, first, stop in zip(octaves, bounds, bounds[1:], strict=False):
        _sample(layers, points[first:stop], _grid(side), patches[first:stop])
    return patches.reshape(-1, side, side)


@cache
def _grid(side: int) -> Array:
    """The offsets of a patch's samples, down and across, in units of the point's scale."""
    return ((np.indices((side, side)) - (side - 1) / 2) * _SPACING).reshape(2, -1).astype("f4")


@njit(cache=True, nogil=True, fastmath=True)
def _sample(layers: Array, points: Array, grid: Array, patches: Array) -> None:
    """Read a turned and scaled grid around each point, from the layer that is blurred to suit."""
    zero, width, one = np.float32(0), np.uint32(layers.shape[2]), np.uint32(1)
    right, bottom = np.float32(layers.shape[2] - 1.001), np.float32(layers.shape[1] - 1.001)
    down, across = grid[0], grid[1]
    places = np.empty(len(down), np.uint32)
    fx, fy = np.empty(len(down), np.float32), np.empty(len(down), np.float32)
    for n in range(len(points)):
        x0, y0, scale, angle = points[n, 0], points[n, 1], points[n, 2], points[n, 3]
        layer, patch = layers[int(_LAYERS * math.log2(scale / _SIGMA))].ravel(), patches[n]
        cos, sin = scale * math.cos(angle), scale * math.sin(angle)
        for i in range(len(patch)):  # apart from the reading, this vectorises
            x = min(right, max(zero, x0 + across[i] * cos - down[i] * sin))
            y = min(bottom, max(zero, y0 + across[i] * sin + down[i] * cos))
            fx[i], fy[i] = x - np.floor(x), y - np.floor(y)
            places[i] = np.int32(y) * np.int32(width) + np.int32(x)
        for i in range(len(patch)):
            above, below = places[i], places[i] + width
            upper = layer[above] + fx[i] * (layer[above + one] - layer[above])
            lower = layer[below] + fx[i] * (layer[below + one] - layer[below])
            patch[i] = upper + fy[i] * (lower - upper)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _direction_votes(patches: Array, window: Array, votes: Array) -> None:
    side = len(window)
    for n in range(len(patches)):
        for i in range(side):
            for j in range(side):
                gx = patches[n, i + 1, j + 2] - patches[n, i + 1, j]
                gy = patches[n, i + 2, j + 1] - patches[n, i, j + 1]
                place = (_turns(gy, gx) + 1) * _BINS
                low, weight = int(place), math.sqrt(gx * gx + gy * gy) * window[i, j]
                votes[n, low % _BINS] += weight * (1 - (place - low))
                votes[n, (low + 1) % _BINS] += weight * (place - low)


@njit(inline="always")
def _turns(y: float, x: float) -> float:
    """atan2 in whole turns, to within 0.0003 of one, and several times as fast."""
    ratio = min(abs(x), abs(y)) / (max(abs(x), abs(y)) + 1e-30)
    turns = ratio * (0.125 + (1 - ratio) * (0.03895 + 0.01055 * ratio))
    turns = 0.25 - turns if abs(y) > abs(x) else turns
    return math.copysign(0.5 - turns if x < 0 else turns, y)


@njit(cache=True, nogil=True, fastmath=True)
def _pool_rows(patches: Array, pooling: Array, columns: Array) -> None:
    """Sum each direction's gradients into (patch, row of cells, direction, column of samples).

    A gradient is split into one along an axis and one along a diagonal, which needs no angle.
    """
    zero, root = np.float32(0), np.float32(math.sqrt(2))
    parts = np.empty(8 * _GRID, np.float32)
    for n in range(len(patches)):
        for i in range(_GRID):
            for j in range(_GRID):
                gx = patches[n, i + 1, j + 2] - patches[n, i + 1, j]
                gy = patches[n, i + 2, j + 1] - patches[n, i, j + 1]
                parts[j], parts[_GRID + j] = gx - abs(gy), root * min(gx, gy)
                parts[2 * _GRID + j], parts[3 * _GRID + j] = gy - abs(gx), root * min(-gx, gy)
                parts[4 * _GRID + j], parts[5 * _GRID + j] = -gx - abs(gy), root * min(-gx, -gy)
                parts[6 * _GRID + j], parts[7 * _GRID + j] = -gy - abs(gx), root * min(gx, -gy)
            for row in range(max(0, (i - 2) // 4), min(4, (i + 6) // 4)):
                sums, share = columns[n, row].ravel(), pooling[row, i]
                for k in range(len(parts)):
                    sums[k] += share * max(zero, parts[k])
