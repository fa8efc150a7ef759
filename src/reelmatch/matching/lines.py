"""Polishing a placement's line through time against the pictures themselves."""

from dataclasses import replace

import numpy as np

from reelmatch.arrays import Array
from reelmatch.features.edges import edge_fields, flat
from reelmatch.matching.footage import Footage, Overlay, Placement, nearest_rows

_MOVES = np.arange(-15, 16) / 30  # seconds by which either end of a line may move
_SAMPLES = 25


def refine_line(
    placement: Placement, query_times: Array, ours: Array, times: Array, theirs: Array
) -> Placement:
    """Move each end of the line to where the reference's pictures, at `times`, fit best.

    Both sides are flat edge fields.
    """
    if len(theirs) < 2:
        return placement
    span = max(placement.end - placement.start, 1e-3)
    early, late = (grid.ravel() for grid in np.meshgrid(_MOVES, _MOVES))
    # Lines at exactly normal speed are always among the choices, and last of them, if it is near,
    # the one on which both videos start together.
    tilt = (1 - placement.speed) * span
    aligned = placement.start - float(placement.to_reference(placement.start))
    is_untrimmed = bool(abs(aligned) < 0.6)
    normal = np.append(_MOVES - tilt / 2, [aligned] * is_untrimmed)
    early, late = np.append(early, normal), np.append(late, normal + tilt)
    speeds = placement.speed + (late - early) / span
    starts = placement.to_reference(placement.start) + early
    at = placement.start + (times - starts[:, None]) / np.maximum(speeds, 0.1)[:, None]
    fit = _fits(ours, theirs, nearest_rows(query_times, at)) - 1e-3 * (np.abs(early) + np.abs(late))
    is_normal = np.abs(speeds - 1) < 1e-9
    fit[is_normal] += 0.03 * max(0, fit.max()) + 0.003
    fit[-1] += 0.01 * is_untrimmed
    fit[(speeds < 0.47) | (speeds > 2.1)] = -np.inf
    if span < 1.5 and abs(placement.speed - 1) < 1e-6:  # too short to tell a speed from
        fit[~is_normal] = -np.inf
    best = int(fit.argmax())
    return placement.retimed(float(early[best]), float(late[best]))


def _fits(ours: Array, theirs: Array, rows: Array) -> Array:
    """How well each line, given as our row for each of theirs, agrees in pictures and in change.

    Each side's mean is taken out, so that neither an overlay nor a sharper frame draws the line.
    """
    ours, theirs = ours - ours.mean(axis=0), theirs - theirs.mean(axis=0)
    products = ours @ theirs.T
    sizes = np.outer(*(np.sqrt(np.square(side).sum(axis=1) + 1e-4) for side in (ours, theirs)))
    change = np.sqrt(np.square(np.diff(theirs, axis=0)).sum(axis=1) + 0.005)
    a, b, j = rows[:, :-1], rows[:, 1:], np.arange(len(theirs) - 1)
    followed = products[b, j + 1] - products[a, j + 1] - products[b, j] + products[a, j]
    alike = (products / sizes)[rows, np.arange(len(theirs))]
    return alike.mean(axis=1) + (followed / change).sum(axis=1) / change.sum()


def slide(query: Footage, reference: Footage, placement: Placement) -> Placement:
    """Move the line, at its own speed or at normal speed, to wherever in the reference fits best.

    Alignment goes by quick changes, which may repeat; this goes by the slow ones. Where nothing
    changes at all, the middle of the equally good places is the best guess.
    """
    overlay = Overlay(query, reference, placement.warp, coarse=False)
    times = np.linspace(placement.start, placement.end, _SAMPLES + 2)[1:-1]
    ours = flat(edge_fields(overlay.query_pictures(query.nearest(times)), overlay.mask))
    thumbnails = overlay.reference_pictures(np.arange(len(reference.times)))
    theirs = flat(edge_fields(thumbnails, overlay.mask))
    products, own = ours @ theirs.T, theirs @ theirs.T
    our_spread = np.square(ours - ours.mean(axis=0)).sum()
    best, moved = -np.inf, placement
    for speed in {1.0, placement.speed}:
        length = speed * (placement.end - placement.start)
        starts = np.arange(reference.start - 0.2, reference.end - length + 0.25, 0.1)
        if not len(starts):
            continue
        rows = reference.nearest(starts[:, None] + speed * (times - placement.start))
        along = products[np.arange(_SAMPLES), rows]
        shared = (along - products.mean(axis=0)[rows]).sum(axis=1)
        their_mean = own[rows[:, :, None], rows[:, None]].sum(axis=(1, 2)) / _SAMPLES
        their_spread = own[rows, rows].sum(axis=1) - their_mean
        residue = shared / np.sqrt((our_spread + 0.1) * (their_spread + 0.1))
        fit = residue + along.mean(axis=1) + 0.08 * (speed == 1)
        if fit.max() > best:
            equals = starts[fit > fit.max() - 0.002]
            best, start = fit.max(), float(equals[len(equals) // 2])
            moved = replace(placement, speed=speed, offset=start - speed * placement.start)
    return moved
