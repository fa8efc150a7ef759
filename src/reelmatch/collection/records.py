"""The frozen records of `dupes`, `clean`, `undo` and `purge`. Every path is absolute."""

from dataclasses import dataclass
from enum import StrEnum

from reelmatch.records import Match, VideoInfo


class Relation(StrEnum):
    IDENTICAL = "identical"  # the same bytes
    DUPLICATE = "duplicate"  # the same footage throughout
    CONTAINED = "contained"  # the query lies within the reference
    OVERLAP = "overlap"


class Verdict(StrEnum):
    KEEP = "keep"
    REDUNDANT = "redundant"
    REVIEW = "review"


@dataclass(frozen=True)
class Pair:
    """Two files that were compared directly. A share is the part of one that the other shows."""

    query_id: str
    ref_id: str
    relation: Relation
    matches: tuple[Match, ...]
    query_share: float
    ref_share: float


@dataclass(frozen=True)
class Member:
    """One file of a group. `keeper` is the file that it was judged against, if any.

    `aliases` are the links and second paths to it. `info` is None if it cannot be decoded.
    """

    path: str
    aliases: tuple[str, ...]
    bytes: int
    info: VideoInfo | None
    verdict: Verdict
    reason: str
    keeper: str | None = None


@dataclass(frozen=True)
class Group:
    """Files connected by shared footage, the ones to keep first."""

    id: int
    members: tuple[Member, ...]
    pairs: tuple[Pair, ...]

    @property
    def gain(self) -> int:
        """The bytes in its redundant files."""
        return sum(m.bytes for m in self.members if m.verdict is Verdict.REDUNDANT)


@dataclass(frozen=True)
class Tally:
    """How much of one set was found elsewhere: in the other set, if there are two."""

    videos: int
    videos_found: int
    seconds: float
    seconds_found: float


@dataclass(frozen=True)
class Dupes:
    """`single` videos are in no group. `offline` ones were here before, on a drive now absent."""

    groups: tuple[Group, ...]
    single: tuple[str, ...]
    offline: tuple[str, ...]
    tally: Tally
    against_tally: Tally | None

    @property
    def pairs(self) -> list[Pair]:
        return [pair for group in self.groups for pair in group.pairs]

    @property
    def gain(self) -> int:
        return sum(group.gain for group in self.groups)


@dataclass(frozen=True)
class Removal:
    """A file that may go. The digests, of whole files, say which bytes that was decided for."""

    path: str
    keeper: str
    bytes: int
    reason: str
    digest: str
    keeper_digest: str


@dataclass(frozen=True)
class Plan:
    removals: tuple[Removal, ...]
    review: tuple[Member, ...]

    @property
    def gain(self) -> int:
        return sum(removal.bytes for removal in self.removals)


@dataclass(frozen=True)
class Quarantined:
    """A file that was at `path` and is held at `place`. The ids of cleans sort by time."""

    clean: str
    path: str
    place: str
    keeper: str
    bytes: int
