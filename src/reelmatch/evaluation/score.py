"""Scoring a table of matches against the truth, overall and by edit."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reelmatch.arrays import Array
from reelmatch.errors import ReelmatchError
from reelmatch.evaluation import measures, trecvid
from reelmatch.evaluation.intervals import overlaps
from reelmatch.evaluation.segments import (
    QUERY,
    REF,
    Listing,
    Segments,
    read_matches,
    read_truth,
    recode,
)
from reelmatch.video.files import PathLike, as_paths

Figures = dict[str, Any]

_RATIOS = (
    "recall",
    "location_f1",
    "micro_ap",
    "segment_ap",
    *(f"{name}_{part}" for name in ("vcsl", "vcdb") for part in ("precision", "recall", "f1")),
    *(f"{kind}_ndcr_{profile}" for profile in trecvid.PROFILES for kind in ("actual", "minimal")),
)


@dataclass(frozen=True)
class _Rules:
    timed: bool  # whether segments are scored, or only video pairs
    min_score: float
    floor: float  # the least score that micro-AP tells apart
    hours_squared_per_query: float | None  # query hours times reference hours, for NDCR


def score(
    truth_file: PathLike,
    matches_file: PathLike,
    *,
    min_score: float | None = None,
    query_hours: float | None = None,
    ref_hours: float | None = None,
) -> Figures:
    """Every measure, with the same again for each edit under "by_edit". None means undefined.

    Matches under `min_score` count only towards the average precisions and the minimal NDCR.
    """
    hours = [value for value in (query_hours, ref_hours) if value is not None]
    if len(hours) == 1 or not all(0 < value < math.inf for value in hours):
        raise ReelmatchError("NDCR needs the hours of queries and of references, both above 0")
    if min_score is not None and math.isnan(min_score):
        raise ReelmatchError("the minimum score is not a number")
    truth_file, matches_file = as_paths([truth_file, matches_file])
    true, found = read_truth(truth_file), read_matches(matches_file)
    found_queries = recode(found.queries, true.queries, found)
    copies = ~true.refs.blank()
    timed = true.times is not None and found.times is not None
    truth, matches = _segments(true, copies, found, found_queries, timed)
    listed = len(true.queries.names)
    rules = _Rules(
        timed=timed,
        min_score=-math.inf if min_score is None else min_score,
        # VSC2022's scorer lifts a pair's score to 0 if, and only if, it comes from segments.
        floor=-math.inf if found.times is None else 0.0,
        hours_squared_per_query=math.prod(hours) / listed if hours else None,
    )
    figures = _figures(truth, matches, listed, rules)
    figures["unlisted_queries"] = len(np.unique(found_queries[found_queries >= listed]))
    figures["by_edit"] = {}
    if any(true.edits.names):
        count, edits = len(true.edits.names), true.edits.codes
        rows, truth_rows = _rows_by_code(edits, count), _rows_by_code(edits[copies], count)
        edits = _edits_of_matches(true, copies, truth, matches, found_queries)
        match_rows = _rows_by_code(edits, count)
        for code, edit in sorted(enumerate(true.edits.names), key=_reading_order):
            queries = len(np.unique(true.queries.codes[rows[code]]))
            part = _renumbered(truth[truth_rows[code]], matches[match_rows[code]])
            figures["by_edit"][edit or "unnamed"] = _figures(*part, queries, rules)
    return figures


def _rows_by_code(codes: Array, count: int) -> list[Array]:
    """The rows that have each code from 0 up to `count`."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.searchsorted(codes[order], np.arange(count)))[1:]


def _reading_order(edit: tuple[int, str]) -> str:
    """T2 comes before T10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), edit[1])


def _segments(
    true: Listing, copies: Array, found: Listing, found_queries: Array, timed: bool
) -> tuple[Segments, Segments]:
    def segments(listing: Listing, queries: Array, refs: Array) -> Segments:
        pair = queries * (len(true.refs.names) + len(found.refs.names)) + refs
        whole = np.broadcast_to([[0.0], [1.0], [0.0], [1.0]], (4, len(pair)))
        times = listing.times if timed and listing.times is not None else whole
        return Segments(pair, times[::2], times[1::2], listing.scores, 0)

    return _renumbered(
        segments(true, true.queries.codes, true.refs.codes)[copies],
        segments(found, found_queries, recode(found.refs, true.refs, found)),
    )


def _renumbered(truth: Segments, matches: Segments) -> tuple[Segments, Segments]:
    """The same segments, with pair numbers that leave no gaps."""
    distinct, pair = np.unique(np.concatenate([truth.pair, matches.pair]), return_inverse=True)
    return (
        replace(truth, pair=pair[: len(truth)], pairs=len(distinct)),
        replace(matches, pair=pair[len(truth) :], pairs=len(distinct)),
    )


def _edits_of_matches(
    true: Listing, copies: Array, truth: Segments, matches: Segments, queries: Array
) -> Array:
    """A match counts under its query's edit or, if that has several, that of the copy it meets."""
    by_query = np.full(len(true.queries.names) + 1, -1)
    by_query[true.queries.codes] = true.edits.codes
    edits = by_query[np.minimum(queries, len(by_query) - 1)]
    if (by_query[true.queries.codes] != true.edits.codes).any():
        for axes in ((), (REF,), (QUERY, REF)):
            shared = overlaps(truth, matches, axes)
            edits[shared.match] = true.edits.codes[copies][shared.truth]
    return edits


def _one_row_a_pair(segments: Segments) -> Segments:
    rows = np.unique(segments.pair, return_index=True)[1]
    return replace(segments[rows], score=segments.best_by_pair()[segments.pair[rows]])


def _figures(truth: Segments, matches: Segments, queries: int, rules: _Rules) -> Figures:
    if not rules.timed:
        truth, matches = _one_row_a_pair(truth), _one_row_a_pair(matches)
    accepted = matches.score >= rules.min_score
    detections = trecvid.detect(truth, matches, accepted)
    hits = int(detections.hit[accepted].sum())
    reported, true = matches.best_by_pair(), np.isfinite(truth.best_by_pair())
    figures: Figures = {
        "queries": queries,
        "copies": len(truth),
        "hits": hits,
        "false_alarms": int(accepted.sum()) - hits,
        "false_pairs": int((np.isfinite(reported) & (reported >= rules.min_score) & ~true).sum()),
        **dict.fromkeys(_RATIOS),
    }
    if not len(truth):
        return figures
    figures["recall"] = hits / len(truth)
    floored = replace(matches, score=np.maximum(matches.score, rules.floor))
    figures["micro_ap"] = measures.micro_ap(truth, floored)
    if rules.hours_squared_per_query:
        exposure = rules.hours_squared_per_query * queries
        figures |= trecvid.ndcr(detections.hit, matches.score, accepted, len(truth), exposure)
    if rules.timed:
        figures["location_f1"] = detections.location_f1
        shared = overlaps(truth, matches, (QUERY, REF))
        figures["segment_ap"] = measures.segment_ap(truth, matches, shared)
        if not accepted.all():
            matches = matches[accepted]
            shared = overlaps(truth, matches, (QUERY, REF))
        for name, measure in (("vcsl", measures.vcsl), ("vcdb", measures.vcdb)):
            precision, recall = measure(truth, matches, shared)
            figures[f"{name}_precision"], figures[f"{name}_recall"] = precision, recall
            figures[f"{name}_f1"] = measures.harmonic_mean(precision, recall)
    return figures
