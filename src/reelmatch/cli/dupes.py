"""reelmatch dupes"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Annotated

import typer

import reelmatch
from reelmatch.cli import sets
from reelmatch.cli.console import reporting
from reelmatch.cli.options import Format, FormatOption, LibraryOption, RayOption
from reelmatch.cli.output import Row, aligned, emit, shown
from reelmatch.cli.report import Report, ReportOption
from reelmatch.collection.records import Dupes, Group, Member, Pair, Relation, Tally
from reelmatch.records import MATCH_COLUMNS
from reelmatch.words import counted, file_size, timecode

_FOUND = 3  # the exit status for --fail-on-match
_MOST_PAIRS = 12  # shown for one group in the table


def dupes(
    paths: sets.SetArgument = None,
    listed: sets.ListOption = None,
    against: sets.AgainstOption = None,
    against_listed: sets.AgainstListOption = None,
    thorough: sets.ThoroughOption = False,
    keep: sets.KeepOption = None,
    fail_on_match: Annotated[
        bool, typer.Option("--fail-on-match", help=f"Exit with {_FOUND} if any pair is found.")
    ] = False,
    page: ReportOption = None,
    ray: RayOption = None,
    library: LibraryOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Find the videos that repeat or contain each other."""
    ours, theirs = sets.two_sets(paths, listed, against, against_listed)
    with reporting() as reporter, reelmatch.Library(library) as opened:
        report = Report(page, reporter)
        found = opened.dupes(
            ours,
            against=theirs,
            thorough=thorough,
            keep=keep or (),
            ray=ray,
            listener=report.listener,
        )
        report.write(
            [match for pair in found.pairs for match in pair.matches],
            {"command": "dupes", "thorough": thorough, "against a second set": bool(theirs)},
            relations={(pair.query_id, pair.ref_id): pair.relation for pair in found.pairs},
        )
        reporter.clear()
        rows = [row for group in found.groups for row in _rows(group)]
        table = (line for group in found.groups for line in _table(group))
        emit(form, [*MATCH_COLUMNS, "relation"], rows, table, _summary(found))
        if fail_on_match and found.groups:
            raise typer.Exit(_FOUND)


def _rows(group: Group) -> Iterator[Row]:
    members = {member.path: member for member in group.members}
    for pair in group.pairs:
        about: dict[str, object] = {"relation": pair.relation.value, "group": group.id}
        about |= {"query_share": pair.query_share, "ref_share": pair.ref_share}
        for side, member in ("query", members[pair.query_id]), ("ref", members[pair.ref_id]):
            about |= {f"{side}_verdict": member.verdict.value, f"{side}_reason": member.reason}
        yield from (asdict(match) | about for match in pair.matches)


def _table(group: Group) -> Iterator[str]:
    gain = f", {file_size(group.gain)} to gain" if group.gain else ""
    yield f"Group {group.id}: {counted(len(group.members), 'file')}{gain}"
    numbers = {member.path: f"#{number}" for number, member in enumerate(group.members, 1)}
    cells = [_cells(member, numbers) for member in group.members]
    for member, line in zip(group.members, aligned(cells), strict=True):
        yield f"  {line}"
        yield from (f"      also at {shown(alias)}" for alias in member.aliases)
    # That two copies of a kept file are copies of each other goes without saying.
    keepers = {member.path: member.keeper for member in group.members}
    pairs = [
        pair
        for pair in group.pairs
        if pair.relation not in (Relation.IDENTICAL, Relation.DUPLICATE)
        or not keepers[pair.query_id]
        or keepers[pair.query_id] != keepers[pair.ref_id]
    ]
    for pair in pairs[:_MOST_PAIRS]:
        yield f"    {_sentence(pair, numbers)}"
    if len(pairs) > _MOST_PAIRS:
        yield f"    and {len(pairs) - _MOST_PAIRS:,} more pairs, which --format csv lists"
    yield ""


def _cells(member: Member, numbers: dict[str, str]) -> Sequence[str]:
    info = member.info
    facts = [timecode(info.seconds), f"{info.width}x{info.height}"] if info else ["", "unreadable"]
    versus = f" (against {numbers[member.keeper]})" if member.keeper in numbers else ""
    size, path = file_size(member.bytes), shown(member.path)
    return [numbers[member.path], member.verdict, *facts, size, path, f"{member.reason}{versus}"]


def _sentence(pair: Pair, numbers: dict[str, str]) -> str:
    query, reference = numbers[pair.query_id], numbers[pair.ref_id]
    if pair.relation in (Relation.IDENTICAL, Relation.DUPLICATE):
        return f"{pair.relation}: {query} and {reference}"
    spans = ", ".join(
        f"{query} {timecode(m.query_start)}-{timecode(m.query_end)} "
        f"is {reference} {timecode(m.ref_start)}-{timecode(m.ref_end)}"
        for m in pair.matches[:3]
    )
    return f"{pair.relation}: {spans}{', ...' if len(pair.matches) > 3 else ''}"


def _summary(found: Dupes) -> Iterator[str]:
    if found.against_tally:
        yield f"Of PATH, {_share(found.tally)} are in --against."
        yield f"Of --against, {_share(found.against_tally)} are in PATH."
    elif found.groups:
        yield f"{counted(len(found.groups), 'group')}: {_share(found.tally)} are repeated."
    else:
        yield f"No duplicate among {counted(found.tally.videos, 'video')}."
    if found.gain:
        yield f"Up to {file_size(found.gain)} to gain. `reelmatch clean` checks each file in full."
    if found.offline:
        yield f"Offline, but not forgotten: {counted(len(found.offline), 'video')}."


def _share(tally: Tally) -> str:
    return (
        f"{tally.videos_found:,} of {counted(tally.videos, 'video')} and "
        f"{timecode(tally.seconds_found)} of {timecode(tally.seconds)} "
        f"({tally.seconds_found / (tally.seconds or 1):.0%})"
    )
