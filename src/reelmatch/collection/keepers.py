"""Choosing the copy to keep in each set of duplicates, and a verdict for every other file.

Links between videos only say which files to weigh. A file is redundant only by a direct comparison
with the very file that is kept.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

from reelmatch.activity import Listener
from reelmatch.collection.inventory import Item
from reelmatch.collection.losses import COLOUR, FRAME_RATE, Copy, Standing, weigh
from reelmatch.collection.ondisk import Companions
from reelmatch.collection.records import Member, Verdict
from reelmatch.collection.relations import Link
from reelmatch.collection.timeline import Line
from reelmatch.errors import UnreadableVideo
from reelmatch.library import workers
from reelmatch.library.notes import Notes
from reelmatch.methods.auto import Auto
from reelmatch.methods.auto.reference import Reel

_ROUNDS = 3  # of challenges to a keeper
_UNKNOWN = Standing(["a comparison, which failed"], ahead=False, clearly=False)


@dataclass
class _Contest:
    """Duplicates of one another. `lines` map each content's clock to a common one."""

    lines: dict[str, Line]
    versions: list[list[Item]]  # each holds files with the same bytes, the one to keep first
    keeper: Item
    deposed: set[Item] = field(default_factory=set)


class Judge:
    """With `whole`, copies are played to the end, and every item needs its digest."""

    def __init__(
        self, notes: Notes, two_sets: bool, chosen: Collection[str], whole: bool, listener: Listener
    ) -> None:
        self._notes, self._listener = notes, listener
        self._two_sets, self._chosen, self._whole = two_sets, set(chosen), whole
        self._dismissed, self._companions = notes.dismissed(), Companions()
        self._standings: dict[tuple[Item, Item], Standing] = {}

    def members(self, items: Sequence[Item], links: Sequence[Link]) -> dict[str, Member]:
        """A verdict for every item, by path."""
        by_content: dict[str, list[Item]] = defaultdict(list)
        for item in sorted(items, key=self._preference):
            by_content[item.content].append(item)
        contests = [self._contest(lines, by_content) for lines in _clocks(by_content, links)]
        for remaining in reversed(range(_ROUNDS)):
            self._weigh(contests)
            if not remaining or not sum(map(self._challenge, contests)):
                break
        members = {m.path: m for contest in contests for m in self._verdicts(contest)}
        standing_in = {c: contest.keeper for contest in contests for c in contest.lines}
        for link in links:
            for part in [link, link.turned()]:
                if part.query_whole and part.query in by_content and part.reference in standing_in:
                    own, source = standing_in[part.query], standing_in[part.reference]
                    if own != source and self._yields(own, source, part, members):
                        members[own.path] = _as_part(own, source, part)
        return members

    def _contest(self, lines: dict[str, Line], by_content: Mapping[str, list[Item]]) -> _Contest:
        versions: dict[tuple[str, str], list[Item]] = defaultdict(list)
        for item in sorted((i for c in lines for i in by_content[c]), key=self._preference):
            versions[item.content, item.digest].append(item)
        groups = list(versions.values())
        return _Contest(lines, groups, groups[0][0])

    def _preference(self, item: Item) -> tuple[object, ...]:
        """All else being equal. An original is older than its copies, and its name is shorter."""
        path = Path(item.path)
        return (
            path.is_symlink(),
            item.path not in self._chosen,
            not item.against,
            not item.protected,
            not item.linked,
            item.modified_ns,
            len(path.name),
            item.path,
        )

    def _rivals(self, contest: _Contest) -> Iterator[Item]:
        """One file of each other version that can be weighed against the keeper."""
        keeper = contest.keeper
        for rival, *_ in contest.versions:
            dismissed = self._dismissed.covers(rival.content, keeper.content)
            if rival.content != keeper.content and not dismissed:
                yield rival

    def _weigh(self, contests: Sequence[_Contest]) -> None:
        tasks, pairs = {}, {}
        for contest in contests:
            keeper = contest.keeper
            for rival in self._rivals(contest):
                assert rival.info and keeper.info
                if not self._recall(keeper, rival):
                    line = contest.lines[rival.content].then(
                        contest.lines[keeper.content].inverse()
                    )
                    copies = (
                        Copy(Path(rival.path), rival.info),
                        Copy(Path(keeper.path), keeper.info),
                    )
                    tasks[Path(rival.path)], pairs[Path(rival.path)] = (
                        (*copies, line),
                        (rival, keeper),
                    )
        job = partial(_weighed, tasks, self._whole)
        for path, standings in workers.run(job, [*tasks], "Weighing copies", self._listener):
            for (a, b), standing in zip((pairs[path], pairs[path][::-1]), standings, strict=True):
                self._standings[a, b] = standing
                self._notes.note(self._topic(a, b), a.content, b.content, asdict(standing))

    def _recall(self, first: Item, second: Item) -> bool:
        for a, b in (first, second), (second, first):
            if not (known := self._notes.finding(self._topic(a, b), a.content, b.content)):
                return False
            self._standings[a, b] = Standing(**known)
        return True

    def _topic(self, keeper: Item, other: Item) -> str:
        return f"standing-4 {keeper.digest} {other.digest}" if self._whole else "glance-4"

    def _challenge(self, contest: _Contest) -> bool:
        """Hand the keeper's place to the rival that does best against it, if any does better."""
        keeper, best = contest.keeper, None
        if keeper.path in self._chosen:
            return False
        for rival in self._rivals(contest):
            barred = Path(rival.path).is_symlink() or rival.against < keeper.against
            if barred or rival in contest.deposed:
                continue
            theirs, ours = (
                self._standings.get(p, _UNKNOWN) for p in [(rival, keeper), (keeper, rival)]
            )
            merit = _merit(theirs)
            if merit > _merit(ours) and (not best or (merit, rival.bytes) > best[0]):
                best = (merit, rival.bytes), rival
        if best:
            contest.deposed.add(keeper)
            contest.keeper = best[1]
        return bool(best)

    def _verdicts(self, contest: _Contest) -> Iterator[Member]:
        keeper = contest.keeper
        for first, *twins in contest.versions:
            if first == keeper:
                own = _member(first, Verdict.KEEP, self._why_kept(contest))
            else:
                own = self._verdict(first, keeper)
            yield own
            for twin in twins:
                judged = self._verdict(twin, keeper) if own.verdict is Verdict.REDUNDANT else None
                yield judged or self._verdict(twin, first)

    def _verdict(self, item: Item, keeper: Item) -> Member:
        verdict, reason = self._compared(item, keeper)
        if item.protected or item.path in self._chosen:
            why = "under --against" if item.protected else "your choice"
            verdict, reason = Verdict.KEEP, why
        elif verdict is Verdict.REDUNDANT and (obstacle := self._obstacle(item, keeper)):
            verdict, reason = Verdict.REVIEW, f"{reason}, but {obstacle}"
        return _member(item, verdict, reason, keeper)

    def _compared(self, item: Item, keeper: Item) -> tuple[Verdict, str]:
        if self._dismissed.covers(item.content, keeper.content):
            return Verdict.KEEP, "marked as no duplicate"
        if item.content == keeper.content:
            if item.digest == keeper.digest:
                return Verdict.REDUNDANT, "identical"
            return Verdict.REVIEW, "the same size but other bytes: one may be damaged or edited"
        ours, theirs = (self._standing(a, b) for a, b in [(keeper, item), (item, keeper)])
        if theirs.clearly:
            return Verdict.REVIEW, "it has more detail than the kept copy"
        if ours.lacks:
            return Verdict.REVIEW, f"the kept copy lacks {', '.join(ours.lacks)}"
        if ours.clearly:
            return Verdict.REDUNDANT, "the same footage with less detail"
        if ours.equal:
            return Verdict.REDUNDANT, "the same pictures in another file"
        return Verdict.REVIEW, "a close call in detail"

    def _standing(self, keeper: Item, other: Item) -> Standing:
        """Files with the same bytes share one."""
        if (keeper, other) in self._standings or self._recall(keeper, other):
            return self._standings[keeper, other]
        return _UNKNOWN

    def _obstacle(self, item: Item, keeper: Item) -> str | None:
        if item.linked or item.inode == keeper.inode:
            return "it is a link or has other names"
        if Path(keeper.path).is_symlink():
            return "the other copy is only a link"
        if self._two_sets and not keeper.against:
            return "the other copy is not under --against"
        try:
            lacking = self._companions.lacking(Path(item.path), Path(keeper.path))
        except UnreadableVideo as error:
            return str(error)
        return f"the kept copy lacks {', '.join(lacking)}" if lacking else None

    def _why_kept(self, contest: _Contest) -> str:
        keeper, rivals = contest.keeper, list(self._rivals(contest))
        if keeper.path in self._chosen or keeper.against:
            return "under --against" if keeper.against else "your choice"
        if not rivals:
            alone = sum(map(len, contest.versions)) == 1
            how = "has other names" if keeper.linked else "is the oldest"
            return "it has footage of its own" if alone else f"of the same files, it {how}"
        clearly = sum(self._standing(keeper, rival).clearly for rival in rivals)
        equal = sum(self._standing(keeper, rival).equal for rival in rivals)
        if clearly and clearly + equal == len(rivals):
            return "it has the most detail"
        more = [lack for rival in rivals for lack in self._standing(rival, keeper).lacks]
        if not clearly and more:
            return f"another copy lacks {more[0]}"
        if equal == len(rivals):
            return "of the files with these pictures, it is the oldest"
        return "no other copy is clearly better"

    def _yields(self, own: Item, source: Item, part: Link, members: Mapping[str, Member]) -> bool:
        """Whether a keeper is rather an excerpt or an edited variant of another."""
        if (
            members[own.path].verdict is not Verdict.KEEP
            or own.protected
            or own.path in self._chosen
        ):
            return False
        if not part.is_duplicate or source.against:
            return True
        # One of the two stays: the one that shows more, or else has the narrower borders.
        match, (ours, theirs) = part.matches[0], map(self._inside_borders, (own, source))
        cropped = min(1, match.query_region.area / ours) - min(1, match.ref_region.area / theirs)
        losses = round(cropped / 2, 1), round((theirs - ours) / 2, 1)
        return (losses, self._preference(own)) > ((0, 0), self._preference(source))

    def _inside_borders(self, item: Item) -> float:
        catalogue = self._notes.catalogue
        fingerprint = catalogue.fingerprint(catalogue.number(item.content, Auto.kind) or 0)
        return Reel(fingerprint).content(0, math.inf).area if fingerprint else 1.0


