"""A scored placement, and how a rough one becomes that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reelmatch.arrays import Array
from reelmatch.matching.evidence import agreeing_region
from reelmatch.matching.extent import fit_extent
from reelmatch.matching.footage import Footage, Placement
from reelmatch.matching.verify import verify
from reelmatch.methods.auto.reference import Reel
from reelmatch.records import Region

SHORTEST = 1.5  # seconds of a copy, unless it is nearly all of one video


@dataclass(frozen=True)
class Copy:
    placement: Placement
    score: float
    shown: Region  # the part of the reference's picture that is not hidden
    is_doubtful: bool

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


def unclaimed(query: Footage, copies: Sequence[Copy] = ()) -> Array:
    """Which of the query's pictures lie in none of the copies."""
    rows = np.ones(len(query.times), bool)
    for copy in copies:
        rows &= ~copy.placement.covers(query.times)
    return rows


def shortest_copy(query: Footage, reel: Reel) -> float:
    return min(SHORTEST, 0.7 * query.end, 0.7 * reel.info.seconds)
