"""Finding the geometry of an edit from landmarks.

An edit does the same to every picture, so the correspondences of all pictures vote together. One
step then covers crops, insets, stacks, turns and mirrors.
"""

import math
from dataclasses import dataclass
from statistics import median_low

import numpy as np
from numba import njit

from reelmatch.arrays import Array
from reelmatch.features.landmarks import Landmarks
from reelmatch.matching.hamming import nearest, to_blocks

_RADIUS = 36  # bits, of 128
_MOST_PAIRS = 1200
_SEEDS = 60
_SUREST = 9  # pairs, which tell the lag
_CELLS = 12  # a side; votes from one cell of the picture count less and less


@dataclass(frozen=True)
class Registration:
    """`support` grows with the number and spread of the correspondences that agree on the warp."""

    warp: Array
    support: float
    start: float  # the span of the query in which they lie
    end: float
    lag: float  # how much later, typically, they lie in the reference


def vote_weight(distances: Array) -> Array:
    return np.exp(-np.square(distances / np.float32(24)), dtype=np.float32)


def relative_frames(query: Array, reference: Array) -> Array:
    """The linear maps that take reference frames (n, 2, 2) to query frames."""
    (a, b), (c, d) = query.transpose(1, 2, 0)
    (p, q), (r, s) = reference.transpose(1, 2, 0)
    entries = np.stack([a * s - b * r, b * p - a * q, c * s - d * r, d * p - c * q]) / (
        p * s - q * r
    )
    return entries.T.reshape(-1, 2, 2)


def register(query: Landmarks, reference: Landmarks, most: int, least: float) -> list[Registration]:
    """Up to `most` different affine warps with the `least` support or more, best first."""
    distances, partners = nearest(reference.codes, to_blocks(query.codes), len(query), 2, _RADIUS)
    order = np.argsort(distances, axis=None, kind="stable")[:_MOST_PAIRS]
    order = order[distances.ravel()[order] <= _RADIUS]
    ours, theirs = query[partners.ravel()[order]], reference[order // max(1, partners.shape[1])]
    weights = vote_weight(distances.ravel()[order])
    # From query to reference, so that errors are measured in the reference whatever the scale.
    linear = relative_frames(theirs.frames, ours.frames).reshape(-1, 4)
    cells = (theirs.places * _CELLS).astype(np.int64) @ np.array([1, _CELLS])
    pairs = np.hstack([ours.places, theirs.places, linear, weights[:, None]]).astype(np.float64)
    times, found = np.stack([ours.times, theirs.times - ours.times], axis=1), list[Registration]()
    while len(found) < most and 2 * pairs[:, 8].sum() >= least:
        seeds = _seeds(cells)
        fits, inliers = np.empty((len(seeds), 6)), np.empty((len(seeds), len(pairs)), np.bool_)
        _grow(pairs, seeds, fits, inliers)
        seed, pair = np.nonzero(inliers)
        votes = np.bincount(seed * _CELLS**2 + cells[pair], pairs[pair, 8], len(seeds) * _CELLS**2)
        support = np.log1p(2 * votes.reshape(len(seeds), -1)).sum(axis=1)
        best = int(support.argmax())
        back = np.vstack([fits[best].reshape(2, 3), [0, 0, 1]])
        if support[best] < least or not abs(np.linalg.det(back)) > 1e-6:
            break
        (shown, lags), rest = times[inliers[best]].T.tolist(), ~inliers[best]
        warp, lag = np.linalg.inv(back), median_low(lags[:_SUREST])
        found.append(Registration(warp, float(support[best]), min(shown), max(shown), lag))
        pairs, cells, times = pairs[rest], cells[rest], times[rest]
    return found


def _seeds(cells: Array) -> Array:
    """The closest pairs, taken from each cell in turn."""
    order = np.argsort(cells, kind="stable")
    rank = np.arange(len(cells)) - np.searchsorted(cells[order], cells[order])
    return order[np.argsort((order + 10) * (1 + rank), kind="stable")[:_SEEDS]]


@njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def _grow(pairs: Array, seeds: Array, fits: Array, inliers: Array) -> None:
    """From each seed's own map, gather the pairs that agree and refit, ever more strictly.

    A pair is (x, y) and where it goes (u, v), its own linear map, and a weight. The pairs' own
    maps take part in the fit, which is therefore defined even for a single pair.
    """
    for n in range(len(seeds)):
        seed = pairs[seeds[n]]
        x0, y0, u0, v0, a, b, c, d = (
            seed[0],
            seed[1],
            seed[2],
            seed[3],
            seed[4],
            seed[5],
            seed[6],
            seed[7],
        )
        for slack in (0.2, 0.08, 0.03, 0.0):
            determinant, norm = a * d - b * c, a * a + b * b + c * c + d * d
            tolerance, own = 0.025 * min(1.0, math.sqrt(abs(determinant))), 0.001 / abs(determinant)
            total = sx = sy = su = sv = xx = xy = yy = ux = uy = vx = vy = 0.0
            for i in range(len(pairs)):
                x, y, u, v = pairs[i, 0] - x0, pairs[i, 1] - y0, pairs[i, 2] - u0, pairs[i, 3] - v0
                miss = (a * x + b * y - u) ** 2 + (c * x + d * y - v) ** 2
                askew = (pairs[i, 4] - a) ** 2 + (pairs[i, 5] - b) ** 2
                askew += (pairs[i, 6] - c) ** 2 + (pairs[i, 7] - d) ** 2
                near = miss < tolerance**2 + slack**2 * (u * u + v * v)
                inliers[n, i] = near & (askew < 0.2 * norm)
                if inliers[n, i]:
                    w = pairs[i, 8]
                    total, sx, sy, su, sv = (
                        total + w,
                        sx + w * x,
                        sy + w * y,
                        su + w * u,
                        sv + w * v,
                    )
                    xx, xy, yy = xx + w * (x * x + own), xy + w * x * y, yy + w * (y * y + own)
                    ux, uy = (
                        ux + w * (u * x + own * pairs[i, 4]),
                        uy + w * (u * y + own * pairs[i, 5]),
                    )
                    vx, vy = (
                        vx + w * (v * x + own * pairs[i, 6]),
                        vy + w * (v * y + own * pairs[i, 7]),
                    )
            if total == 0:
                break
            xx, xy, yy = xx - sx * sx / total, xy - sx * sy / total, yy - sy * sy / total
            ux, uy = ux - su * sx / total, uy - su * sy / total
            vx, vy = vx - sv * sx / total, vy - sv * sy / total
            spread = xx * yy - xy * xy
            a, b = (ux * yy - uy * xy) / spread, (uy * xx - ux * xy) / spread
            c, d = (vx * yy - vy * xy) / spread, (vy * xx - vx * xy) / spread
            x0, y0, u0, v0 = x0 + sx / total, y0 + sy / total, u0 + su / total, v0 + sv / total
        fit = fits[n]
        fit[0], fit[1], fit[2] = a, b, u0 - a * x0 - b * y0
        fit[3], fit[4], fit[5] = c, d, v0 - c * x0 - d * y0
