"""Following a warp that changes, from one picture of the query to the next."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from reelmatch.arrays import Array
from reelmatch.features.edges import edge_fields
from reelmatch.features.landmarks import Landmarks
from reelmatch.matching import geometry
from reelmatch.matching.drift import Drift
from reelmatch.matching.footage import Footage, Overlay, Placement
from reelmatch.matching.refine import refine_picture
from reelmatch.matching.register import register

_STEP = 0.2  # seconds
_LEAST_SUPPORT = 4.5  # for one picture
_LEAST_LIKENESS = 0.3
_PROBES = 5  # pictures
_MOST_LOST = 4  # pictures in a row
_REACH = 3  # pixels of a halved thumbnail, by which a guess may be off
_NEARER = 1 - 0.015 * np.square(np.indices((2 * _REACH + 1,) * 2) - _REACH).sum(axis=0)


@dataclass(frozen=True)
class _Fit:
    time: float
    warp: Array
    likeness: float


def starting_points(query: Landmarks, reference: Landmarks) -> list[Placement]:
    """Single pictures of the query that are a crop or an inset of the reference, surest first."""
    fits = [
        fit
        for time in np.unique(query.times)
        for fit in register(query[query.times == time], reference, 1, _LEAST_SUPPORT)
        if is_nested(fit.warp)
    ]
    lags, supports = np.array([f.lag for f in fits]), np.array([f.support for f in fits])
    # Each has met the nearest keyframe, early or late, so those that agree are averaged.
    weights = supports * (np.abs(lags - lags[:, None]) < 0.9)
    offsets = weights @ lags / weights.sum(axis=1)
    sureness = weights.sum(axis=1) * supports / (1 + np.abs(offsets - lags))
    return [
        Placement(fits[n].warp, offsets[n], 1.0, fits[n].start, fits[n].start)
        for n in np.argsort(-sureness)
    ]


def is_nested(warp: Array) -> bool:
    smaller, larger = sorted(part.area for part in geometry.shared_regions(warp))
    return smaller < 0.85 < larger


def track(query: Footage, reference: Footage, seed: Placement) -> Drift | None:
    """Both ways from the seed's start and along its line, for as long as the pictures agree."""
    first = _fitted(query, reference, seed, seed.start)
    first = _fitted(query, reference, replace(seed, warp=first.warp), seed.start)
    if first.likeness < _LEAST_LIKENESS:
        return None
    fits = [first]
    for step in (-_STEP / seed.speed, _STEP / seed.speed):
        fits, lost = fits[::-1], 0
        while lost < _MOST_LOST:
            last, time = fits[-1], fits[-1].time + step * (1 + lost)
            if not query.start <= time <= query.end:
                break
            motion = last.warp - fits[max(-2, -len(fits))].warp
            guess = replace(seed, warp=last.warp + (0.7 if lost == 0 else 0) * motion)
            fit = _fitted(query, reference, guess, time)
            usual = np.median([earlier.likeness for earlier in fits[-10:]])
            if (
                fit.likeness > max(_LEAST_LIKENESS, 0.55 * usual)
                and (fit.time - last.time) * step > 0
            ):
                fits, lost = [*fits, fit], 0
            else:
                lost += 1
    if fits[-1].time - fits[0].time < 1:
        return None
    return Drift(np.array([fit.time for fit in fits]), np.array([fit.warp for fit in fits]))


def resynchronised(query: Footage, reference: Footage, drift: Drift, line: Placement) -> Placement:
    """A new seed, on the line moved to where the pictures agree best when each may move too.

    Under a moving camera, a drift makes up for a line that is early or late, and so hides that.
    """
    times = np.linspace(drift.times[0], drift.times[-1], _PROBES + 2)[1:-1]

    def probed(offset: float, warps: Iterable[Array]) -> tuple[float, float, list[_Fit]]:
        guesses = (replace(line, offset=offset, warp=warp) for warp in warps)
        fits = [*map(partial(_fitted, query, reference), guesses, times)]
        return sum(fit.likeness for fit in fits), offset, fits

    best = probed(line.offset, drift.at(times))
    for step in (_STEP, -_STEP, _STEP / 2, -_STEP / 2):
        for _ in range(6 if abs(step) == _STEP else 1):
            moved = probed(best[1] + step, (fit.warp for fit in best[2]))
            if moved[0] < 1.004 * best[0]:
                break
            best = moved
    surest = max(best[2], key=lambda fit: fit.likeness)
    return replace(line, offset=best[1], warp=surest.warp, start=surest.time)


def _fitted(query: Footage, reference: Footage, guess: Placement, time: float) -> _Fit:
    """The query's picture near this time, laid on the thumbnail that the line gives it."""
    row = reference.nearest(guess.to_reference(time))
    shown = float(guess.to_query(reference.times[row]))
    ours = query.nearest(np.array(shown if abs(shown - time) < 0.6 * _STEP / guess.speed else time))
    rows, warp = (ours.reshape(1), row.reshape(1)), guess.warp
    overlay = Overlay(query, reference, warp, coarse=True)
    if overlay.mask.sum() < 20:
        return _Fit(time, warp, 0)
    warp, likeness = refine_picture(query, reference, warp @ _shift(overlay, *rows), *rows)
    return _Fit(float(query.times[ours]), warp, likeness)


def _shift(overlay: Overlay, ours: Array, theirs: Array) -> Array:
    """By whole pixels, for when the guess is further off than refining can reach."""
    [a] = edge_fields(overlay.query_pictures(ours), overlay.mask)
    [b] = edge_fields(overlay.reference_pictures(theirs), np.ones_like(overlay.mask))
    padded = np.pad(a, [(_REACH, _REACH), (_REACH, _REACH), (0, 0)])
    agreement = cv2.matchTemplate(padded, b, cv2.TM_CCORR) * _NEARER
    down, across = np.subtract(divmod(agreement.argmax(), len(agreement)), _REACH) / np.add(
        overlay.mask.shape, 1
    )
    return np.array([[1, 0, across], [0, 1, down], [0, 0, 1]])
