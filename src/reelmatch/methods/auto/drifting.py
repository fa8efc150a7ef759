"""Finding the copies whose warp changes steadily, where no fixed warp explained a candidate."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from reelmatch.features.landmarks import Landmarks
from reelmatch.matching import geometry
from reelmatch.matching.drift import Drift, find_drifts, is_an_edit, steadied
from reelmatch.matching.refine import refine_warp
from reelmatch.methods.auto.copies import Copy, unclaimed
from reelmatch.methods.auto.pair import Pair, chapter_span, copies_under, rough_placement

_PRICE = 0.31  # of the score, since the freedom to drift also fits more by chance
_UNMOVED = np.eye(3)


def drifting_copies(landmarks: Landmarks, pair: Pair, from_fixed: bool) -> list[Copy]:
    """With `from_fixed`, also start from the first fixed warp that was tried.

    Where the camera moves as well, landmarks mislead, but a fixed warp holds for a while.
    """
    drifts = list(find_drifts(landmarks, pair.reel.landmarks(*chapter_span(pair.chapter))))
    if from_fixed and pair.tried:
        fixed = geometry.affine_part(pair.tried[0])
        drifts.append(Drift(fixed, np.zeros((3, 3)), pair.query.start, pair.query.end))
    followed = (_followed(drift, pair) for drift in drifts)
    return [copy for drift in followed if drift for copy in _copies_along(drift, pair)]


def _followed(drift: Drift, pair: Pair) -> Drift | None:
    """A better drift gives a longer run, and a longer run a better drift."""
    length = 0.0
    for _ in range(5):
        steady = _undone(drift, pair)
        if len(steady.query.times) < 2:
            return None
        run = rough_placement(_UNMOVED, steady, unclaimed(steady.query))
        if not run or run.end - run.start < 1:
            return None
        bounds = np.linspace(run.start, run.end, 4)
        thirds = [replace(run, start=start, end=end) for start, end in pairwise(bounds)]
        warps = [refine_warp(steady.query, pair.reference, third).warp for third in thirds]
        drift = drift.corrected((bounds[1:] + bounds[:-1]) / 2, warps)
        if not is_an_edit(replace(drift, start=run.start, end=run.end)):
            return None
        start, end = max(pair.query.start, run.start - 2), min(pair.query.end, run.end + 2)
        drift = replace(drift, start=start, end=end)
        if run.end - run.start < length + 0.3:
            break
        length = run.end - run.start
    return drift if all(pair.is_plausible(drift.at(t)) for t in (drift.start, drift.end)) else None


def _copies_along(drift: Drift, pair: Pair) -> list[Copy]:
    steady, middle, copies = _undone(drift, pair), drift.at((drift.start + drift.end) / 2), []
    for copy in copies_under(_UNMOVED, steady, unclaimed(steady.query)):
        placement = replace(copy.placement, warp=middle @ copy.placement.warp)
        copies.append(replace(copy, placement=placement, score=copy.score - _PRICE))
    return [copy for copy in copies if copy.score >= pair.threshold]


def _undone(drift: Drift, pair: Pair) -> Pair:
    return replace(pair, query=steadied(pair.query, drift, pair.reference), tried=[])
