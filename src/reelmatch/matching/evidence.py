"""Measuring how well two paired series of pictures agree, and in what."""

from dataclasses import dataclass

import numpy as np

from reelmatch.arrays import Array
from reelmatch.features.edges import blur, edge_fields, flat, relief
from reelmatch.matching import geometry
from reelmatch.matching.align import best_span
from reelmatch.matching.extent import Pairing
from reelmatch.records import Region


@dataclass(frozen=True)
class Pictures:
    likeness: float  # correlation of the edge fields
    detail: float  # how many of the reference's pixels carry an edge


@dataclass(frozen=True)
class Motion:
    """Correlations, but for `largest`. A fixed camera's other moments agree in none of them."""

    change: float  # of the grey levels over two thumbnails
    followed: float  # the same where the reference moves and nothing covers it, large moves tamed
    rival: float  # the best that `followed` reaches at another offset in time
    residue: float  # of the edge fields, less each side's mean field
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
    a, b = (relief(side, pairing.mask) for side in (pairing.ours, pairing.theirs))
    a *= np.linalg.norm(b) / (np.linalg.norm(a) + 1e-6)
    a, b = _without_shake(a, b)
    a, b = a[2:] - a[:-2], b[2:] - b[:-2]
    power_a, power_b = blur(a * a, 1.2), blur(b * b, 1.2)
    weight = visible * np.sqrt(power_b / (power_b + 4))
    x, y = flat(a * weight / np.sqrt(power_a + 64)), flat(b * weight / np.sqrt(power_b + 64))
    largest = (float(np.sqrt(blur(power, 1.5).max())) for power in (power_a * visible, power_b))
    return pictures, Motion(
        change=_correlation(a, b),
        followed=_correlation(x, y),
        rival=_best_rival(x, y),
        residue=_correlation(*_without_shake(ours, theirs)),
        largest=(next(largest), next(largest)),
    )


def agreeing_region(pairing: Pairing) -> Region:
    """The reference's picture, less any sides that the query hides, as bars over a crop do."""
    every = slice(None, None, 1 + len(pairing.ours) // 12)
    a, b = (relief(side[every], pairing.mask) for side in (pairing.ours, pairing.theirs))
    shared, wanted = (a * b).sum(axis=0), (b * b).sum(axis=0)
    gains = shared / max(shared.sum(), 1e-6) - 0.25 * wanted / max(wanted.sum(), 1e-6)
    sides = []
    for profile in (gains.sum(axis=0), gains.sum(axis=1)):
        whole = np.pad(np.zeros(len(profile) - 1), 1, constant_values=0.01)  # unless clearly hidden
        sides.append(np.divide(best_span(profile, whole), len(profile)).tolist())
    (left, right), (top, bottom) = sides
    return Region(left, top, right, bottom)


def seamless_share(pairing: Pairing) -> float:
    """How much of the reference's outline runs through the query's picture without leaving a mark.

    An inset has edges or plainer surroundings. Where a camera has panned on, the scene continues.
    """
    query, placement = pairing.query, pairing.placement
    rows = query.nearest(np.linspace(placement.start, placement.end, 8)[1:-1])
    pictures = np.array([query.pictures[row] for row in rows], np.float32)
    size = np.array(pictures.shape[:0:-1])
    outline = geometry.apply(placement.warp, geometry.corners()) * size
    unmarked, lengths = [], []
    for start, end in zip(outline, np.roll(outline, -1, axis=0), strict=True):
        points = np.linspace(start, end, 32)
        points = points[((points > 4) & (points < size - 4)).all(axis=1)]
        if len(points) >= 4:
            across = (end - start)[::-1] * [-1, 1] / np.linalg.norm(end - start)
            across *= np.sign(across @ (outline.mean(axis=0) - start))  # pointing inwards
            samples = (points[:, None] + across * np.arange(-9, 10)[:, None]).clip(0, size - 1)
            values = pictures[:, samples[..., 1].astype(int), samples[..., 0].astype(int)]
            steps = np.sqrt(np.abs(values[..., 2:] - values[..., :-2])).mean(axis=(0, 1))
            prominence = steps[6:11].max() / (np.median(steps) + 0.2)
            texture = steps[:5].mean() / (max(steps[-5:].mean(), 0.8))  # outside against inside
            unmarked.append(
                np.interp(prominence, [1.25, 1.6], [1, 0]) * np.interp(texture, [0.6, 0.8], [0, 1])
            )
            lengths.append(len(points))
    return float(np.average(unmarked, weights=lengths)) if lengths else 0.0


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


def _best_rival(x: Array, y: Array) -> float:
    """Some encoders make a picture pulse at every keyframe, which agrees at every such offset."""
    x, y = x[:100], y[:100]
    products, count = x @ y.T, len(x)
    power_x, power_y = np.square(x).sum(axis=1), np.square(y).sum(axis=1)
    best = 0.0
    for shift in range(3, count // 2 + 1):
        later = np.trace(products, shift) / np.sqrt(
            power_x[:-shift].sum() * power_y[shift:].sum() + 1e-9
        )
        earlier = np.trace(products, -shift) / np.sqrt(
            power_x[shift:].sum() * power_y[:-shift].sum() + 1e-9
        )
        best = max(best, float(later), float(earlier))
    return best


def _correlation(a: Array, b: Array) -> float:
    return float(np.vdot(a, b) / np.sqrt(np.vdot(a, a) * np.vdot(b, b) + 1e-9))
