"""The score of a pairing: how sure it is that this is the same footage, not just the same scene.

One rule is for footage that moves and one for footage that does not. Both add up log-odds. The
score depends on nothing but the pair.
"""

import math
from dataclasses import dataclass

import numpy as np

from reelmatch.matching.evidence import Motion, Pictures, measure
from reelmatch.matching.extent import Pairing
from reelmatch.matching.outline import seamless_share

THRESHOLD = 0.5
BRIEF_SECONDS = 1.8  # a video shorter than this is too short to judge by its motion

# A logistic regression of edited copies against other moments of the same videos, which
# benchmarks/weights.py fits.
WEIGHTS = {
    "prior": -6.06,
    "seconds": 4.32,
    "area": 0.89,
    "rich": 0.48,
    "slow": 3.54,
    "exact": 15.94,
    "missing": -2.91,
    "unexcused": -12.08,
    "imposed": -17.61,
    "retimed": -3.94,
    "seamless": -7.7,
    "loose_ends": -6.18,
}

_QUIET_SIDE, _NOISY_SIDE = 4.5, 7.5  # grey levels of change that noise and coding explain


@dataclass(frozen=True)
class Verdict:
    score: float  # from 0 to 1, with even odds at `THRESHOLD`
    is_doubtful: bool  # whether a better line or warp might change the answer


def verify(pairing: Pairing) -> Verdict:
    pictures, motion = measure(pairing)
    odds = odds_of_still(pairing, pictures, motion)
    if motion:
        terms = terms_of_moving(pairing, pictures, motion)
        odds = max(odds, sum(weight * terms[name] for name, weight in WEIGHTS.items()))
    odds -= 8 * _shortfall(pictures.detail, 100) + 14 * _shortfall(pictures.likeness, 0.22)
    score = 1 / (1 + math.exp(min(-odds / 3.5, 50)))
    return Verdict(score, score < 0.8 and (score > 0.12 or pictures.likeness > 0.5))


def terms_of_moving(pairing: Pairing, pictures: Pictures, motion: Motion) -> dict[str, float]:
    placement = pairing.placement
    seconds = min(
        (placement.end - placement.start) * placement.speed**0.5, 0.6 * len(pairing.ours), 14
    )
    above_noise = float(np.interp(max(motion.largest), [8, 18], [0, 1]))
    return {
        "prior": 1,
        "seconds": math.log(seconds) * min(1, motion.ways / 1.5),  # length alone proves nothing
        "area": math.log(pairing.mask.mean()),
        "rich": max(0, motion.ways - 4.5),  # more than a pan or a wheel usually gives
        "slow": _z(motion.slow),
        "exact": max(0, min(motion.edges, motion.slow) - 0.7),
        # Flames or spray differ from one frame to the next, and a copy may hold the other frame.
        "missing": math.log1p(motion.missing) * motion.smoothness,
        # The cleaner the copy, the less excuse it has for moving otherwise.
        "unexcused": pictures.likeness**4 * (1 - motion.edges) * above_noise * motion.smoothness,
        "imposed": _z(motion.imposed),
        # A free speed fits more by chance, but not in many ways at once.
        "retimed": _is_retimed(pairing) * _shortfall(motion.ways, 12),
        "seamless": float(np.interp(seamless_share(pairing), [0.4, 0.8], [0, 1])),
        "loose_ends": _loose_ends(pairing) * min(1, 4 / seconds),
    }


def odds_of_still(pairing: Pairing, pictures: Pictures, motion: Motion | None) -> float:
    """Where nothing moves, or there is no time to, the picture decides. It must be a whole shot."""
    query, reference, placement = pairing.query, pairing.reference, pairing.placement
    seconds, shorter = placement.end - placement.start, min(query.end, reference.end)
    if len(query.times) == 1:  # it may fall between two thumbnails, and only asks for its source
        needed = 0.5
    elif not motion:  # a moment of a reference resembles too much, unless the query is as brief
        needed = 0.78 if query.end < BRIEF_SECONDS or seconds > 1.5 else math.inf
    elif 0.7 * shorter < seconds and shorter < BRIEF_SECONDS:
        # A longer video offers many moments to resemble, so there more of the motion must agree.
        amounts = [9, 25] if max(query.end, reference.end) < BRIEF_SECONDS else [4, 9]
        to_follow = float(np.interp(max(motion.largest), amounts, [-0.2, 0.8]))
        needed = 0.72 + 2 * max(0.0, to_follow - max(motion.change, motion.followed))
    else:
        is_explained = min(motion.largest) < _QUIET_SIDE or motion.followed > 0.35
        is_quiet = is_explained and max(motion.largest) < _NOISY_SIDE
        needed = 0.75 if is_quiet else math.inf
    odds = 14 * (pictures.likeness - needed) - 11 * _shortfall(pictures.detail, 250)
    return odds - 11 * _loose_ends(pairing) - 4 * _is_retimed(pairing)


def _is_retimed(pairing: Pairing) -> bool:
    return bool(abs(pairing.placement.speed - 1) > 0.02)


def _loose_ends(pairing: Pairing) -> float:
    """From 0 to 2. A copy runs from cut to cut in the query, or else takes all of the reference."""
    placement, reference = pairing.placement, pairing.reference
    first, last = placement.to_reference(np.array([placement.start, placement.end])).tolist()
    in_reference = (first > reference.start + 0.25) + (last < reference.end - 0.25)
    return min(in_reference, sum(_shortfall(cut, 0.5) for cut in pairing.query_cuts))


def _z(correlation: float) -> float:
    """Fisher's transform, on which a step towards 1 counts for more the nearer it is."""
    return math.atanh(min(0.97, max(-0.5, correlation)))


def _shortfall(value: float, enough: float) -> float:
    return max(0.0, 1 - value / enough)
