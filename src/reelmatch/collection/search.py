"""Finding the contents that share footage, with a bounded amount of work for each.

Stored landmarks give each video a few leads, and only those pairs are checked by decoding.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from reelmatch.activity import Listener
from reelmatch.collection import jobs
from reelmatch.collection.inventory import Item
from reelmatch.collection.relations import Link, components, link_between
from reelmatch.library import workers
from reelmatch.library.ingest import ingest
from reelmatch.library.notes import Notes
from reelmatch.library.shelf import Shelf
from reelmatch.methods.auto import Auto

_NEIGHBOURS = 5  # leads followed for any one moment of a video
_STRONG = 20.0  # support from which a lead that fails is tried the other way round
_COMPARABLE = 4  # times the smaller set's length, up to which the larger is read in full too

Support = dict[tuple[str, str], float]  # by (query, reference)


class Search:
    """Videos are named by content throughout, so every result outlives a rename.

    With one set, all its contents are both `ours` and `theirs`.
    """

    def __init__(
        self, notes: Notes, method: Auto, items: Sequence[Item], two_sets: bool, listener: Listener
    ) -> None:
        self._notes, self._listener, self._two_sets = notes, listener, two_sets
        self._thorough, self._method = not method.quick, replace(method, quick=False)
        self._infos = {item.content: item.info for item in items if item.info}
        self._paths = {item.content: item.path for item in items if item.info}
        self._contents = {path: content for content, path in self._paths.items()}
        self._ours = {item.content for item in items if item.info and not item.against}
        self._theirs = {item.content for item in items if item.info and item.against == two_sets}
        # The longer and larger video is the likelier source; the other makes the better query.
        order = sorted((round(i.seconds), i.width * i.height, c) for c, i in self._infos.items())
        self._ranks = {content: rank for rank, (_, _, content) in enumerate(order)}
        self._dismissed = notes.dismissed()
        self._links: dict[frozenset[str], Link] = {}

    def run(self) -> list[Link]:
        ours, theirs = self._ours, self._theirs
        if not ours or not theirs or len(ours | theirs) < 2:
            return []
        smaller, larger = sorted([theirs, ours], key=self._seconds)
        comparable = self._seconds(larger) <= _COMPARABLE * self._seconds(smaller)
        sweep = self._thorough or (self._two_sets and comparable)
        if self._two_sets:
            self._deepen(theirs if sweep else smaller)
        support, crowded = self._propose(ours, theirs)
        if sweep:
            self._sweep(ours - crowded)  # a sweep would visit every one of a crowd
            unswept = ours & crowded
            support = {pair: s for pair, s in support.items() if not unswept.isdisjoint(pair)}
        self._check(support)
        # Among very many copies each sees only its nearest. So let one stand in for each set of
        # duplicates found so far, and look again, until no two sets join.
        while 1 < len(standing := self._one_of_each(crowded)) < len(crowded):
            self._check(self._propose(standing & ours, standing & theirs)[0])
            crowded = standing
        return list(self._links.values())

    def _propose(self, ours: set[str], theirs: set[str]) -> tuple[Support, set[str]]:
        """The pairs worth checking, and the crowded contents, which had more leads than that."""
        support: Support = {}
        crowded = set()
        for seekers, sought in [(ours, theirs), (theirs, ours)][: 1 + self._two_sets]:
            for content, (followed, more) in self._leads(seekers, sought).items():
                crowded |= {content} if more else set()
                for other, strength in followed:
                    query, reference = sorted([content, other], key=self._ranks.__getitem__)
                    support[query, reference] = max(support.get((query, reference), 0), strength)
        return support, crowded

    def _leads(self, seekers: set[str], sought: set[str]) -> dict[str, Any]:
        """Cached, since the fingerprints that checking deepens would give new leads to decode."""
        if not seekers or not sought:
            return {}
        topic, found = self._topic("leads", seekers, sought), {}
        if (known := self._notes.finding(topic, min(seekers))) is not None:
            return dict(known)
        numbers = self._numbers(seekers)
        ranks = {n: self._ranks[self._contents[p]] for p, n in self._numbers(sought).items()}
        with jobs.indexed(self._notes.catalogue, self._shelf(sought)) as shelf:
            job = partial(jobs.leads_to_follow, shelf, numbers, ranks, _NEIGHBOURS)
            done = workers.run(job, [*map(Path, numbers)], "Looking for leads", self._listener)
            for path, (followed, more) in done:
                named = [(self._contents[other], support) for other, support in followed]
                found[self._contents[str(path)]] = named, more
        if len(found) == len(seekers):
            self._notes.note(topic, min(seekers), "", found)
        return found

    def _check(self, support: Mapping[tuple[str, str], float]) -> None:
        self._compare(support)
        self._compare((b, a) for (a, b), strength in support.items() if strength >= _STRONG)

    def _compare(self, pairs: Iterable[tuple[str, str]]) -> None:
        topic, wanted = f"matches {self._engine}", defaultdict(list)
        for query, reference in sorted(pairs):
            linked = frozenset([query, reference]) in self._links
            if linked or self._dismissed.covers(query, reference):
                continue
            if (known := self._notes.finding(topic, query, reference)) is None:
                wanted[query].append(reference)
            else:
                self._accept(query, reference, known)
        deep = self._deepen({content for group in wanted.values() for content in group})
        numbers = self._numbers(deep)
        chosen = {
            Path(self._paths[query]): at_hand
            for query, group in wanted.items()
            if (at_hand := [numbers[self._paths[content]] for content in group if content in deep])
        }
        shelf = self._shelf(deep)
        job = partial(jobs.find_among, shelf, chosen)
        for path, found in workers.run(job, [*chosen], "Checking leads", self._listener):
            query = self._contents[str(path)]
            for other in (shelf.videos[number] for number in chosen[path]):
                self._notes.note(topic, query, self._contents[other], found.get(other, {}))
                self._accept(query, self._contents[other], found.get(other, {}))

    def _sweep(self, queries: set[str]) -> None:
        """Decode each query, and search for it among all the references."""
        topic = self._topic("sweep", self._theirs)
        found = {query: self._notes.finding(topic, query) for query in sorted(queries)}
        if unknown := [Path(self._paths[query]) for query in found if found[query] is None]:
            with jobs.indexed(self._notes.catalogue, self._shelf(self._theirs)) as shelf:
                job = partial(jobs.find_anywhere, shelf, self._numbers(self._theirs))
                for path, results in workers.run(job, unknown, "Searching", self._listener):
                    query = self._contents[str(path)]
                    found[query] = {self._contents[other]: r for other, r in results.items()}
                    self._notes.note(topic, query, "", found[query])
        for query, results in found.items():
            for reference, result in (results or {}).items():
                self._accept(query, reference, result)

    def _accept(self, query: str, reference: str, result: jobs.Result) -> None:
        pair = frozenset([query, reference])
        if result and not self._dismissed.covers(query, reference):
            matches = jobs.matches_in(result, query, reference)
            link = link_between(
                matches, self._infos[query], self._infos[reference], result["blank"]
            )
            if pair not in self._links or link.extent > self._links[pair].extent:
                self._links[pair] = link

    def _deepen(self, contents: set[str]) -> set[str]:
        """Those that now have a full fingerprint."""
        paths = [Path(self._paths[content]) for content in sorted(contents)]
        stored = ingest(self._notes.catalogue, self._method, paths, self._listener, False)
        return {file.content for file, _ in stored} & contents

    def _one_of_each(self, contents: set[str]) -> set[str]:
        copies = components(pair for pair, link in self._links.items() if link.is_duplicate)
        chosen = {
            (copies.get(content, content), content in self._theirs): content
            for content in sorted(contents, key=self._ranks.__getitem__)
        }
        return set(chosen.values())

    def _numbers(self, contents: set[str]) -> dict[str, int]:
        """Their fingerprints' numbers, by path."""
        number = partial(self._notes.catalogue.number, kind=self._method.kind)
        return {self._paths[content]: n for content in sorted(contents) if (n := number(content))}

    def _shelf(self, contents: set[str]) -> Shelf:
        cached = {number: [path] for path, number in self._numbers(contents).items()}
        return Shelf(self._notes.catalogue.folder, self._method, cached, index=None)

    def _seconds(self, contents: set[str]) -> float:
        return sum(self._infos[content].seconds for content in contents)

    @property
    def _engine(self) -> str:
        return f"{self._method.kind}.{self._method.revision}"

    def _topic(self, name: str, *sets: set[str]) -> str:
        """Names a result that holds for just these sets."""
        digest = hashlib.sha256(json.dumps([sorted(side) for side in sets]).encode()).hexdigest()
        return f"{name} {self._engine} {'full' if self._thorough else 'quick'} {digest[:32]}"
