"""From the segments that two videos share to how the videos are related."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from reelmatch.collection.records import Relation
from reelmatch.collection.timeline import Line, covered, gaps
from reelmatch.features.views import is_blank
from reelmatch.methods.auto.reference import Reel
from reelmatch.methods.interface import Fingerprint
from reelmatch.records import Match, VideoInfo
from reelmatch.words import edits

T = TypeVar("T", bound=Hashable)

_LONGEST_BLANK = 60.0  # seconds looked at, of each part that did not match


@dataclass(frozen=True)
class Link:
    """Two contents that share footage. The matches' ids are content keys."""

    matches: tuple[Match, ...]
    query_share: float
    ref_share: float
    query_whole: bool
    ref_whole: bool

    @property
    def query(self) -> str:
        return self.matches[0].query_id

    @property
    def reference(self) -> str:
        return self.matches[0].ref_id

    @property
    def extent(self) -> float:
        return self.query_share + self.ref_share

    @property
    def is_duplicate(self) -> bool:
        return self.query_whole and self.ref_whole

    @property
    def relation(self) -> Relation:
        if self.is_duplicate:
            return Relation.DUPLICATE
        return Relation.CONTAINED if self.query_whole else Relation.OVERLAP

    @property
    def longest(self) -> Match:
        return max(self.matches, key=lambda match: match.query_end - match.query_start)

    @property
    def edits(self) -> list[str]:
        """How the query differs, going by the longest segment."""
        return edits(self.longest)

    @property
    def line(self) -> Line:
        return Line.through(self.matches)

    def turned(self) -> "Link":
        """The same link, seen from the reference."""
        matches = sorted(map(Match.turned, self.matches), key=lambda match: match.query_start)
        return Link(
            tuple(matches), self.ref_share, self.query_share, self.ref_whole, self.query_whole
        )


def link_between(
    matches: Sequence[Match], query: VideoInfo, reference: VideoInfo, blank: float = 0.0
) -> Link:
    """`blank` seconds of the reference show nothing, so no copy of them could have matched."""
    ours = covered([(m.query_start, m.query_end) for m in matches], query.seconds)
    theirs = covered([(m.ref_start, m.ref_end) for m in matches], reference.seconds)
    # The query's own blank parts are unknown. They count only where they pair up with these.
    paired = blank if abs(query.seconds - ours - blank) < _slack(query.seconds) else 0.0
    shares = _share(ours, query.seconds), _share(theirs, reference.seconds)
    query_whole = query.seconds - ours - paired <= _slack(query.seconds)
    ref_whole = reference.seconds - theirs - blank <= _slack(reference.seconds)
    if abs(query.seconds - reference.seconds) < 0.3 and abs(ours - theirs) < 0.3:
        query_whole = ref_whole = query_whole or ref_whole  # neither has room to contain the other
    return Link(tuple(matches), *shares, query_whole, ref_whole)


def blank_seconds(reference: Fingerprint, matches: Sequence[Match]) -> float:
    """How much of the reference outside the matches is blank."""
    reel, total = Reel(reference), 0.0
    for start, end in gaps([(m.ref_start, m.ref_end) for m in matches], reference.info.seconds):
        if end - start < _LONGEST_BLANK:
            footage = reel.footage(start, end)
            rows = footage.nearest(np.arange(start, end, 0.2))
            total += (end - start) * float(np.mean([is_blank(footage.pictures[i]) for i in rows]))
    return round(total, 3)


def components(edges: Iterable[Iterable[T]]) -> dict[T, T]:
    """For each node, the one that stands for all that are connected to it."""
    parents: dict[T, T] = {}

    def root(node: T) -> T:
        while parents.setdefault(node, node) != node:
            parents[node] = node = parents[parents[node]]
        return node

    for first, *others in edges:
        for other in others:
            parents[root(other)] = root(first)
    return {node: root(node) for node in parents}


def _slack(seconds: float) -> float:
    """What may be left over of a video that counts as wholly shared."""
    return min(max(1.4, 0.005 * seconds), 0.22 * seconds + 0.05)


def _share(part: float, seconds: float) -> float:
    return round(part / seconds, 3) if seconds else 1.0
