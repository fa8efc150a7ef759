"""Checking one window of the query against one chapter of a reference."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from reelmatch import activity
from reelmatch.arrays import Array
from reelmatch.matching import geometry
from reelmatch.matching.align import best_run
from reelmatch.matching.footage import Footage, Overlay, Placement
from reelmatch.matching.lines import slide
from reelmatch.matching.refine import refine_warp
from reelmatch.matching.verify import BRIEF_SECONDS
from reelmatch.methods.auto.copies import Copy, confirm, shortest_copy, unclaimed
from reelmatch.methods.auto.describe import CHAPTER_SECONDS, THUMBNAIL_RATE
from reelmatch.methods.auto.reference import Reel

_MARGIN = 4.0  # seconds of the neighbouring chapters, so that no short copy falls between two
_STEP = 1 / THUMBNAIL_RATE
_SAME_WARP, _OTHER_WARP = 0.012, 0.02  # of the reference's picture
_LEAST_RUN = 0.4  # of a run's total, for each second of the shortest copy


def chapter_span(chapter: int) -> tuple[float, float]:
    return chapter * CHAPTER_SECONDS - _MARGIN, (chapter + 1) * CHAPTER_SECONDS + _MARGIN


@dataclass(frozen=True)
class Pair:
    """`tried` collects the warps that were examined, since different guesses often meet."""

    query: Footage
    reel: Reel
    chapter: int
    threshold: float
    tried: list[Array] = field(default_factory=list)

    @cached_property
    def reference(self) -> Footage:
        return self.reel.footage(*chapter_span(self.chapter))

    def is_plausible(self, warp: Array) -> bool:
        return geometry.is_plausible(warp, self.reel.aspect, self.query.aspect)


def copies_under(warp: Array, pair: Pair, open_rows: Array) -> list[Copy]:
    """Every segment, among the open rows of the query, that the warp lays on the chapter."""
    query, earlier, copies = pair.query, list(pair.tried), list[Copy]()

    def is_new(guess: Array) -> bool:
        pair.tried.append(guess)
        return all(geometry.distance(guess, other) > _SAME_WARP for other in earlier)

    if not (pair.is_plausible(warp) and is_new(warp)):
        return []
    untried, misses = open_rows, 0
    while misses < 2 and (rough := rough_placement(warp, pair, untried)):
        activity.alive()
        polished = refine_warp(query, pair.reference, rough)
        if not copies and not is_new(polished.warp):
            break
        if geometry.distance(warp, polished.warp) > _OTHER_WARP:
            polished = _realigned(polished, pair, untried)
        copy = _best_copy(polished, pair, open_rows & unclaimed(query, copies))
        if (
            copy
            and copy.score >= pair.threshold
            and copy.placement.covers(query.times[untried]).any()
        ):
            copies.append(copy)
            untried = untried & ~copy.placement.covers(query.times)
        else:
            untried = untried & ~rough.covers(query.times)
            misses += 1 if copies else 2
    return copies


def rough_placement(warp: Array, pair: Pair, open_rows: Array) -> Placement | None:
    """The best line through the open rows, found on pictures of half the thumbnails' size."""
    query, shortest = pair.query, shortest_copy(pair.query, pair.reel)
    if query.seconds_in(open_rows) < shortest:
        return None
    overlay = Overlay(query, pair.reference, warp, coarse=True)
    if overlay.mask.sum() < 20:
        return None
    query_times, ref_times = _even_times(query), _even_times(pair.reference)
    rows = query.nearest(query_times)
    theirs = overlay.reference_pictures(pair.reference.nearest(ref_times))
    run = best_run(overlay.query_pictures(rows), theirs, overlay.mask, open_rows[rows])
    if not run or run.total < _LEAST_RUN * shortest:
        return None
    start, end = query_times[run.first], query_times[run.last]
    offset = ref_times[0] + run.start * _STEP - run.slope * start
    return Placement(warp, offset, run.slope, start - _STEP / 2, end + _STEP / 2)


def _realigned(placement: Placement, pair: Pair, open_rows: Array) -> Placement:
    """A first warp that was far off may have chosen the wrong line, too."""
    again, middle = (
        rough_placement(placement.warp, pair, open_rows),
        (placement.start + placement.end) / 2,
    )
    if again and abs(again.to_reference(middle) - placement.to_reference(middle)) > 0.3:
        return refine_warp(pair.query, pair.reference, again)
    return placement


def _best_copy(placement: Placement, pair: Pair, open_rows: Array) -> Copy | None:
    query, reference = pair.query, pair.reference
    copy = confirm(placement, query, pair.reel, open_rows)
    if copy and copy.is_doubtful:
        moved = refine_warp(query, reference, slide(query, reference, copy.placement))
        second = confirm(moved, query, pair.reel, open_rows)
        copy = second if second and second.weight > copy.weight else copy
    return _climbed(copy, pair) if copy and query.end < BRIEF_SECONDS else copy


def _climbed(copy: Copy, pair: Pair) -> Copy:
    """The best moment nearby for a still or a brief query.

    Its landmarks lead to a keyframe, with the camera's movement since then hidden in the warp.
    """
    best = copy
    for step in (-_STEP, _STEP):
        placement, misses = copy.placement, 0
        for _ in range(15):
            placement = refine_warp(pair.query, pair.reference, placement.retimed(step, step))
            moved = confirm(placement, pair.query, pair.reel, unclaimed(pair.query))
            best, misses = (moved, 0) if moved and moved.score > best.score else (best, misses + 1)
            if misses == 3:
                break
    return best


def _even_times(footage: Footage) -> Array:
    first = max(footage.times[0], footage.start)
    return np.arange(first, max(footage.end, first + _STEP / 2), _STEP)
