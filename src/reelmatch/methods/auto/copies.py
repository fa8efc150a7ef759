"""A scored placement, and how a rough one becomes that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reelmatch.arrays import Array
from reelmatch.matching.extent import fit_extent
from reelmatch.matching.footage import Footage, Placement
from reelmatch.matching.outline import agreeing_region
from reelmatch.matching.verify import verify
from reelmatch.methods.auto.reference import Reel
from reelmatch.records import Region

SURE = 0.85  # a copy with this score leaves nothing to explain
SHORTEST = 1.5  # seconds of a copy, unless it is nearly all of one video


@dataclass(frozen=True)
class Copy:
    placement: Placement
    score: float
    shown: Region  # the part of the reference's picture that is not hidden
    is_doubtful: bool
    repeat: float = 0.0  # seconds after which the reference shows the same again, if it does

    @property
    def weight(self) -> float:
        """Decides between copies that claim the same part of the query."""
        return self.score**2 * (self.placement.end - self.placement.start)


def confirm(rough: Placement, query: Footage, reel: Reel, open_rows: Array) -> Copy | None:
    """Follow a placement as far as it holds, in any chapter, and score it."""
    first, last = rough.to_reference(np.array([query.start, query.end]))
    reference = reel.footage(first - 2, last + 2)
    content = reel.content(*rough.to_reference(np.array([rough.start - 3, rough.end + 3])))
    pairing = fit_extent(query, replace(reference, content=content), rough, open_rows)
    if not pairing or pairing.placement.end - pairing.placement.start < shortest_copy(query, reel):
        return None
    verdict = verify(pairing)
    return Copy(pairing.placement, verdict.score, agreeing_region(pairing), verdict.is_doubtful)


def better_of(a: Copy, b: Copy) -> Copy:
    """If they are as good as each other, nothing can tell which was copied, so both are kept."""
    best, other = (a, b) if a.weight >= b.weight else (b, a)
    start, end = best.placement.start, best.placement.end
    ends = np.array([start, end])
    early, late = other.placement.to_reference(ends) - best.placement.to_reference(ends)
    is_whole = other.placement.start < start + 0.3 and other.placement.end > end - 0.3
    is_equal = other.score >= max(SURE, best.score - 0.04)
    if is_whole and is_equal and abs(late - early) < 0.3 and abs(early) > end - start:
        return replace(best, repeat=float(early + late) / 2)
    return best


def unclaimed(query: Footage, copies: Sequence[Copy] = ()) -> Array:
    """Which of the query's pictures lie in none of the copies."""
    rows = np.ones(len(query.times), bool)
    for copy in copies:
        rows &= ~copy.placement.covers(query.times)
    return rows


def shortest_copy(query: Footage, reel: Reel) -> float:
    return min(SHORTEST, 0.7 * query.end, 0.7 * reel.info.seconds)
