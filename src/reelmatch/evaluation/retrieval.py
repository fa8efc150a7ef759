"""Measures of rankings: mean average precision, and the averaged precision-recall curve."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from reelmatch.arrays import Array

RECALL_LEVELS = np.arange(21) / 20


def ranked(scores: Mapping[str, float]) -> list[str]:
    """By falling score. Ties go by id, so that the order of arrival does not matter."""
    return sorted(scores, key=lambda name: (-scores[name], name))


def _precisions(ranking: Sequence[str], positives: Collection[str]) -> Array:
    """The precision at each positive's rank. One that is never retrieved has 0."""
    ranks = np.flatnonzero([name in positives for name in ranking]) + 1
    return np.pad(np.arange(1, len(ranks) + 1) / ranks, (0, len(positives) - len(ranks)))


def average_precision(ranking: Sequence[str], positives: Collection[str]) -> float:
    return float(_precisions(ranking, positives).mean())


def precision_curve(ranking: Sequence[str], positives: Collection[str]) -> Array:
    """For each of `RECALL_LEVELS`, the best precision at that recall or higher."""
    best_from = np.maximum.accumulate(_precisions(ranking, positives)[::-1])[::-1]
    needed = np.ceil(RECALL_LEVELS * len(positives) - 1e-9).astype(int)
    return np.concatenate([[1.0], best_from])[needed]
