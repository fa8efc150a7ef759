"""Polishing a placement against the pictures themselves."""

from dataclasses import replace

import cv2
import numpy as np

from reelmatch.arrays import Array
from reelmatch.features.edges import edge_fields, flat
from reelmatch.matching import geometry
from reelmatch.matching.footage import Footage, Overlay, Placement, nearest_rows

_PICTURES = 10  # enough to pool, since they share one warp
_NUDGE = 0.08  # seconds either side, for the rate of change
_STEP = 1 / 30
_REACH = 15  # steps by which either end may move


def refine_warp(query: Footage, reference: Footage, placement: Placement) -> Placement:
    """Gauss-Newton on the edge fields, from coarse to fine.

    The time offset is solved for together with the warp, because under a pan either can stand in
    for the other.
    """
    rows = placement.reference_rows(reference)
    rows = (
        np.unique(rows[np.linspace(0, len(rows) - 1, _PICTURES).round().astype(int)])
        if len(rows)
        else rows
    )
    for coarse, rounds in ((True, 5), (False, 4)):
        for _ in range(rounds if len(rows) else 0):
            moved = _step(query, reference, placement, rows, coarse)
            if not geometry.is_plausible(moved.warp, reference.aspect, query.aspect):
                return placement
            shift = geometry.distance(placement.warp, moved.warp)
            placement = moved
            if shift < (0.005 if coarse else 0.0015):
                break
    return placement


def _step(
    query: Footage, reference: Footage, placement: Placement, rows: Array, coarse: bool
) -> Placement:
    overlay = Overlay(query, reference, placement.warp, coarse)
    times = placement.to_query(reference.times[rows])
    shown = query.nearest(np.concatenate([times - _NUDGE, times, times + _NUDGE]))
    early, ours, late = np.split(edge_fields(overlay.query_pictures(shown), overlay.mask), 3)
    theirs = edge_fields(overlay.reference_pictures(rows), overlay.mask)
    inner = cv2.erode(overlay.mask.astype(np.uint8), np.ones((3, 3)))[1:-1, 1:-1]
    both = ours + theirs
    height, width = overlay.mask.shape
    # Rates of change across, down and in time, and the difference that they have to explain.
    planes = np.stack(
        [
            (both[:, 1:-1, 2:] - both[:, 1:-1, :-2]) * ((width + 1) / 4),
            (both[:, 2:, 1:-1] - both[:, :-2, 1:-1]) * ((height + 1) / 4),
            (late - early)[:, 1:-1, 1:-1] / (2 * _NUDGE),
            (theirs - ours)[:, 1:-1, 1:-1],
        ]
    )
    planes = np.ascontiguousarray(planes.transpose(2, 3, 0, 1, 4)).reshape(inner.size, 4, -1)
    moments = planes @ planes.transpose(0, 2, 1)
    # Where the two never agree, something covers the picture.
    misfit = cv2.blur(moments[:, 3, 3].reshape(inner.shape), (3, 3))
    energy = cv2.blur(np.einsum("nyxc,nyxc->yx", both, both)[1:-1, 1:-1], (3, 3))
    weights = inner * np.square(energy / (energy + 1.5 * misfit + 1e-9))
    moments = moments * weights.reshape(-1, 1, 1)
    x, y = (
        (
            geometry.pixel_centres(width + 1, height + 1)[1:-2, 1:-2]
            + 0.5 / np.array([width + 1, height + 1])
            - 0.5
        )
        .reshape(-1, 2)
        .T
    )
    zero, one = np.zeros_like(x), np.ones_like(x)
    jacobian = np.array(
        [
            [x, y, one, zero, zero, zero, -x * x, -x * y, zero],
            [zero, zero, zero, x, y, one, -x * y, -y * y, zero],
            [zero] * 8 + [one],
        ]
    ).transpose(2, 0, 1)
    stacked = jacobian.reshape(-1, 9)
    normal = stacked.T @ (moments[:, :3, :3] @ jacobian).reshape(-1, 9)
    damping = normal[2, 2] * np.array([1e-3] * 6 + [1e-3] * 2 + [1e-5]) + 1e-9
    change = np.linalg.solve(normal + np.diag(damping), stacked.T @ moments[:, :3, 3].ravel())
    change[:8] *= 1.3  # central differences smooth the fields less than the step assumes
    centre = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    nudge = centre @ (np.eye(3) + np.append(change[:8], 0).reshape(3, 3)) @ np.linalg.inv(centre)
    warp = placement.warp @ nudge
    offset = placement.offset - placement.speed * float(np.clip(change[8], -0.2, 0.2))
    return replace(placement, warp=warp / warp[2, 2], offset=offset)


