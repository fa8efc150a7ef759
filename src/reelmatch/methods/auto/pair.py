"""Checking one window of the query against one chapter of a reference."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from reelmatch import activity
from reelmatch.arrays import Array
from reelmatch.matching import geometry
from reelmatch.matching.align import Run, best_runs
from reelmatch.matching.footage import Footage, Overlay, Placement
from reelmatch.matching.lines import slide
from reelmatch.matching.refine import refine_warp
from reelmatch.matching.verify import BRIEF_SECONDS
from reelmatch.methods.auto.copies import Copy, better_of, confirm, shortest_copy, unclaimed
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
    """`tried` collects the warps that were examined, since different guesses often meet.

    `examined` collects all that was scored, copy or not.
    """

    query: Footage
    reel: Reel
    chapter: int
    threshold: float
    tried: list[Array] = field(default_factory=list)
    examined: list[Copy] = field(default_factory=list)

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
    while misses < 2 and (lines := rough_placements(warp, pair, untried)):
        activity.alive()
        rough, free = lines[0], open_rows & unclaimed(query, copies)
        polished = refine_warp(query, pair.reference, rough)
        if not copies and not is_new(polished.warp):
            break
        if geometry.distance(warp, polished.warp) > _OTHER_WARP:
            lines = _realigned(polished, pair, untried)
        else:
            lines[0] = polished
        copy = _best_copy(lines, rough, pair, free)
        pair.examined.extend([copy] if copy else [])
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


def rough_placements(warp: Array, pair: Pair, open_rows: Array) -> list[Placement]:
    """The best line through the open rows, and any close rival, found on halved thumbnails."""
    query, shortest = pair.query, shortest_copy(pair.query, pair.reel)
    if query.seconds_in(open_rows) < shortest:
        return []
    overlay = Overlay(query, pair.reference, warp, coarse=True)
    if overlay.mask.sum() < 20:
        return []
    query_times, ref_times = _even_times(query), _even_times(pair.reference)
    rows = query.nearest(query_times)
    theirs = overlay.reference_pictures(pair.reference.nearest(ref_times))

    def placed(run: Run) -> Placement:
        start, end = query_times[run.first], query_times[run.last]
        offset = ref_times[0] + run.start * _STEP - run.slope * start
        return Placement(warp, offset, run.slope, start - _STEP / 2, end + _STEP / 2)

    runs = best_runs(overlay.query_pictures(rows), theirs, overlay.mask, open_rows[rows])
    return [placed(run) for run in runs if run.total >= _LEAST_RUN * shortest]


def _realigned(placement: Placement, pair: Pair, open_rows: Array) -> list[Placement]:
    """A first warp that was far off may have chosen the wrong line, too."""
    lines = rough_placements(placement.warp, pair, open_rows)
    middle = (placement.start + placement.end) / 2
    if lines and abs(lines[0].to_reference(middle) - placement.to_reference(middle)) > 0.3:
        placement = refine_warp(pair.query, pair.reference, lines[0])
    return [placement, *lines[1:]]


def _best_copy(
    lines: list[Placement], rough: Placement, pair: Pair, open_rows: Array
) -> Copy | None:
    """Along the first line, which is polished, or along one that does better."""
    query, reference = pair.query, pair.reference
    copy = confirm(lines[0], query, pair.reel, open_rows)
    if not copy:
        return None
    rivals = lines[1:] if copy.score >= pair.threshold or copy.is_doubtful else []
    rivals += [slide(query, reference, copy.placement)] if copy.is_doubtful else []
    rivals = [refine_warp(query, reference, rival) for rival in rivals]
    if copy.is_doubtful and geometry.distance(rough.warp, copy.placement.warp) > 2 * _OTHER_WARP:
        rivals.append(rough)  # on a plain picture, an overlay can draw the polishing astray
    for rival in rivals:
        if other := confirm(rival, query, pair.reel, open_rows):
            copy = better_of(copy, other)
    return _climbed(copy, pair) if query.end < BRIEF_SECONDS else copy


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
