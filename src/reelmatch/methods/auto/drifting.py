"""Finding the copies whose warp changes over time, where no fixed warp explained a candidate."""

from dataclasses import replace

import numpy as np

from reelmatch import activity
from reelmatch.arrays import Array
from reelmatch.features.landmarks import Landmarks
from reelmatch.matching import geometry
from reelmatch.matching.drift import Drift, steadied
from reelmatch.matching.footage import Placement
from reelmatch.matching.track import is_nested, resynchronised, starting_points, track
from reelmatch.methods.auto.copies import SURE, Copy, unclaimed
from reelmatch.methods.auto.pair import Pair, chapter_span, copies_under, rough_placements

_UNMOVED = np.eye(3)
_PATIENCE = 2  # starting points that lead to no copy
_PROMISING = 0.1  # a score
_STRAIGHT = 0.02  # of the reference's picture, by which a straight drift may be missed


def drifting_copies(landmarks: Landmarks, pair: Pair) -> list[Copy]:
    """A fixed warp that held for a while is the best place to start, since it knows the line."""
    seeds = starting_points(landmarks, pair.reel.landmarks(*chapter_span(pair.chapter)))
    near = [c for c in pair.examined if _PROMISING < c.score < SURE and is_nested(c.placement.warp)]
    if near:
        best = max(near, key=lambda copy: copy.weight).placement
        middle, warp = (best.start + best.end) / 2, geometry.affine_part(best.warp)
        seeds.insert(0, replace(best, warp=warp, start=middle, end=middle))
    copies, misses = list[Copy](), 0
    while seeds and misses < _PATIENCE:
        activity.alive()
        seed = seeds.pop(0)
        drift = track(pair.query, pair.reference, seed)
        found = _copies_from(drift, seed, pair) if drift and drift.is_an_edit() else []
        copies, misses = copies + found, misses + (not found)
        start, end = drift.times[[0, -1]] if drift else (seed.start, seed.end)
        seeds = [
            other
            for other in seeds
            if not start - 0.5 < other.start < end + 0.5
            or not (found or abs(other.offset - seed.offset) < 0.5)
        ]
    return copies


def _copies_from(drift: Drift, seed: Placement, pair: Pair) -> list[Copy]:
    """The seed's line is a guess. The steadied pictures tell a better one, to track along again."""
    steady = _undone(max(drift.parts(), key=lambda part: len(part.times)), pair)
    lines = rough_placements(_UNMOVED, steady, unclaimed(steady.query))
    line = resynchronised(pair.query, pair.reference, drift, lines[0] if lines else seed)
    if abs(line.offset - seed.offset) > 0.07 or line.speed != seed.speed:
        drift = track(pair.query, pair.reference, line) or drift
    straight, copies = drift.straightened(), list[Copy]()
    is_straight = np.median(drift.distances(straight.at(drift.times))) < _STRAIGHT
    for guess in [straight, drift] if is_straight else [drift]:
        found = [copy for part in guess.parts() for copy in _copies_along(part, pair)]
        copies = max(copies, found, key=lambda some: sum(copy.weight for copy in some))
        if copies and min(copy.score for copy in copies) >= SURE:
            break
    return copies


def _copies_along(drift: Drift, pair: Pair) -> list[Copy]:
    steady, copies = _undone(drift, pair), []
    for copy in copies_under(_UNMOVED, steady, unclaimed(steady.query)):
        placement = copy.placement
        warp = _warp_at(drift, (placement.start + placement.end) / 2) @ placement.warp
        if drift.during(placement.start, placement.end).is_an_edit() and pair.is_plausible(warp):
            copies.append(replace(copy, placement=replace(placement, warp=warp)))
    return copies


def _warp_at(drift: Drift, time: float) -> Array:
    return drift.at(np.array([time]))[0]


def _undone(drift: Drift, pair: Pair) -> Pair:
    return replace(pair, query=steadied(pair.query, drift, pair.reference), tried=[], examined=[])
