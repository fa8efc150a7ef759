"""Which stored videos are worth comparing, judged from their stored landmarks alone."""

from dataclasses import dataclass
from functools import lru_cache

from reelmatch import activity
from reelmatch.features.landmarks import with_mirrors
from reelmatch.matching import geometry
from reelmatch.matching.register import register
from reelmatch.methods.auto.describe import CHAPTER_SECONDS
from reelmatch.methods.auto.pair import chapter_span
from reelmatch.methods.auto.propose import LEAST_VOTES, by_landmarks
from reelmatch.methods.auto.reference import Reel
from reelmatch.methods.interface import References

_MOST_CANDIDATES, _PATIENCE = 32, 4  # for each chapter: in all, and false ones in a row
_LEAST_SUPPORT = 10.0


@dataclass(frozen=True)
class Lead:
    """Another video, whose landmarks agree with those from `start` to `end` of this one."""

    video: int
    support: float
    start: float
    end: float


def leads(video: int, references: References) -> list[Lead]:
    """The other videos that may share footage with this one, strongest first."""
    reel_of = lru_cache(16)(lambda number: Reel(references.fingerprint(number)))
    reel, found = reel_of(video), dict[int, Lead]()
    for start in range(0, int(reel.info.seconds) + 1, CHAPTER_SECONDS):
        landmarks, misses = with_mirrors(reel.landmarks(start, start + CHAPTER_SECONDS)), 0
        for candidate in by_landmarks(landmarks, references, but=video)[:_MOST_CANDIDATES]:
            activity.alive()
            if misses == _PATIENCE or candidate.votes < LEAST_VOTES:
                break
            other, misses = reel_of(candidate.video), misses + 1
            theirs = other.landmarks(*chapter_span(candidate.chapter))
            for fit in register(landmarks, theirs, 1, _LEAST_SUPPORT):
                if geometry.is_plausible(fit.warp, other.aspect, reel.aspect):
                    lead, misses = Lead(candidate.video, fit.support, fit.start, fit.end), 0
                    found[lead.video] = _merged(found.get(lead.video), lead)
    return sorted(found.values(), key=lambda lead: -lead.support)


def _merged(a: Lead | None, b: Lead) -> Lead:
    return (
        Lead(b.video, a.support + b.support, min(a.start, b.start), max(a.end, b.end)) if a else b
    )
