"""The public `Library`: the references' store, with the commands for whole collections added."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from reelmatch.activity import Listener, once
from reelmatch.collection import inventory, quarantine, report
from reelmatch.collection.inventory import Item
from reelmatch.collection.keepers import Judge
from reelmatch.collection.ondisk import can_keep
from reelmatch.collection.records import Dupes, Pair, Plan, Quarantined, Removal, Verdict
from reelmatch.collection.relations import Link
from reelmatch.collection.search import Search
from reelmatch.errors import ReelmatchError
from reelmatch.library import library, workers
from reelmatch.library.ingest import with_library_model
from reelmatch.library.notes import Notes
from reelmatch.methods.auto import Auto
from reelmatch.records import Problem
from reelmatch.video.files import PathLike, Paths, absolute, as_paths, content_key, place_of

Files = list[Quarantined]  # inside the class, `list` is a method


@dataclass(frozen=True)
class _Survey:
    items: list[Item]
    links: list[Link]
    pairs: list[Pair]
    two_sets: bool

    @property
    def paired(self) -> list[Item]:
        paths = {path for pair in self.pairs for path in (pair.query_id, pair.ref_id)}
        return [item for item in self.items if item.path in paths]


class Library(library.Library):
    """Threads may share one, and several processes may have the same folder open."""

    def dupes(
        self,
        paths: Paths,
        *,
        against: Paths = (),
        thorough: bool = False,
        keep: Paths = (),
        ray: str | None = None,
        listener: Listener | None = None,
    ) -> Dupes:
        """Which of these videos repeat or contain each other, and which copies are worth keeping.

        With `against`, the two sets are compared only with each other. Files in `keep` are the
        keepers of their groups. Verdicts rest on the copies' first seconds; `plan` plays them all.
        """
        listener, paths, against = once(listener), as_paths(paths), as_paths(against)
        with workers.on_ray(ray):
            survey = self._survey(paths, against, listener, thorough=thorough, keep=keep)
            judge = Judge(self._notes, survey.two_sets, whole=False, listener=listener)
            members = judge.members(survey.paired, survey.links)
        ours, theirs = ([i for i in survey.items if i.against == side] for side in (False, True))
        return Dupes(
            report.groups_of(survey.pairs, members),
            tuple(item.path for item in survey.items if item.info and item.path not in members),
            tuple(inventory.offline(self._notes, [*paths, *against], survey.items)),
            report.tally(ours, survey.pairs),
            report.tally(theirs, survey.pairs) if survey.two_sets else None,
        )

    def plan(
        self,
        paths: Paths,
        *,
        against: Paths = (),
        thorough: bool = False,
        keep: Paths = (),
        listener: Listener | None = None,
    ) -> Plan:
        """What `clean` may move, and what is left for review. No file is touched."""
        listener = once(listener)
        survey = self._survey(paths, against, listener, thorough=thorough, keep=keep)
        whole = {
            c for link in survey.links if link.is_duplicate for c in (link.query, link.reference)
        }
        items = [item for item in survey.paired if item.content not in whole]
        copies = [item for item in survey.paired if item.content in whole]
        items += inventory.with_digests(self._notes, copies, listener)
        judge = Judge(self._notes, survey.two_sets, whole=True, listener=listener)
        members = sorted(judge.members(items, survey.links).values(), key=lambda m: m.path)
        digests = {item.path: item.digest for item in items}
        return Plan(
            tuple(
                Removal(m.path, m.keeper, m.bytes, m.reason, digests[m.path], digests[m.keeper])
                for m in members
                if m.verdict is Verdict.REDUNDANT and m.keeper
            ),
            tuple(member for member in members if member.verdict is Verdict.REVIEW),
        )

    def plan_reviewed(
        self, keeper: PathLike, paths: Paths, *, listener: Listener | None = None
    ) -> Plan:
        """A plan for files that a person has compared with `keeper` and wants gone, whatever they
        have that it lacks. Each must still share footage with it; any other is reported and stays.
        """
        listener, [kept] = once(listener), _kept(keeper)
        # It may have been a thorough scan that showed the pair to the person.
        survey = self._survey(paths, [kept], listener, thorough=True)
        items = inventory.with_digests(self._notes, survey.paired, listener)
        digests = {item.path: item.digest for item in items}
        removals = []
        for item in (item for item in survey.items if not item.against):
            if item.path in digests and kept in digests:
                both = digests[item.path], digests[kept]
                removals.append(Removal(item.path, kept, item.bytes, "your choice", *both))
            else:
                listener.on_problem(Problem(item.path, f"it shares no footage with {kept}"))
        return Plan(tuple(removals), ())

    def clean(self, plan: Plan, *, listener: Listener | None = None) -> Files:
        """Quarantine the plan's files. One that fails its last check is reported and stays."""
        return quarantine.quarantine(self._notes, plan.removals, listener or Listener())

    def quarantined(self, paths: Paths = ()) -> Files:
        """What is in quarantine: from this library's cleans or, given folders, anywhere in them."""
        return quarantine.quarantined(self._notes, _folders(paths))

    def undo(
        self, paths: Paths = (), *, every: bool = False, listener: Listener | None = None
    ) -> Files:
        """Restore the files of the last clean, or of `every` one. Nothing is overwritten."""
        return quarantine.undo(self._notes, _folders(paths), every, listener or Listener())

    def purge(
        self, paths: Paths = (), *, force: bool = False, listener: Listener | None = None
    ) -> Files:
        """Delete quarantined files for good. Without `force`, only if the kept copy is intact."""
        return quarantine.purge(self._notes, _folders(paths), force, listener or Listener())

    def dismiss(self, first: PathLike, second: PathLike, *, withdraw: bool = False) -> bool:
        """Mark two videos as no duplicates, or `withdraw` that. False if it was so already."""
        a, b = map(content_key, as_paths([first, second]))
        return self._notes.dismiss(a, b, withdraw)

    def forget(self, paths: Paths = ()) -> int:
        """Drop what `dupes` cached for these paths, or all of it, and return the count of files.

        References, dismissed pairs and quarantines stay.
        """
        return self._notes.forget([*map(place_of, as_paths(paths))])

    @property
    def _notes(self) -> Notes:
        return Notes(self.catalogue)

    def _survey(
        self, paths: Paths, against: Paths, listener: Listener, *, thorough: bool, keep: Paths = ()
    ) -> _Survey:
        guarded, chosen, notes = as_paths(against), set(_kept(keep)), self._notes
        sets = inventory.sides(as_paths(paths), guarded, listener)
        workers.warm_up(len(sets[0]) + len(sets[1]))
        method = with_library_model(self.catalogue, Auto(quick=not thorough))
        assert isinstance(method, Auto)
        items = inventory.take_stock(notes, method, sets, guarded, listener)
        items = [replace(item, chosen=not chosen.isdisjoint(item.names)) for item in items]
        links = Search(notes, method, items, bool(guarded), listener).run()
        pairs = report.pairs_of(items, links, notes.dismissed(), bool(guarded))
        return _Survey(items, links, pairs, bool(guarded))


def dupes(paths: Paths, *, library: PathLike | None = None, **options: Any) -> Dupes:
    """`Library.dupes`, with the default library or the one in the folder `library`."""
    with Library(library) as opened:
        return opened.dupes(paths, **options)


def _kept(paths: Paths) -> Sequence[str]:
    for path in (chosen := as_paths(paths)):
        if not can_keep(path):
            raise ReelmatchError(f"{path}: cannot keep it: it is missing, a link, or in quarantine")
    return [str(absolute(path)) for path in chosen]


def _folders(paths: Paths) -> Sequence[Path]:
    for path in (folders := as_paths(paths)):
        if not path.is_dir():
            raise ReelmatchError(f"{path}: no such folder")
    return folders
