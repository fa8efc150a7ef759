"""The binary-features paper's shortlist by three ordered pairs of keyframes (section 3.2)."""

import numpy as np
from numba import njit

from reelmatch import activity
from reelmatch.arrays import Array
from reelmatch.matching import hamming

_ABSENT = 1023  # farther than any two codes
_VIDEOS_AT_ONCE = hamming.BLOCK  # so that a batch starts on a block, and stays in the cache


def keyframes(codes: Array, segments: int) -> Array:
    """The first and last row of each segment, in order, after cutting at the largest jumps.

    A row is listed once, so one-frame segments and short videos give fewer than 2 x `segments`.
    """
    if not len(codes):
        return np.zeros(0, np.int64)
    jumps = np.bitwise_count(codes[1:] ^ codes[:-1]).sum(axis=1, dtype=np.int64)
    lasts = np.argsort(-jumps, kind="stable")[: segments - 1]
    return np.unique(np.concatenate([[0, len(codes) - 1], lasts, lasts + 1]))


def keyframe_distances(
    query: Array, blocks: Array, counts: Array, slots: int, pairs: int, missing: float
) -> Array:
    """The mean distance of `pairs` ordered keyframe pairs, from the query to each video.

    `query` holds keyframe codes (m, words). In `blocks`, from `hamming.to_blocks`, each video has
    `slots` rows, of which its first `counts` are keyframes. A pair that the order of the closer
    ones leaves no room for costs `missing`.
    """
    means = np.empty(len(counts))
    for first in range(0, len(counts), _VIDEOS_AT_ONCE):
        batch = slice(first, first + _VIDEOS_AT_ONCE)
        part = blocks[first * slots // hamming.BLOCK :][:slots]
        distances = hamming.scan(query, part, len(part) * hamming.BLOCK)
        _ordered_pairs(
            distances, counts[batch].astype(np.int64), slots, pairs, float(missing), means[batch]
        )
        activity.alive()
    return means


@njit(cache=True, nogil=True)
def _ordered_pairs(
    distances: Array, counts: Array, slots: int, pairs: int, missing: float, means: Array
) -> None:
    # Temporal order leaves each query keyframe one range of the video's keyframes. With the row and
    # column packed under the distance, a plain minimum, which vectorises, finds the closest pair.
    rows = len(distances)
    starts, stops = np.empty(rows, np.int64), np.empty(rows, np.int64)
    closest = np.empty(rows, np.int64)
    for video in range(len(counts)):
        for i in range(rows):
            starts[i], stops[i], closest[i] = video * slots, video * slots + counts[video], -1
        total = 0.0
        for _ in range(pairs):
            best, best_row = _ABSENT << 32, -1
            for i in range(rows):
                if not starts[i] <= closest[i] & 0xFFFFFFFF < stops[i]:
                    row, least = distances[i], np.int64(_ABSENT << 32)
                    for j in range(np.uint64(starts[i]), np.uint64(stops[i])):
                        least = min(least, np.int64(row[j]) << 32 | np.int64(j))
                    closest[i] = least
                if closest[i] >> 32 < best >> 32:
                    best, best_row = closest[i], i
            if best_row < 0:
                total += missing
                continue
            total += best >> 32
            column = best & 0xFFFFFFFF
            for i in range(rows):
                if i <= best_row:
                    stops[i] = min(stops[i], column)
                if i >= best_row:
                    starts[i] = max(starts[i], column + 1)
        means[video] = total / pairs
