"""Finding, to the frame, where a placement starts and ends.

Each picture of the query speaks for or against the copy, or is neutral if it is plain. The copy
is the best-sum span, which prefers to end at a cut that the reference does not have.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from reelmatch.arrays import Array
from reelmatch.features.edges import edge_fields, flat, relief
from reelmatch.matching.align import QUIET, best_span
from reelmatch.matching.footage import Footage, Overlay, Placement, nearest_rows
from reelmatch.matching.lines import refine_line

_LOOK = 2.0  # seconds beyond each end that are examined at first; more where the copy goes on
_LEAST_PIXELS = 100
_PLAIN = 1.5  # grey levels between neighbouring pixels, over most of a picture


@dataclass(frozen=True)
class Pairing:
    """The reference's thumbnails within a placement, each beside the query's picture for it."""

    query: Footage
    reference: Footage
    placement: Placement
    rows: Array  # of the query
    ours: Array  # uint8 (n, height, width)
    theirs: Array
    mask: Array
    query_cuts: tuple[float, float]  # from 0 to 1: how much each end is a cut, or the query's end


@dataclass(frozen=True)
class _Side:
    """Consecutive pictures of one video, on the reference's grid."""

    times: Array
    pictures: Array
    fields: Array  # flat
    mask: Array

    def levels(self) -> Array:
        """A few hundred grey levels of each picture."""
        places = np.flatnonzero(np.pad(self.mask, (0, 1)))
        return flat(self.pictures)[:, places[:: 1 + len(places) // 300]].astype(np.int16)

    def texture(self) -> Array:
        """The step between neighbouring pixels that a third of each picture exceeds."""
        places, width = np.flatnonzero(np.pad(self.mask, (0, 1))), self.pictures.shape[2]
        corner = flat(self.pictures)[:, places[:: 1 + len(places) // 300] + width + 1]
        return np.quantile(np.abs(corner - self.levels()), 0.67, axis=1)


def fit_extent(
    query: Footage, reference: Footage, placement: Placement, open_rows: Array
) -> Pairing | None:
    overlay = Overlay(query, reference, placement.warp, coarse=False)
    if overlay.mask.sum() < _LEAST_PIXELS:
        return None
    edges = np.concatenate([[query.start], (query.times[1:] + query.times[:-1]) / 2, [query.end]])
    for look in _LOOK * 3.0 ** np.arange(5):
        around = replace(placement, start=placement.start - look, end=placement.end + look)
        rows, ref_rows = (
            np.flatnonzero(around.covers(query.times)),
            around.reference_rows(reference),
        )
        if not len(rows) or not len(ref_rows):
            return None
        ours = _side(query, rows, overlay.query_pictures(rows), overlay.mask)
        theirs = _side(reference, ref_rows, overlay.reference_pictures(ref_rows), overlay.mask)
        within = placement.covers(placement.to_query(theirs.times))
        placement = refine_line(
            placement, ours.times, ours.fields, theirs.times[within], theirs.fields[within]
        )
        low, high = placement.to_query(np.array([reference.start, reference.end])).tolist()
        gains = _picture_gains(placement, ours, theirs) + _dissent(placement, ours, theirs)
        gains[(ours.times < low - 0.1) | (ours.times > high + 0.1) | ~open_rows[rows]] = -1
        bounds, cuts = edges[rows[0] : rows[-1] + 2], _own_cuts(placement, ours, theirs)
        # Half of the price of crossing a cut falls on the picture to either side of it.
        toll = 0.15 * np.convolve(np.pad(cuts[1:-1], 1), [1, 1], "valid")
        first, stop = best_span(gains * np.diff(bounds) - toll, 0.25 * cuts)
        placement = replace(
            placement, start=max(float(bounds[first]), low), end=min(float(bounds[stop]), high)
        )
        if placement.end <= placement.start:
            return None
        goes_back = rows[0] > 0 and placement.start < ours.times[0] + 0.5
        goes_on = rows[-1] < len(query.times) - 1 and placement.end > ours.times[-1] - 0.5
        if not (goes_back or goes_on):
            break
    at = placement.to_query(theirs.times)
    shown = nearest_rows(ours.times, at).clip(first, stop - 1)
    paired = _one_to_one(placement, at, query.origins[rows[shown]], reference.origins[ref_rows])
    pictures = rows[shown[paired]], ours.pictures[shown[paired]], theirs.pictures[paired]
    cuts = np.maximum(cuts, _breaks(ours))
    opening, closing = (float(cuts[max(0, end - 3) : end + 4].max()) for end in (first, stop))
    return Pairing(query, reference, placement, *pictures, overlay.mask, (opening, closing))


def _side(footage: Footage, rows: Array, pictures: Array, mask: Array) -> _Side:
    return _Side(footage.times[rows], pictures, flat(edge_fields(pictures, mask)), mask)


def _one_to_one(placement: Placement, at: Array, our_origins: Array, their_origins: Array) -> Array:
    """The thumbnails to pair, so that where one side holds a picture, it is used once."""
    chosen = np.flatnonzero((at > placement.start - 0.02) & (at < placement.end + 0.02))
    if not len(chosen):
        return np.argsort(np.abs(at - placement.start))[:1]
    for origins in (placement.to_query(their_origins), our_origins):
        chosen = chosen[np.lexsort([np.abs(origins - at)[chosen], origins[chosen]])]
        chosen = chosen[np.diff(origins[chosen], prepend=-np.inf) > 0]
    return chosen


def _dot(a: Array, b: Array) -> Array:
    return np.einsum("ij,ij->i", a, b)


def _around(placement: Placement, times: Array, theirs: _Side) -> tuple[Array, Array]:
    """The thumbnails just before and just after these times of the query."""
    after = np.searchsorted(theirs.times, placement.to_reference(times))
    return (after - 1).clip(0), after.clip(0, len(theirs.times) - 1)


def _picture_gains(placement: Placement, ours: _Side, theirs: _Side) -> Array:
    """For each query picture, how much its likeness to the reference speaks for the copy."""
    before, after = _around(placement, ours.times, theirs)
    matrix, row = ours.fields @ theirs.fields.T, np.arange(len(after))
    similarity = np.maximum(matrix[row, before], matrix[row, after])
    # Between two thumbnails that differ much, a true copy need not resemble either.
    steady = np.append(1, _dot(theirs.fields[1:], theirs.fields[:-1]))[after].clip(0, 1)
    expected, inside = np.sqrt(steady), placement.covers(ours.times)
    level = max(0.2, similarity[inside].sum() / max(expected[inside].sum(), 1e-3))
    their_texture = theirs.texture()
    texture = np.maximum(ours.texture(), np.minimum(their_texture[before], their_texture[after]))
    # Two plain pictures are no evidence, but they do not end a copy either.
    telling = np.interp(texture, [_PLAIN, 3 * _PLAIN], [0, 1])
    gains = np.minimum(similarity / level - 0.35 * expected - 0.05, 0.3)
    return np.maximum(gains, 0.03 - 0.6 * telling)


def _dissent(placement: Placement, ours: _Side, theirs: _Side) -> Array:
    """Negative where the reference moves and the query does not follow, as at another moment."""
    if len(theirs.times) < 3:
        return np.zeros(len(ours.times))
    at = placement.to_query(theirs.times)
    pair = ours.pictures[nearest_rows(ours.times, at)], theirs.pictures
    a, b = (flat(side[2:] - side[:-2]) for side in (relief(p, ours.mask) for p in pair))
    floor, power, middle = QUIET * ours.mask.sum(), _dot(b, b), at[1:-1]
    agreement = _dot(a, b) / np.sqrt((_dot(a, a) + floor / 4) * (power + floor / 4))
    active, known = np.square(power / (power + 4 * floor)), placement.covers(middle)
    usual = (agreement * active)[known].sum() / max(active[known].sum(), 1e-3)
    dissent = 2 * active * np.minimum((agreement - 0.35 * usual) / max(usual, 0.3), 0)
    # A cut spoils the change across it, so the better of the two sides speaks for a picture.
    reach = 0.25 / placement.speed
    return np.maximum(*(np.interp(ours.times + side, middle, dissent) for side in (-reach, reach)))


def _own_cuts(placement: Placement, ours: _Side, theirs: _Side) -> Array:
    """For each boundary, from 0 to 1, how much the query jumps there while the reference does not.

    The first and the last count as cuts.
    """
    if len(ours.times) < 2:
        return np.ones(2)
    our_levels, their_levels = ours.levels(), theirs.levels()
    jumps = np.abs(np.diff(our_levels, axis=0)).mean(axis=1)
    # The second largest nearby, because a copy with dropped frames moves only in jumps.
    usual = np.sort(sliding_window_view(np.pad(jumps, 6), 13), axis=1)[:, -2]
    steps = np.abs(np.diff(their_levels, axis=0, prepend=their_levels[:1])).mean(axis=1)
    steps *= np.clip((our_levels.std() + 1) / (their_levels.std() + 1), 1, 2)
    sides = (_around(placement, ours.times[1:] + lag, theirs)[1] for lag in (-0.2, -0.1, 0, 0.1))
    shared = np.max([steps[after] for after in sides], axis=0)
    own = np.interp(jumps / (1.5 + np.maximum(usual, shared)), [1.15, 2.2], [0, 1])
    return np.concatenate([[1], own, [1]])


def _breaks(ours: _Side) -> Array:
    """For each boundary, from 0 to 1, how far the query's picture stops resembling the last."""
    likeness = _dot(ours.fields[1:], ours.fields[:-1])
    usual = max(0.3, float(np.median(likeness))) if len(likeness) else 1
    return np.concatenate([[1], np.interp(likeness / usual, [0.25, 0.6], [1, 0]), [1]])
