"""Finding, to the frame, where a placement starts and ends."""

from dataclasses import dataclass, replace

import numpy as np

from reelmatch.arrays import Array
from reelmatch.features.edges import flat
from reelmatch.matching.align import QUIET, best_span
from reelmatch.matching.footage import Footage, Overlay, Placement, nearest_rows
from reelmatch.matching.refine import refine_line

_LOOK = 2.0  # seconds beyond each end that are examined at first; more where the copy goes on
_LEAST_PIXELS = 100


@dataclass(frozen=True)
class Pairing:
    """The reference's thumbnails within a placement, each beside the query's picture for it."""

    query: Footage
    reference: Footage
    placement: Placement
    ours: Array  # uint8 (n, height, width)
    theirs: Array
    mask: Array  # for their edge fields
    query_cuts: tuple[
        float, float
    ]  # from 0 to 1: how much each end is a cut or an end of the query


@dataclass(frozen=True)
class _Fields:
    """Consecutive pictures of one side."""

    times: Array
    fields: Array  # flat

    def nearest(self, times: Array) -> Array:
        return nearest_rows(self.times, times)


def fit_extent(
    query: Footage, reference: Footage, placement: Placement, open_rows: Array
) -> Pairing | None:
    overlay = Overlay(query, reference, placement.warp, coarse=False)
    if overlay.mask.sum() < _LEAST_PIXELS:
        return None
    look = _LOOK
    while True:
        around = replace(placement, start=placement.start - look, end=placement.end + look)
        rows = np.flatnonzero((query.times >= around.start) & (query.times <= around.end))
        ref_rows = around.reference_rows(reference)
        if not len(rows) or not len(ref_rows):
            return None
        ours = _Fields(query.times[rows], flat(overlay.query_fields(rows)))
        theirs = _Fields(reference.times[ref_rows], flat(overlay.reference_fields(ref_rows)))
        within = _within(placement, placement.to_query(theirs.times))
        placement = refine_line(
            placement, ours.times, ours.fields, theirs.times[within], theirs.fields[within]
        )
        low, high = placement.to_query(np.array([reference.start, reference.end])).tolist()
        gains = _picture_gains(placement, ours, theirs) + _dissent(placement, ours, theirs)
        gains[(ours.times < low - 0.1) | (ours.times > high + 0.1) | ~open_rows[rows]] = -1
        edges = np.concatenate(
            [[query.start], (query.times[1:] + query.times[:-1]) / 2, [query.end]]
        )
        edges = edges[rows[0] : rows[-1] + 2]
        cuts = _cuts(ours.fields)
        first, stop = best_span(gains * np.diff(edges), 0.1 * cuts)
        placement = replace(
            placement, start=max(float(edges[first]), low), end=min(float(edges[stop]), high)
        )
        if placement.end <= placement.start:
            return None
        goes_back = rows[0] > 0 and placement.start < ours.times[0] + 0.5
        goes_on = rows[-1] < len(query.times) - 1 and placement.end > ours.times[-1] - 0.5
        if not (goes_back or goes_on) or look > 200:
            break
        look *= 3
    at = placement.to_query(theirs.times)
    shown = ours.nearest(at).clip(first, stop - 1)
    # Where the query has fewer pictures than the reference, each serves its nearest thumbnail only.
    order = np.lexsort([np.abs(ours.times[shown] - at), shown])
    order = order[(at[order] > placement.start - 0.02) & (at[order] < placement.end + 0.02)]
    paired = order[np.diff(shown[order], prepend=-1) > 0]
    if not len(paired):
        paired = np.abs(at - placement.start).argmin(keepdims=True)
    pictures = (
        overlay.query_pictures(rows[shown[paired]]),
        overlay.reference_pictures(ref_rows[paired]),
    )
    opening, closing = (float(cuts[max(0, end - 3) : end + 4].max()) for end in (first, stop))
    return Pairing(query, reference, placement, *pictures, overlay.mask, (opening, closing))


def _within(placement: Placement, times: Array) -> Array:
    return (times >= placement.start) & (times <= placement.end)


def _dot(a: Array, b: Array) -> Array:
    return np.einsum("ij,ij->i", a, b)


def _picture_gains(placement: Placement, ours: _Fields, theirs: _Fields) -> Array:
    """For each query picture, how much its likeness to the reference speaks for the copy."""
    after = np.searchsorted(theirs.times, placement.to_reference(ours.times)).clip(
        0, len(theirs.times) - 1
    )
    before = (after - 1).clip(0)
    matrix, row = ours.fields @ theirs.fields.T, np.arange(len(after))
    similarity = np.maximum(matrix[row, before], matrix[row, after])
    energy = _dot(theirs.fields, theirs.fields)
    detail = np.minimum(energy[before], energy[after])
    # Between two thumbnails that differ much, a true copy need not resemble either.
    steady = np.append(energy[0], _dot(theirs.fields[1:], theirs.fields[:-1]))[after].clip(0, 1)
    expected = np.sqrt(steady * detail)
    inside = _within(placement, ours.times)
    level = max(0.2, similarity[inside].sum() / max(expected[inside].sum(), 1e-3))
    gains = np.minimum(similarity / level - 0.4 * expected, 0.3) - 0.02
    # Blank pictures are no evidence, but they do not end a copy either.
    plain = np.where(_dot(ours.fields, ours.fields) < 0.6, 0.05, -0.03)
    return np.where(detail < 0.4, np.maximum(gains, plain), gains)


def _dissent(placement: Placement, ours: _Fields, theirs: _Fields) -> Array:
    """Negative where the reference moves and the query does not follow, as at another moment."""
    if len(theirs.times) < 3:
        return np.zeros(len(ours.times))
    at = placement.to_query(theirs.times)
    shown, middle = ours.fields[ours.nearest(at)], at[1:-1]
    a, b = shown[2:] - shown[:-2], theirs.fields[2:] - theirs.fields[:-2]
    change = _dot(b, b)
    agreement = _dot(a, b) / np.sqrt((_dot(a, a) + QUIET / 10) * (change + QUIET / 10))
    active, known = change / (change + 2 * QUIET), _within(placement, middle)
    usual = (agreement * active)[known].sum() / max(active[known].sum(), 1e-3)
    dissent = 2 * active * np.minimum((agreement - 0.35 * usual) / max(usual, 0.3), 0)
    # A cut spoils the change across it, so the better of the two sides speaks for a picture.
    reach = 0.25 / placement.speed
    return np.maximum(*(np.interp(ours.times + side, middle, dissent) for side in (-reach, reach)))


def _cuts(fields: Array) -> Array:
    """How much each boundary between pictures looks like a cut, from 0 to 1. Copies end at cuts."""
    energy = _dot(fields, fields)
    jumps = energy[1:] + energy[:-1] - 2 * _dot(fields[1:], fields[:-1])
    usual = np.median(jumps) if len(jumps) else 0
    return np.concatenate([[1], jumps / (jumps + 4 * usual + 0.3), [1]])
