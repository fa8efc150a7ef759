"""Scoring whole videos by the distances between their shots (section 2.3 of the shot paper)."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from reelmatch import activity
from reelmatch.arrays import Array
from reelmatch.matching.hamming import popcount, read_only

# Minus the log of the HMM's transition weights. They do not depend on the number of states, or
# references with few shots would win.
STAY, NEXT, SKIP, JUMP = 1.0, 0.0, 1.0, 3.0
DISTANCE_WEIGHT = 50.0  # the paper's c, scaled to unit vectors
_PAIRS_PER_STEP = 2_000_000  # between two signs of life, which a kernel cannot give


@dataclass(frozen=True)
class Comparison:
    """What both rankings need from the distances, which are never held all at once."""

    nearest: Array  # (videos,): the sum, over the query's shots, of the least distance
    farthest: Array  # (query shots,): the greatest distance to any shot of any video
    likelihood: Array  # (videos,): the log-likelihood of the best path, equation 5


def votes(nearest: Array, farthest: Array) -> Array:
    """Equation 4 for each video."""
    return farthest.sum() - nearest


def compare(query: Array, codes: Array, spans: Array, distances: Array) -> Comparison:
    """Compare a query's uint64 codes with those of many videos.

    Each row (start, stop) of `spans` gives one video's rows in `codes`, of which it has at least
    one. `distances` turns a Hamming distance into a Euclidean one.
    """
    found = Comparison(np.empty(len(spans)), np.zeros(len(query)), np.empty(len(spans)))
    work = np.cumsum(spans[:, 1] - spans[:, 0]) * len(query) // _PAIRS_PER_STEP
    codes = read_only(codes)
    for step in np.split(np.arange(len(spans)), np.flatnonzero(np.diff(work)) + 1):
        found.nearest[step], found.likelihood[step] = _compare(
            query, codes, spans[step], distances, found.farthest
        )
        activity.alive()
    return found


@njit(cache=True, nogil=True)
def advance(paths: Array, distances: Array, first: bool) -> float:
    """One step of Viterbi's recursion, in place; returns the best log-likelihood so far.

    `paths` holds the best log-likelihood of ending at each of a reference's shots. `distances`
    are from the query's next shot to those shots. The `first` may start anywhere, at no cost.
    """
    jump = best = -np.inf
    for path in paths:
        jump = max(jump, path - JUMP)
    previous = before = -np.inf
    for state in range(len(paths)):
        arrival = 0.0 if first else max(jump, paths[state] - STAY, previous - NEXT, before - SKIP)
        previous, before = paths[state], previous
        paths[state] = arrival - DISTANCE_WEIGHT * distances[state]
        best = max(best, paths[state])
    return best


@njit(cache=True, nogil=True)
def _compare(
    query: Array, codes: Array, spans: Array, distances: Array, farthest: Array
) -> tuple[Array, Array]:
    nearest, likelihood = np.zeros(len(spans)), np.zeros(len(spans))
    for video in range(len(spans)):
        shots = codes[spans[video, 0] : spans[video, 1]]
        paths, row = np.zeros(len(shots)), np.empty(len(shots))
        for step in range(len(query)):
            least = np.inf
            for state in range(len(shots)):
                differing = 0
                for word in range(query.shape[1]):
                    differing += popcount(query[step, word] ^ shots[state, word])
                row[state] = distances[differing]
                least = min(least, row[state])
                farthest[step] = max(farthest[step], row[state])
            nearest[video] += least
            likelihood[video] = advance(paths, row, step == 0)
    return nearest, likelihood
