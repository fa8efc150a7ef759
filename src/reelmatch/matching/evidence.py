"""Measuring how well two paired series of pictures agree, and in what."""

from dataclasses import dataclass

import cv2
import numpy as np

from reelmatch.arrays import Array
from reelmatch.features.edges import blur, edge_fields, flat, relief
from reelmatch.matching import geometry
from reelmatch.matching.extent import Pairing

_MOST_PICTURES, _MOST_MODES = 100, 40


@dataclass(frozen=True)
class Pictures:
    likeness: float  # correlation of the edge fields
    detail: float  # how many of the reference's pixels carry an edge


@dataclass(frozen=True)
class Motion:
    """What is left of the pictures without their mean, where nothing covers them.

    A fixed camera's other moments agree in none of it. Where a camera or a wheel moves the same
    way again they agree in some, so it counts in how many independent ways the two do.
    """

    change: float  # correlation of the change in grey levels over two thumbnails
    followed: float  # the same where the reference moves, with large moves tamed
    edges: float  # correlation of the edge fields
    ways: float  # `_agreeing_ways` of those two, added
    slow: float  # correlation of the grey levels, each averaged over a second
    smoothness: float  # how far each of the reference's edge fields foretells the next, from 0 to 1
    missing: float  # grey levels: the largest change of the reference that the query lacks
    imposed: float  # how well steadying the query would imitate the reference's change by itself
    largest: tuple[float, float]  # local change in grey levels, in the query and in the reference


def measure(pairing: Pairing) -> tuple[Pictures, Motion | None]:
    """There is no motion to speak of in fewer than four pictures."""
    ours, theirs = (edge_fields(side, pairing.mask) for side in (pairing.ours, pairing.theirs))
    energy = np.einsum("nyxc,nyxc->nyx", theirs, theirs)
    detail = np.square(energy.sum(axis=(1, 2))).sum() / (np.square(energy).sum() + 1e-12)
    pictures = Pictures(_correlation(ours, theirs), float(detail))
    if len(ours) < 4:
        return pictures, None
    shared = blur(np.einsum("nyxc,nyxc->yx", ours, theirs), 1.5)
    present = blur(np.einsum("nyxc,nyxc->yx", ours, ours) + energy.sum(axis=0), 1.5) / 2
    visible = np.square((shared / (present + 1e-9) / max(pictures.likeness, 0.2)).clip(0, 1))
    ours, theirs = (flat(side * visible[..., None]) for side in _without_shake(ours, theirs))
    return pictures, _motion(pairing, visible, (ours, theirs))


def _motion(pairing: Pairing, visible: Array, fields: tuple[Array, Array]) -> Motion:
    ours, theirs = (relief(side, pairing.mask) for side in (pairing.ours, pairing.theirs))
    ours *= np.linalg.norm(theirs) / (np.linalg.norm(ours) + 1e-6)
    ours, theirs = _without_shake(ours, theirs)
    a, b = ours[2:] - ours[:-2], theirs[2:] - theirs[:-2]
    power_a, power_b, product = blur(a * a, 1.2), blur(b * b, 1.2), blur(a * b, 1.2)
    weight = visible * np.sqrt(power_b / (power_b + 4))
    x, y = flat(_tamed(a, power_a) * weight), flat(_tamed(b, power_b) * weight)
    due = float(np.clip(product.sum() / (power_b.sum() + 1e-6), 0.3, 1)) * power_b
    our_largest, their_largest, missing = (
        float(np.sqrt(max(0, blur(power, 1.5).max())))
        for power in (power_a * visible, power_b, (due / 2 - product) * visible)
    )
    activity = blur(np.square(theirs).mean(axis=0), 1.2)
    moving = visible * np.sqrt(activity / (activity + 2 * activity[pairing.mask].mean() + 0.5))
    ours, theirs = flat(ours * moving), flat(theirs * moving)
    return Motion(
        change=_correlation(a, b),
        followed=_correlation(x, y),
        edges=_correlation(*fields),
        ways=_agreeing_ways(x, y) + _agreeing_ways(*fields),
        slow=_correlation(*(cv2.blur(side, (1, 5)) for side in (ours, theirs))),
        smoothness=max(0, _correlation(fields[1][1:], fields[1][:-1])),
        missing=missing,
        imposed=_imposed(pairing, weight),
        largest=(our_largest, their_largest),
    )


def _tamed(change: Array, power: Array) -> Array:
    return change / np.sqrt(power + 64)


def _agreeing_ways(ours: Array, theirs: Array) -> float:
    """The correlations along each of their principal modes in time, summed.

    Each mode counts alike. A pan, a fade or an encoder's pulse is one mode, however strong, where
    a true copy agrees in the faint ones too.
    """
    every = slice(None, None, 1 + (len(ours) - 1) // _MOST_PICTURES)
    ours, theirs = ours[every], theirs[every]
    modes, count = np.linalg.eigh(theirs @ theirs.T)[1], min(len(theirs), _MOST_MODES)
    strongest = np.ascontiguousarray(modes.T[::-1][: min(count, len(theirs) - 1)])
    pairs = zip(strongest @ ours, strongest @ theirs, strict=True)
    ways = np.arctanh(np.clip([_correlation(*pair) for pair in pairs], -0.9, 0.9))
    return max(0, float(ways.sum() / np.sqrt(count)))


def _imposed(pairing: Pairing, weight: Array) -> float:
    """Tracking another moment of a moving camera lends the query the reference's own movement."""
    if pairing.query.steadying is None:
        return 0
    warps = pairing.query.steadying[pairing.rows] @ pairing.placement.warp
    pictures, size = list(pairing.ours[:-2]), (pairing.ours.shape[2], pairing.ours.shape[1])
    steps = zip(pictures, np.linalg.inv(warps[:-2]) @ warps[2:], strict=True)
    moved = np.concatenate([geometry.warp_pictures([p], step, size) for p, step in steps])
    unmoved = geometry.warp_pictures(pictures, np.eye(3), size)
    changes = (
        relief(after, pairing.mask) - relief(before, pairing.mask)
        for before, after in ((unmoved, moved), (pairing.theirs[:-2], pairing.theirs[2:]))
    )
    return max(0, _correlation(*(_tamed(c, blur(c * c, 1.2)) * weight for c in changes)))


def _without_shake(ours: Array, theirs: Array) -> tuple[Array, Array]:
    """Each side less its mean picture and, if only the query shakes, less all shifts of that mean.

    A camera held before a screen would otherwise drown the little that moves in a quiet scene.
    """
    mean = ours.mean(axis=0)
    ours, theirs = ours - mean, theirs - theirs.mean(axis=0)
    slopes = flat(np.array(np.gradient(mean, axis=(0, 1))))
    shifts = np.linalg.qr(slopes.T)[0]
    amounts = flat(ours) @ shifts, flat(theirs) @ shifts
    if np.square(amounts[0]).sum() < 3 * np.square(amounts[1]).sum():
        return ours, theirs
    a, b = ((amount @ shifts.T).reshape(ours.shape) for amount in amounts)
    return ours - a, theirs - b


def _correlation(a: Array, b: Array) -> float:
    return float(np.vdot(a, b) / np.sqrt(np.vdot(a, a) * np.vdot(b, b) + 1e-9))
