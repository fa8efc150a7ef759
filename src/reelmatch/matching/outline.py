"""Where, within the pictures, a copy ends."""

import numpy as np

from reelmatch.features.edges import relief
from reelmatch.matching import geometry
from reelmatch.matching.align import best_span
from reelmatch.matching.extent import Pairing
from reelmatch.records import WHOLE, Region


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
    The mark may be that of the whole picture or, if it has borders, of what they enclose.
    """
    return min(_seamless(pairing, box) for box in {WHOLE, pairing.reference.content})


def _seamless(pairing: Pairing, box: Region) -> float:
    query, placement = pairing.query, pairing.placement
    rows = query.nearest(np.linspace(placement.start, placement.end, 8)[1:-1])
    pictures = np.array([query.pictures[row] for row in rows], np.float32)
    size = np.array(pictures.shape[:0:-1])
    outline = geometry.apply(placement.warp, geometry.corners(box)) * size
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
