"""Checking one window of the query against one chapter of a reference."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from reelmatch import activity
from reelmatch.arrays import Array
from reelmatch.matching import geometry
from reelmatch.matching.align import best_run
from reelmatch.matching.drift import Drift, is_an_edit, steadied
from reelmatch.matching.evidence import agreeing_region
from reelmatch.matching.extent import fit_extent
from reelmatch.matching.footage import Footage, Overlay, Placement
from reelmatch.matching.refine import refine_warp, slide
from reelmatch.matching.verify import BRIEF_SECONDS, verify
from reelmatch.methods.auto.describe import CHAPTER_SECONDS, THUMBNAIL_RATE
from reelmatch.methods.auto.reference import Reel
from reelmatch.records import Region

_MARGIN = 4.0  # seconds of the neighbouring chapters, so that no short copy falls between two
_SHORTEST = 1.5  # seconds of a copy, unless it is nearly all of one video
_DRIFT_PRICE = 0.31  # of the score
_STEP = 1 / THUMBNAIL_RATE


@dataclass(frozen=True)
class Copy:
    placement: Placement
    score: float
    shown: Region  # the part of the reference's picture that is not hidden
    is_doubtful: bool

    @property
    def weight(self) -> float:
        """Decides between copies that claim the same part of the query."""
        return self.score**2 * (self.placement.end - self.placement.start)


def chapter_span(chapter: int) -> tuple[float, float]:
    return chapter * CHAPTER_SECONDS - _MARGIN, (chapter + 1) * CHAPTER_SECONDS + _MARGIN


def unclaimed(query: Footage, copies: Sequence[Copy]) -> Array:
    """Which of the query's pictures lie in none of the copies."""
    rows = np.ones(len(query.times), bool)
    for copy in copies:
        rows &= ~copy.placement.covers(query.times)
    return rows


def copies_under(
    warp: Array,
    query: Footage,
    reel: Reel,
    chapter: int,
    open_rows: Array,
    threshold: float,
    tried: list[Array],
) -> list[Copy]:
    """Every segment, among the open rows of the query, that the warp lays on this chapter.

    Different first guesses often come to the same warp, so those `tried` before are passed over.
    """
    shortest = _shortest(query, reel)
    if _seconds(query, open_rows) < shortest:
        return []
    if not geometry.is_plausible(warp, reel.aspect, query.aspect):
        return []
    earlier = list(tried)

    def is_new(guess: Array) -> bool:
        tried.append(guess)
        return all(geometry.distance(guess, other) > 0.012 for other in earlier)

    if not is_new(warp):
        return []
    reference = reel.footage(*chapter_span(chapter))
    copies: list[Copy] = []
    untried, misses = open_rows, 0
    while misses < 2 and _seconds(query, untried) >= shortest:
        activity.alive()
        if not (rough := _rough_placement(warp, query, reference, untried, shortest)):
            break
        polished = refine_warp(query, reference, rough)
        if not copies and not is_new(polished.warp):
            break
        # A warp that was far off may have chosen the wrong line, too.
        if geometry.distance(warp, polished.warp) > 0.02:
            again = _rough_placement(polished.warp, query, reference, untried, shortest)
            middle = (rough.start + rough.end) / 2
            if again and abs(again.to_reference(middle) - polished.to_reference(middle)) > 0.3:
                polished = refine_warp(query, reference, again)
        rows = open_rows & unclaimed(query, copies)
        copy = confirm(polished, query, reel, rows)
        if copy and copy.is_doubtful:
            moved = refine_warp(query, reference, slide(query, reference, copy.placement))
            copy = max(copy, confirm(moved, query, reel, rows) or copy, key=lambda c: c.weight)
        if copy and query.end < BRIEF_SECONDS:
            copy = _climbed(copy, query, reference, reel)
        if copy and copy.score >= threshold and copy.placement.covers(query.times[untried]).any():
            copies.append(copy)
            untried = untried & ~copy.placement.covers(query.times)
        else:
            untried = untried & ~rough.covers(query.times)
            misses += 1 if copies else 2
    return copies