def _clocks(contents: Collection[str], links: Sequence[Link]) -> Iterator[dict[str, Line]]:
    """Sets of unedited duplicates, with each one's clock mapped to that of the first."""
    neighbours = defaultdict(list)
    for link in links:
        if (
            link.is_duplicate
            and not link.edits
            and link.query in contents
            and link.reference in contents
        ):
            neighbours[link.reference].append((link.query, link.line))
            neighbours[link.query].append((link.reference, link.line.inverse()))
    seen: set[str] = set()
    for first in (content for content in contents if content not in seen):
        lines, queue = {first: Line()}, [first]
        for content in queue:
            for other, line in neighbours[content]:
                if other not in lines:
                    lines[other] = line.then(lines[content])
                    queue.append(other)
        seen.update(lines)
        yield lines


def _merit(standing: Standing) -> tuple[bool, ...]:
    """Compared in order: no sharpness makes up for lost motion or colour."""
    return (
        {FRAME_RATE, COLOUR}.isdisjoint(standing.lacks),
        standing.clearly,
        not standing.lacks,
        standing.ahead,
    )


def _weighed(
    tasks: Mapping[Path, tuple[Copy, Copy, Line]], whole: bool, path: Path
) -> tuple[Standing, Standing]:
    return weigh(*tasks[path], whole)


def _as_part(item: Item, source: Item, link: Link) -> Member:
    what = "an edited variant" if link.is_duplicate else "an excerpt"
    how = f" ({', '.join(link.edits)})" if link.edits else ""
    return _member(item, Verdict.REVIEW, f"{what}{how}", source)


def _member(item: Item, verdict: Verdict, reason: str, keeper: Item | None = None) -> Member:
    path = keeper.path if keeper else None
    return Member(item.path, item.names[1:], item.bytes, item.info, verdict, reason, path)
