"""Choosing the copy to keep in each set of duplicates, and a verdict for every other file.

Links between videos only say which files to weigh. A file is redundant only by a direct comparison
with the very file that is kept.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from reelmatch.activity import Listener
from reelmatch.collection.contests import Contest, contests_among, why_preferred
from reelmatch.collection.inventory import Item
from reelmatch.collection.losses import COLOUR, FRAME_RATE, Standing
from reelmatch.collection.ondisk import Companions
from reelmatch.collection.parts import parts_among
from reelmatch.collection.records import Member, Verdict
from reelmatch.collection.relations import Link
from reelmatch.collection.standings import Standings
from reelmatch.errors import UnreadableVideo
from reelmatch.library.notes import Notes

_ROUNDS = 3  # of challenges to a keeper
_ALONE = "it has footage of its own"


class Judge:
    """With `whole`, copies are played to the end, and every item needs its digest."""

    def __init__(self, notes: Notes, two_sets: bool, whole: bool, listener: Listener) -> None:
        self._notes, self._two_sets, self._listener = notes, two_sets, listener
        self._dismissed, self._companions = notes.dismissed(), Companions()
        self._standings = Standings(notes, whole, listener)

    def members(self, items: Sequence[Item], links: Sequence[Link]) -> dict[str, Member]:
        """A verdict for every item, by path."""
        contests = list(contests_among(items, links))
        for remaining in reversed(range(_ROUNDS)):
            self._standings.weigh(
                (rival, contest.keeper, contest.to_keeper(rival.content))
                for contest in contests
                for rival in self._rivals(contest)
            )
            if not remaining or not sum(map(self._challenge, contests)):
                break
        members = {m.path: m for contest in contests for m in self._verdicts(contest)}
        for part in parts_among(contests, links, self._notes, self._listener):
            members[part.item.path] = _member(part.item, Verdict.REVIEW, part.reason, part.source)
            if part.merit and (source := members[part.source.path]).reason == _ALONE:
                reason = f"of the edited variants, it {part.merit}"
                members[source.path] = replace(source, reason=reason)
        return members

    def _rivals(self, contest: Contest) -> Iterator[Item]:
        """One file of each other version that can be weighed against the keeper."""
        keeper = contest.keeper
        for rival, *_ in contest.versions:
            dismissed = self._dismissed.covers(rival.content, keeper.content)
            if rival.content != keeper.content and not dismissed:
                yield rival

    def _challenge(self, contest: Contest) -> bool:
        """Hand the keeper's place to the rival that does best against it, if any does better."""
        keeper, best = contest.keeper, None
        if keeper.chosen:
            return False
        for rival in self._rivals(contest):
            barred = Path(rival.path).is_symlink() or rival.against < keeper.against
            if barred or rival in contest.deposed:
                continue
            merit = _merit(self._standings.of(rival, keeper))
            ours = _merit(self._standings.of(keeper, rival))
            if merit > ours and (not best or (merit, rival.bytes) > best[0]):
                best = (merit, rival.bytes), rival
        if best:
            contest.deposed.add(keeper)
            contest.keeper = best[1]
        return bool(best)

    def _verdicts(self, contest: Contest) -> Iterator[Member]:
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
        if item.protected or item.chosen:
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
        ours, theirs = self._standings.of(keeper, item), self._standings.of(item, keeper)
        if theirs.clearly:
            return Verdict.REVIEW, "it has more detail than the kept copy"
        if ours.lacks:
            return Verdict.REVIEW, f"the kept copy lacks {', '.join(ours.lacks)}"
        if ours.clearly:
            return Verdict.REDUNDANT, "the same footage with less detail"
        if ours.equal:
            return Verdict.REDUNDANT, "the same pictures in another file"
        return Verdict.REVIEW, "a close call in detail"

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

    def _why_kept(self, contest: Contest) -> str:
        keeper, rivals = contest.keeper, list(self._rivals(contest))
        if keeper.chosen or keeper.against:
            return "under --against" if keeper.against else "your choice"
        if not rivals:
            alone = sum(map(len, contest.versions)) == 1
            return _ALONE if alone else f"of the same files, it {why_preferred(keeper)}"
        clearly = sum(self._standings.of(keeper, rival).clearly for rival in rivals)
        equal = sum(self._standings.of(keeper, rival).equal for rival in rivals)
        if clearly and clearly + equal == len(rivals):
            return "it has the most detail"
        more = [lack for rival in rivals for lack in self._standings.of(rival, keeper).lacks]
        if not clearly and more:
            return f"another copy lacks {more[0]}"
        if equal == len(rivals):
            return "of the files with these pictures, it is the oldest"
        return "no other copy is clearly better"


def _merit(standing: Standing) -> tuple[bool, ...]:
    """Compared in order: no sharpness makes up for lost motion or colour."""
    return (
        {FRAME_RATE, COLOUR}.isdisjoint(standing.lacks),
        standing.clearly,
        not standing.lacks,
        standing.ahead,
    )


def _member(item: Item, verdict: Verdict, reason: str, keeper: Item | None = None) -> Member:
    path = keeper.path if keeper else None
    return Member(item.path, item.names[1:], item.bytes, item.info, verdict, reason, path)