def _climbed(copy: Copy, query: Footage, reference: Footage, reel: Reel) -> Copy:
    """The best moment nearby for a still or a brief query.

    Its landmarks lead to a keyframe, with the camera's movement since then hidden in the warp.
    """
    best = copy
    for step in (-_STEP, _STEP):
        placement, misses = copy.placement, 0
        for _ in range(15):
            placement = refine_warp(query, reference, placement.retimed(step, step))
            moved = confirm(placement, query, reel, unclaimed(query, []))
            best, misses = (moved, 0) if moved and moved.score > best.score else (best, misses + 1)
            if misses == 3:
                break
    return best


def copies_along(
    drift: Drift, query: Footage, reel: Reel, chapter: int, threshold: float
) -> list[Copy]:
    """The segments that appear once the drift is undone."""
    reference, still = reel.footage(*chapter_span(chapter)), np.eye(3)
    length = 0.0
    for _ in range(5):  # a better drift gives a longer run, and a longer run a better drift
        steady = steadied(query, drift, reference)
        rough = len(steady.times) > 1 and _rough_placement(
            still, steady, reference, unclaimed(steady, []), _SHORTEST
        )
        if not rough or rough.end - rough.start < 1:
            return []
        bounds = np.linspace(rough.start, rough.end, 4)
        thirds = [replace(rough, start=start, end=end) for start, end in pairwise(bounds)]
        warps = [refine_warp(steady, reference, third).warp for third in thirds]
        drift = drift.corrected((bounds[1:] + bounds[:-1]) / 2, warps)
        drift = replace(
            drift, start=max(query.start, rough.start - 2), end=min(query.end, rough.end + 2)
        )
        if not is_an_edit(replace(drift, start=rough.start, end=rough.end)):
            return []
        if length > (length := rough.end - rough.start) - 0.3:
            break
    middle = drift.at((drift.start + drift.end) / 2)
    if not all(
        geometry.is_plausible(drift.at(t), reel.aspect, query.aspect)
        for t in (drift.start, drift.end)
    ):
        return []
    steady = steadied(query, drift, reference)
    copies = copies_under(still, steady, reel, chapter, unclaimed(steady, []), threshold, [])
    # The freedom to drift also fits more by chance.
    return [
        replace(
            copy,
            placement=replace(copy.placement, warp=middle @ copy.placement.warp),
            score=copy.score - _DRIFT_PRICE,
        )
        for copy in copies
        if copy.score - _DRIFT_PRICE >= threshold
    ]


def _rough_placement(
    warp: Array, query: Footage, reference: Footage, open_rows: Array, shortest: float
) -> Placement | None:
    overlay = Overlay(query, reference, warp, coarse=True)
    if overlay.mask.sum() < 20:
        return None
    query_times, ref_times = _even_times(query), _even_times(reference)
    rows = query.nearest(query_times)
    ours, theirs = (
        overlay.query_pictures(rows),
        overlay.reference_pictures(reference.nearest(ref_times)),
    )
    run = best_run(ours, theirs, overlay.mask, open_rows[rows])
    if not run or run.total < 0.08 * shortest / _STEP:
        return None
    start, end = query_times[run.first], query_times[run.last]
    offset = ref_times[0] + run.start * _STEP - run.slope * start
    return Placement(warp, offset, run.slope, start - _STEP / 2, end + _STEP / 2)


def confirm(rough: Placement, query: Footage, reel: Reel, open_rows: Array) -> Copy | None:
    """Follow a placement as far as it holds, in any chapter, and score it."""
    first, last = rough.to_reference(np.array([query.start, query.end]))
    reference = reel.footage(first - 2, last + 2)
    content = reel.content(*rough.to_reference(np.array([rough.start - 3, rough.end + 3])))
    pairing = fit_extent(query, replace(reference, content=content), rough, open_rows)
    if not pairing or pairing.placement.end - pairing.placement.start < _shortest(query, reel):
        return None
    verdict = verify(pairing)
    return Copy(pairing.placement, verdict.score, agreeing_region(pairing), verdict.is_doubtful)


def _seconds(query: Footage, rows: Array) -> float:
    return float(rows.mean() * (query.end - query.start))


def _shortest(query: Footage, reel: Reel) -> float:
    return min(_SHORTEST, 0.7 * query.end, 0.7 * reel.info.seconds)


def _even_times(footage: Footage) -> Array:
    first = max(footage.times[0], footage.start)
    return np.arange(first, max(footage.end, first + _STEP / 2), _STEP)
