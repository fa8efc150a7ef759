"""Polishing a placement's warp against the pictures themselves."""

from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from reelmatch.arrays import Array
from reelmatch.features.edges import edge_fields
from reelmatch.matching import geometry
from reelmatch.matching.footage import Footage, Overlay, Placement

_PICTURES = 10  # enough to pool, since they share one warp
_NUDGE = 0.08  # seconds either side, for the rate of change
_DAMPING = np.diag([1e-3] * 8 + [1e-5])  # of the warp's eight entries, and of the offset
_CENTRED = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])


def refine_warp(query: Footage, reference: Footage, placement: Placement) -> Placement:
    """Gauss-Newton on the edge fields, from coarse to fine.

    The time offset is solved for together with the warp, because under a pan either can stand in
    for the other.
    """
    rows = placement.reference_rows(reference)
    if not len(rows):
        return placement
    rows = np.unique(rows[np.linspace(0, len(rows) - 1, _PICTURES).round().astype(int)])
    for coarse, rounds in ((True, 5), (False, 4)):
        for _ in range(rounds):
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
    moments = _moments(ours, theirs, (late - early) / (2 * _NUDGE), overlay.mask)
    warp, delay = _solved(placement.warp, moments, overlay.mask, _DAMPING)
    offset = placement.offset - placement.speed * float(np.clip(delay, -0.2, 0.2))
    return replace(placement, warp=warp, offset=offset)


def refine_picture(
    query: Footage, reference: Footage, warp: Array, row: Array, ref_row: Array
) -> tuple[Array, float]:
    """The affine warp for one picture of each side, and how alike they are under it."""
    for coarse in (True, True, False, False):
        overlay = Overlay(query, reference, warp, coarse)
        ours = edge_fields(overlay.query_pictures(row), overlay.mask)
        theirs = edge_fields(overlay.reference_pictures(ref_row), overlay.mask)
        moments = _moments(ours, theirs, np.zeros_like(ours), overlay.mask)
        warp = _solved(warp, moments, overlay.mask, _rigid_damping(reference.aspect))[0]
    return warp, float(np.vdot(ours, theirs))


@lru_cache
def _rigid_damping(aspect: float) -> Array:
    """One picture tells shifts well, a zoom or a turn less well, and little of any other change."""
    stretches = np.zeros((2, 9))
    stretches[0, [0, 4]], stretches[1, [1, 3]] = (1, -1), (aspect, 1 / aspect)
    return np.diag([0.02] * 6 + [1e9, 1e9, 1]) + 2 * stretches.T @ stretches


def _solved(warp: Array, moments: Array, mask: Array, damping: Array) -> tuple[Array, float]:
    """The warp after one step, and the seconds by which the query's pictures should be later."""
    jacobian = _jacobian(*mask.shape)
    stacked = jacobian.reshape(-1, 9)
    normal = stacked.T @ (moments[:, :3, :3] @ jacobian).reshape(-1, 9)
    normal += normal[2, 2] * damping + 1e-9 * np.eye(9)
    change = np.linalg.solve(normal, stacked.T @ moments[:, :3, 3].ravel())
    # Noise in the rates of change shortens the step, so lengthen it again.
    nudge = np.eye(3) + 1.3 * np.append(change[:8], 0).reshape(3, 3)
    warp = warp @ _CENTRED @ nudge @ np.linalg.inv(_CENTRED)
    return warp / warp[2, 2], change[8]


def _moments(ours: Array, theirs: Array, rates: Array, mask: Array) -> Array:
    """For each inner pixel, the 4 x 4 products of four planes, summed over the pictures.

    They are the rates of change across, down and in time, and the difference to be explained.
    """
    inner = cv2.erode(mask.astype(np.uint8), np.ones((3, 3)))[1:-1, 1:-1]
    both = ours + theirs
    height, width = mask.shape
    planes = np.stack(
        [
            (both[:, 1:-1, 2:] - both[:, 1:-1, :-2]) * ((width + 1) / 4),
            (both[:, 2:, 1:-1] - both[:, :-2, 1:-1]) * ((height + 1) / 4),
            rates[:, 1:-1, 1:-1],
            (theirs - ours)[:, 1:-1, 1:-1],
        ]
    )
    planes = np.ascontiguousarray(planes.transpose(2, 3, 0, 1, 4)).reshape(inner.size, 4, -1)
    moments = planes @ planes.transpose(0, 2, 1)
    # Where the two never agree, something covers the picture.
    misfit = cv2.blur(moments[:, 3, 3].reshape(inner.shape), (3, 3))
    energy = cv2.blur(np.einsum("nyxc,nyxc->yx", both, both)[1:-1, 1:-1], (3, 3))
    weights = inner * np.square(energy / (energy + 1.5 * misfit + 1e-9))
    return moments * weights.reshape(-1, 1, 1)


@lru_cache
def _jacobian(height: int, width: int) -> Array:
    """How each inner pixel moves across, down and in time with the eight entries and the offset."""
    down, across = np.mgrid[2:height, 2:width].reshape(2, -1)
    x, y = across / (width + 1) - 0.5, down / (height + 1) - 0.5
    zero, one = np.zeros_like(x), np.ones_like(x)
    rows = [
        [x, y, one, zero, zero, zero, -x * x, -x * y, zero],
        [zero, zero, zero, x, y, one, -x * y, -y * y, zero],
        [zero] * 8 + [one],
    ]
    return np.ascontiguousarray(np.transpose(rows, (2, 0, 1)))