def slide(query: Footage, reference: Footage, placement: Placement) -> Placement:
    """Move the line, at its own speed or at normal speed, to wherever in the reference fits best.

    Alignment goes by quick changes, which may repeat; this goes by the slow ones. Where nothing
    changes at all, the middle of the equally good places is the best guess.
    """
    overlay = Overlay(query, reference, placement.warp, coarse=False)
    times = np.linspace(placement.start, placement.end, 27)[1:-1]
    ours = flat(edge_fields(overlay.query_pictures(query.nearest(times)), overlay.mask))
    theirs = flat(
        edge_fields(overlay.reference_pictures(np.arange(len(reference.times))), overlay.mask)
    )
    similarity, own = ours @ theirs.T, theirs @ theirs.T
    spread = np.square(ours - ours.mean(axis=0)).sum()
    best, moved = -np.inf, placement
    for speed in {1.0, placement.speed}:
        length = speed * (placement.end - placement.start)
        starts = np.arange(reference.start - 0.2, reference.end - length + 0.25, 0.1)
        if not len(starts):
            continue
        rows = reference.nearest(starts[:, None] + speed * (times - placement.start))
        along = similarity[np.arange(len(times)), rows]
        shared = (along - similarity.mean(axis=0)[rows]).sum(axis=1)
        their_spread = own[rows, rows].sum(axis=1) - own[rows[:, :, None], rows[:, None]].sum(
            axis=(1, 2)
        ) / len(times)
        fit = (
            shared / np.sqrt((spread + 0.1) * (their_spread + 0.1))
            + along.mean(axis=1)
            + 0.08 * (speed == 1)
        )
        if fit.max() > best:
            equals = starts[fit > fit.max() - 0.002]
            best, start = fit.max(), float(equals[len(equals) // 2])
            moved = replace(placement, speed=speed, offset=start - speed * placement.start)
    return moved


def refine_line(
    placement: Placement, query_times: Array, ours: Array, times: Array, theirs: Array
) -> Placement:
    """Move each end of the line to where the reference's pictures, at `times`, fit best.

    Both sides are flat edge fields. The mean picture is taken out of each,
    so that neither an overlay nor a sharper frame draws the line.
    """
    if len(theirs) < 2:
        return placement
    ours, theirs = ours - ours.mean(axis=0), theirs - theirs.mean(axis=0)
    similarity = ours @ theirs.T
    sizes = np.sqrt(
        np.outer(np.square(ours).sum(axis=1) + 1e-4, np.square(theirs).sum(axis=1) + 1e-4)
    )
    change = np.sqrt(np.square(np.diff(theirs, axis=0)).sum(axis=1) + 0.005)
    moves = np.arange(-_REACH, _REACH + 1) * _STEP
    early, late = (grid.ravel() for grid in np.meshgrid(moves, moves))
    span = max(placement.end - placement.start, 1e-3)
    # The line at exactly normal speed, through the same middle, is always among the choices.
    level = (1 - placement.speed) * span / 2
    early, late = np.append(early, moves - level), np.append(late, moves + level)
    is_untrimmed = abs(aligned := -placement.offset - placement.start * (placement.speed - 1)) < 0.6
    if is_untrimmed:  # and so is the line on which both videos start together
        early, late = np.append(early, aligned), np.append(late, aligned + 2 * level)
    speeds = placement.speed + (late - early) / span
    starts = placement.to_reference(placement.start) + early
    at = placement.start + (times - starts[:, None]) / np.maximum(speeds, 0.1)[:, None]
    rows = nearest_rows(query_times, at)
    a, b, j = rows[:, :-1], rows[:, 1:], np.arange(len(times) - 1)
    moved = similarity[b, j + 1] - similarity[a, j + 1] - similarity[b, j] + similarity[a, j]
    fit = (similarity / sizes)[rows, np.arange(len(times))].mean(axis=1)
    fit += (moved / change).sum(axis=1) / change.sum()
    fit -= 1e-3 * (np.abs(early) + np.abs(late))
    fit[np.abs(speeds - 1) < 1e-9] += 0.03 * max(0, fit.max()) + 0.003
    fit[-1] += 0.01 * is_untrimmed
    fit[(speeds < 0.47) | (speeds > 2.1)] = -np.inf
    if span < 1.5 and abs(placement.speed - 1) < 1e-6:  # too short to tell a speed from
        fit[np.abs(speeds - 1) > 1e-9] = -np.inf
    best = int(fit.argmax())
    return placement.retimed(float(early[best]), float(late[best]))
