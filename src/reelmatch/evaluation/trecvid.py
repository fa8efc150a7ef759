"""TRECVID's hits, location F1 and normalised detection cost rate (NDCR)."""

from dataclasses import dataclass

import numpy as np

from reelmatch.arrays import Array
from reelmatch.evaluation.intervals import Overlaps, overlaps
from reelmatch.evaluation.segments import REF, Segments

# beta = cost of a false alarm / (cost of a miss x 0.005 copies expected per hour squared)
PROFILES = {"balanced": 200.0, "nofa": 200_000.0}


@dataclass(frozen=True)
class Detections:
    """For each match, whether it finds a copy that no better-scored match has found."""

    hit: Array
    location_f1: float | None


def detect(truth: Segments, matches: Segments, accepted: Array) -> Detections:
    """A hit overlaps the truth in the reference. A copy has one hit, and a hit one copy."""
    shared = overlaps(truth, matches, (REF,))
    both = truth.length[REF, shared.truth] + matches.length[REF, shared.match]
    f1, score = 2 * (shared.end[REF] - shared.start[REF]) / both, matches.score[shared.match]
    # Paired by score, the hits above any threshold are those that the threshold would have given.
    hit = np.zeros(len(matches), bool)
    hit[shared.match[_one_to_one(shared, np.lexsort((-f1, -score)))]] = True
    by_fit = np.lexsort((-score, -f1))
    located = f1[_one_to_one(shared, by_fit[accepted[shared.match[by_fit]]])]
    return Detections(hit, float(located.mean()) if len(located) else None)


def _one_to_one(shared: Overlaps, order: Array) -> Array:
    """The overlaps that a greedy walk in this order keeps, using no truth or match twice."""
    kept = [order[:0]]
    while len(order):
        sides = shared.truth[order], shared.match[order]
        unrivalled = np.ones(len(order), bool)
        for rows in sides:
            first = np.full(rows.max() + 1, len(order))
            np.minimum.at(first, rows, np.arange(len(order)))
            unrivalled &= first[rows] == np.arange(len(order))
        kept.append(order[unrivalled])
        taken = [np.isin(rows, rows[unrivalled]) for rows in sides]
        order = order[~(taken[0] | taken[1])]
    return np.concatenate(kept)


def ndcr(
    hit: Array, scores: Array, accepted: Array, copies: int, hours_squared: float
) -> dict[str, float]:
    """The cost at the run's threshold and at the best threshold, in each profile."""
    ranks = np.unique(-scores, return_inverse=True)[1] + 1  # rank 0 is reporting nothing
    misses = 1 - np.bincount(ranks, hit, 1).cumsum() / copies
    alarms = np.bincount(ranks, ~hit, 1).cumsum() / hours_squared
    costs = {}
    for profile, beta in PROFILES.items():
        cost = misses + beta * alarms
        costs[f"actual_ndcr_{profile}"] = float(cost[ranks[accepted].max(initial=0)])
        costs[f"minimal_ndcr_{profile}"] = float(cost.min())
    return costs
