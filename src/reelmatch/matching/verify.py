"""The score of a pairing: how sure it is that this is the same footage, not just the same scene.

Both rules add up log-odds. The weights for moving footage began as a logistic regression of edited
copies against other moments of the same videos, and were then adjusted on the pairs that it got
wrong. The score depends on nothing but the pair.
"""

import math
from dataclasses import dataclass

import numpy as np

from reelmatch.matching import geometry
from reelmatch.matching.evidence import Motion, Pictures, measure, seamless_share
from reelmatch.matching.extent import Pairing

THRESHOLD = 0.5
BRIEF_SECONDS = 1.8  # a video shorter than this is too short to judge by its motion

_ROUND_SPEEDS = 0.5, 0.75, 0.8, 0.9, 1.1, 1.2, 1.25, 1.5, 1.75, 2.0  # what people choose
_QUIET_SIDE, _NOISY_SIDE = 4.5, 7.5  # grey levels of change that noise and coding explain


@dataclass(frozen=True)
class Verdict:
    score: float  # from 0 to 1, with even odds at `THRESHOLD`
    is_doubtful: bool  # whether a better line or warp might change the answer


def verify(pairing: Pairing) -> Verdict:
    pictures, motion = measure(pairing)
    odds = _odds_of_still(pairing, pictures, motion)
    if motion:
        odds = max(odds, _odds_of_moving(pairing, pictures, motion))
    odds -= 6 * _shortfall(pictures.detail, 100) + 12 * _shortfall(pictures.likeness, 0.22)
    score = 1 / (1 + math.exp(min(-odds / 2.5, 50)))
    return Verdict(score, score < 0.8 and (score > 0.12 or pictures.likeness > 0.5))


def _odds_of_moving(pairing: Pairing, pictures: Pictures, motion: Motion) -> float:
    placement = pairing.placement
    agreement = _z(motion.change) + 3 * _z(motion.followed) + 2.8 * _z(motion.residue)
    agreement += 5.5 * min(0.5, max(0, _z(motion.followed) - _z(motion.rival)))
    agreement -= 4 * _shortfall(motion.followed, 0.35)
    seconds = min(
        (placement.end - placement.start) * placement.speed**0.5, 0.6 * len(pairing.ours), 14
    )
    is_round = any(abs(placement.speed / speed - 1) < 0.012 for speed in _ROUND_SPEEDS)
    # Two takes from one camera are seldom framed as an inset, but an edited copy often is.
    is_inset = geometry.shared_regions(placement.warp)[0].area < 0.8
    if not is_inset:  # in a clean copy, motion well above the noise agrees as the pictures do
        is_large = float(np.interp(min(motion.largest), [20, 35], [0, 1]))
        agreement -= 5 * is_large * max(0, pictures.likeness - 0.1 - motion.followed)
    return (
        agreement
        - 1.5 * _z(pictures.likeness)  # the cleaner the copy, the less excuse for other motion
        + 1.5 * _shortfall(pictures.likeness, 0.7)
        + float(np.interp(max(motion.largest), [8, 18], [1.2, 0]))  # faint motion is half noise
        + 3.3 * math.log(seconds / 4)
        - (1.0 if is_round else 2.2) * _is_retimed(pairing)  # a free speed fits more by chance
        + float(np.interp(seamless_share(pairing), [0.4, 0.8], [0.8 * is_inset, -4]))
        - 4 * _loose_ends(pairing) * min(1, 4 / seconds)
        - 5.5
    )


def _odds_of_still(pairing: Pairing, pictures: Pictures, motion: Motion | None) -> float:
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
    odds = 10 * (pictures.likeness - needed) - 8 * _shortfall(pictures.detail, 250)
    return odds - 8 * _loose_ends(pairing) - 3 * _is_retimed(pairing)


def _is_retimed(pairing: Pairing) -> bool:
    return abs(pairing.placement.speed - 1) > 0.02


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
