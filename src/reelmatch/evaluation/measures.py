"""The measures of VSC2022, VCSL and VCDB. Each needs at least one true segment."""

import numpy as np

from reelmatch.arrays import Array
from reelmatch.evaluation.intervals import NEVER, Overlaps, cut, union_lengths
from reelmatch.evaluation.segments import QUERY, REF, Segments


def _ratio(part: Array, whole: Array | float) -> Array:
    return np.divide(part, whole, out=np.zeros(len(part)), where=np.asarray(whole) > 0)


def _tie_groups(scores: Array) -> tuple[Array, int]:
    """Each score's rank, from 0 for the highest, with one rank for equal scores; and the count."""
    distinct, ranks = np.unique(-scores, return_inverse=True)
    return ranks, len(distinct)


def _area(precision: Array, recall: Array) -> float:
    return float(precision @ np.diff(recall, prepend=0.0))


def harmonic_mean(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def micro_ap(truth: Segments, matches: Segments) -> float:
    """VSC2022's average precision over all video pairs in one list, each at its best score."""
    best = matches.best_by_pair()
    listed, true = np.isfinite(best), np.isfinite(truth.best_by_pair())
    ranks, groups = _tie_groups(best[listed])
    hits = np.bincount(ranks, true[listed], groups).cumsum()
    return _area(hits / np.bincount(ranks).cumsum(), hits / true.sum())


def segment_curve(truth: Segments, matches: Segments, shared: Overlaps) -> tuple[Array, Array]:
    """VSC2022's precision and recall of copied time, after each distinct score from the highest."""
    ranks, groups = _tie_groups(matches.score)
    # A true segment earns credit only from the first match that meets it on both axes.
    active = np.full(len(truth), NEVER)
    np.minimum.at(active, shared.truth, ranks[shared.match])
    true_rows, match_rows = slice(len(truth)), slice(len(truth), None)

    def growth(since: Array, length: Array) -> Array:
        return np.bincount(since[since != NEVER], length[since != NEVER], groups).cumsum()

    precision, recall = np.ones(groups), np.ones(groups)
    for axis in (QUERY, REF):
        pieces = cut(
            np.concatenate([truth.pair, matches.pair]),
            np.concatenate([truth.start[axis], matches.start[axis]]),
            np.concatenate([truth.end[axis], matches.end[axis]]),
        )
        claimed = pieces.lowest(match_rows, ranks)
        right = growth(np.maximum(claimed, pieces.lowest(true_rows, active)), pieces.length)
        copied = union_lengths(truth.pair, truth.start[axis], truth.end[axis], truth.pairs).sum()
        precision *= _ratio(right, growth(claimed, pieces.length))
        recall *= _ratio(right, copied)
    return np.sqrt(precision), np.sqrt(recall)


def segment_ap(truth: Segments, matches: Segments, shared: Overlaps) -> float:
    return _area(*segment_curve(truth, matches, shared))


def vcsl(truth: Segments, matches: Segments, shared: Overlaps) -> tuple[float, float]:
    """VCSL's precision and recall: how much of one side's boxes the other covers, pair by pair."""

    def mean_cover(boxes: Segments, rows: Array) -> float:
        cover = np.ones(boxes.pairs)
        for axis in (QUERY, REF):
            inside = union_lengths(rows, shared.start[axis], shared.end[axis], len(boxes))
            whole = np.bincount(boxes.pair, boxes.length[axis], boxes.pairs)
            cover *= _ratio(np.bincount(boxes.pair, inside, boxes.pairs), whole)
        return float(cover.sum() / max(1, np.count_nonzero(np.bincount(boxes.pair))))

    return mean_cover(matches, shared.match), mean_cover(truth, shared.truth)


def vcdb(truth: Segments, matches: Segments, shared: Overlaps) -> tuple[float, float]:
    """VCDB's precision and recall: the share of each side's boxes that touch one of the other's."""
    correct, found = (np.count_nonzero(np.bincount(rows)) for rows in (shared.match, shared.truth))
    return float(correct / max(1, len(matches))), float(found / len(truth))
