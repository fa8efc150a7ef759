"""The groups of one scan as verdicts have left them, to sort and filter."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from reelmatch.collection.records import Group, Member, Relation, Verdict


class Order(StrEnum):
    GAIN = "gain"
    FILES = "files"
    BYTES = "bytes"
    LENGTH = "length"
    NAME = "name"


class Status(StrEnum):
    REDUNDANT = "redundant"  # some file can go
    REVIEW = "review"  # none can go unless a person decides so
    SETTLED = "settled"


@dataclass(frozen=True)
class Summary:
    """One group in a list. `cover` is the file that stands for it."""

    id: int
    cover: Member
    files: int
    bytes: int
    gain: int
    relations: tuple[Relation, ...]
    status: Status


@dataclass(frozen=True)
class Case:
    """A group as it stands now. `held` gives the place of each file that is in quarantine."""

    group: Group
    summary: Summary
    kept: str | None = None
    dismissed: tuple[tuple[str, str], ...] = ()
    held: dict[str, str] = field(default_factory=dict)
    changed: bool = False  # by a verdict, since the scan


@dataclass(frozen=True)
class Scan:
    paths: tuple[str, ...]
    thorough: bool
    videos: int
    groups: int


_KEYS: dict[Order, Callable[[Summary], Any]] = {
    Order.GAIN: lambda summary: (-summary.gain, summary.status is Status.SETTLED),
    Order.FILES: lambda summary: -summary.files,
    Order.BYTES: lambda summary: -summary.bytes,
    Order.LENGTH: lambda summary: -summary.cover.info.seconds if summary.cover.info else 0,
    Order.NAME: lambda summary: Path(summary.cover.path).name.casefold(),
}


class Board:
    """Each scan has its own, so that a verdict under way cannot land on another scan's group."""

    def __init__(self, scan: Scan | None = None, groups: Sequence[Group] = ()) -> None:
        self.scan, self.thorough = scan, bool(scan and scan.thorough)
        self.cases = {group.id: Case(group, _summary(group, ())) for group in groups}
        self.homes = {member.path: group.id for group in groups for member in group.members}

    def select(
        self,
        order: Order = Order.GAIN,
        relation: Relation | None = None,
        status: Status | None = None,
        text: str = "",
    ) -> list[Case]:
        text = text.strip().casefold()
        chosen = [
            case
            for case in list(self.cases.values())
            if (not relation or relation in case.summary.relations)
            and (not status or status is case.summary.status)
            and (not text or any(text in member.path.casefold() for member in case.group.members))
        ]
        return sorted(chosen, key=lambda case: _KEYS[order](case.summary))

    def update(self, case: Case, members: Sequence[Member]) -> None:
        group = replace(case.group, members=tuple(members))
        summary = _summary(group, case.held)
        self.cases[group.id] = replace(case, group=group, summary=summary, changed=True)


def _summary(group: Group, held: Collection[str]) -> Summary:
    members = [member for member in group.members if member.path not in held] or group.members
    open_ones = [member for member in members if member.keeper not in held]
    verdicts = {member.verdict for member in open_ones}
    pending = (Status(verdict) for verdict in ("redundant", "review") if verdict in verdicts)
    found = {pair.relation for pair in group.pairs}
    return Summary(
        group.id,
        next((member for member in members if member.verdict is Verdict.KEEP), members[0]),
        len(group.members),
        sum(member.bytes for member in members),
        sum(member.bytes for member in open_ones if member.verdict is Verdict.REDUNDANT),
        tuple(relation for relation in Relation if relation in found),
        next(pending, Status.SETTLED),
    )
