"""Going through a set of videos for what they share, and the answers that are drawn from that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from reelmatch.activity import Listener
from reelmatch.collection import inventory, report
from reelmatch.collection.inventory import Item
from reelmatch.collection.keepers import Judge
from reelmatch.collection.records import Dupes, Pair, Plan, Removal, Verdict
from reelmatch.collection.relations import Link
from reelmatch.collection.search import Search
from reelmatch.library import workers
from reelmatch.library.ingest import with_library_model
from reelmatch.library.notes import Notes
from reelmatch.methods.auto import Auto
from reelmatch.records import Problem


@dataclass(frozen=True)
class Survey:
    notes: Notes
    listener: Listener
    roots: list[Path]
    items: list[Item]
    links: list[Link]
    pairs: list[Pair]
    two_sets: bool

    @property
    def paired(self) -> list[Item]:
        paths = {path for pair in self.pairs for path in (pair.query_id, pair.ref_id)}
        return [item for item in self.items if item.path in paths]

    def dupes(self) -> Dupes:
        judge = Judge(self.notes, self.two_sets, whole=False, listener=self.listener)
        members = judge.members(self.paired, self.links)
        ours, theirs = ([i for i in self.items if i.against == side] for side in (False, True))
        return Dupes(
            report.groups_of(self.pairs, members),
            tuple(item.path for item in self.items if item.info and item.path not in members),
            tuple(inventory.offline(self.notes, self.roots, self.items)),
            report.tally(ours, self.pairs),
            report.tally(theirs, self.pairs) if self.two_sets else None,
        )

    def plan(self) -> Plan:
        whole = {
            c for link in self.links if link.is_duplicate for c in (link.query, link.reference)
        }
        items = [item for item in self.paired if item.content not in whole]
        copies = [item for item in self.paired if item.content in whole]
        items += inventory.with_digests(self.notes, copies, self.listener)
        judge = Judge(self.notes, self.two_sets, whole=True, listener=self.listener)
        members = sorted(judge.members(items, self.links).values(), key=lambda m: m.path)
        digests = {item.path: item.digest for item in items}
        return Plan(
            tuple(
                Removal(m.path, m.keeper, m.bytes, m.reason, digests[m.path], digests[m.keeper])
                for m in members
                if m.verdict is Verdict.REDUNDANT and m.keeper
            ),
            tuple(member for member in members if member.verdict is Verdict.REVIEW),
        )

    def plan_reviewed(self, kept: str) -> Plan:
        items = inventory.with_digests(self.notes, self.paired, self.listener)
        digests = {item.path: item.digest for item in items}
        removals = []
        for item in (item for item in self.items if not item.against):
            if item.path in digests and kept in digests:
                both = digests[item.path], digests[kept]
                removals.append(Removal(item.path, kept, item.bytes, "your choice", *both))
            else:
                self.listener.on_problem(Problem(item.path, f"it shares no footage with {kept}"))
        return Plan(tuple(removals), ())


def survey(
    notes: Notes,
    paths: Sequence[Path],
    against: Sequence[Path],
    chosen: set[str],
    thorough: bool,
    listener: Listener,
) -> Survey:
    """`chosen` are the files that the user wants kept."""
    sets = inventory.sides(paths, against, listener)
    workers.warm_up(len(sets[0]) + len(sets[1]))
    method = with_library_model(notes.catalogue, Auto(quick=not thorough))
    assert isinstance(method, Auto)
    items = inventory.take_stock(notes, method, sets, against, listener)
    items = [replace(item, chosen=not chosen.isdisjoint(item.names)) for item in items]
    for path in sorted(chosen.difference(*(item.names for item in items))):
        cause = "it is no keeper, since it is not among the videos that were scanned"
        listener.on_problem(Problem(path, cause, skipped=False))
    links = Search(notes, method, items, bool(against), listener).run()
    pairs = report.pairs_of(items, links, notes.dismissed(), bool(against))
    return Survey(notes, listener, [*paths, *against], items, links, pairs, bool(against))
