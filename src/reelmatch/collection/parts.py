"""Keepers that are only an excerpt, or a lesser edited variant, of another keeper."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from reelmatch.activity import Listener
from reelmatch.collection.contests import Contest, preference, why_preferred
from reelmatch.collection.inventory import Item
from reelmatch.collection.relations import Link
from reelmatch.collection.variants import Merits, Variants
from reelmatch.library.notes import Dismissed, Notes


@dataclass(frozen=True)
class Part:
    """`item` is the query of the link. Among variants, `merit` says why `source` is the better."""

    item: Item
    source: Item
    link: Link
    merit: str | None

    @property
    def reason(self) -> str:
        what = "an edited variant" if self.link.is_duplicate else "an excerpt"
        return f"{what} ({', '.join(self.link.edits)})" if self.link.edits else what


def parts_among(
    contests: Sequence[Contest], links: Sequence[Link], notes: Notes, listener: Listener
) -> Iterator[Part]:
    """Each keeper at most once. Following the sources always ends at a keeper that is no part."""
    across = list(_across(contests, links, notes.dismissed()))
    undecided = [pair for link, pair in across if link.is_duplicate and not _imposed(pair)]
    merits, sources = Merits(notes, undecided, listener), dict[Item, Item]()
    for link, pair in across:
        if not link.is_duplicate:
            source, merit = pair.second if link.query_whole else pair.first, None
        elif imposed := _imposed(pair):
            source, merit = imposed, None
        else:
            preferred = min(pair.first, pair.second, key=preference)
            source, merit = merits.better(pair) or (preferred, why_preferred(preferred))
        item, way = (pair.first, link) if source == pair.second else (pair.second, link.turned())
        stays = item.protected or item.chosen
        # Merits can go round in a circle, and one file must be left to keep.
        if not stays and item not in sources and _origin(source, sources) != item:
            sources[item] = source
            yield Part(item, source, way, merit)


def _across(
    contests: Sequence[Contest], links: Sequence[Link], dismissed: Dismissed
) -> Iterator[tuple[Link, Variants]]:
    """The links by which one contest lies within another, each with the two keepers."""
    homes = {content: contest for contest in contests for content in contest.lines}
    for link in links:
        first, second = homes.get(link.query), homes.get(link.reference)
        if not first or not second or first is second or not (link.query_whole or link.ref_whole):
            continue
        if dismissed.covers(first.keeper.content, second.keeper.content):
            continue
        ours, theirs = first.to_keeper(link.query), second.to_keeper(link.reference)
        match = replace(
            link.longest,
            query_start=ours.at(link.longest.query_start),
            query_end=ours.at(link.longest.query_end),
            ref_start=theirs.at(link.longest.ref_start),
            ref_end=theirs.at(link.longest.ref_end),
        )
        yield link, Variants(first.keeper, second.keeper, match)


def _imposed(pair: Variants) -> Item | None:
    """The one that stays whatever its merits."""
    preferred, other = sorted([pair.first, pair.second], key=preference)
    settled = preferred.chosen or preferred.against or Path(other.path).is_symlink()
    return preferred if settled else None


def _origin(item: Item, sources: Mapping[Item, Item]) -> Item:
    while item in sources:
        item = sources[item]
    return item
