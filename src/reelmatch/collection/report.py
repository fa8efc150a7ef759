"""From links between contents to pairs, groups and tallies of files."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

from reelmatch.collection.inventory import Item
from reelmatch.collection.records import Group, Member, Pair, Relation, Tally, Verdict
from reelmatch.collection.relations import Link, components
from reelmatch.collection.timeline import Span, covered
from reelmatch.library.notes import Dismissed
from reelmatch.records import Match

_EVERY_PAIR = 16  # up to which all pairs between two sets of identical files are listed


def pairs_of(
    items: Sequence[Item], links: Sequence[Link], dismissed: Dismissed, two_sets: bool
) -> list[Pair]:
    """With two sets, the query is from the first. Every file with a partner is in some pair."""
    queries, references = defaultdict[str, list[Item]](list), defaultdict[str, list[Item]](list)
    for item in sorted(items, key=lambda item: (item.modified_ns, len(item.path), item.path)):
        queries[item.content] += [] if item.against else [item]
        references[item.content] += [item] if item.against == two_sets else []
    listed: set[str] = set()

    def some(ours: list[Item], theirs: list[Item]) -> Iterator[tuple[Item, Item]]:
        if len(ours) * len(theirs) <= _EVERY_PAIR:
            yield from product(ours, theirs)
            return
        yield ours[0], theirs[0]
        if two_sets and ours[0].path not in listed:
            yield from ((item, theirs[0]) for item in ours[1:])
        if two_sets and theirs[0].path not in listed:
            yield from ((ours[0], item) for item in theirs[1:])
        listed.update([ours[0].path, theirs[0].path])

    pairs = []
    for content, ours in queries.items():
        if not dismissed.covers(content, content):
            twins = some(ours, references[content]) if two_sets else _star(ours)
            pairs += [_twins(a, b) for a, b in twins if a.info or a.digest == b.digest]
    for link in links:
        ways = [link, link.turned()]
        if not two_sets:
            ways = [ways[link.ref_whole and not link.query_whole]]
        for way in ways:
            for a, b in some(queries[way.query], references[way.reference]):
                matches = tuple(replace(m, query_id=a.path, ref_id=b.path) for m in way.matches)
                pairs.append(
                    Pair(a.path, b.path, way.relation, matches, way.query_share, way.ref_share)
                )
    return sorted(pairs, key=lambda pair: (pair.query_id, pair.ref_id))


def groups_of(pairs: Sequence[Pair], members: Mapping[str, Member]) -> tuple[Group, ...]:
    """Most space to gain first."""
    roots = components((pair.query_id, pair.ref_id) for pair in pairs)
    parts: dict[str, tuple[list[Member], list[Pair]]] = defaultdict(lambda: ([], []))
    for path in sorted(roots, key=lambda path: ([*Verdict].index(members[path].verdict), path)):
        parts[roots[path]][0].append(members[path])
    for pair in pairs:
        parts[roots[pair.query_id]][1].append(pair)
    groups = [Group(0, tuple(members), tuple(own)) for members, own in parts.values()]
    groups.sort(key=lambda group: (-group.gain, group.members[0].path))
    return tuple(replace(group, id=number) for number, group in enumerate(groups, 1))


def tally(items: Sequence[Item], pairs: Sequence[Pair]) -> Tally:
    spans: dict[str, list[Span]] = defaultdict(list)
    for match in (match for pair in pairs for match in pair.matches):
        spans[match.query_id].append((match.query_start, match.query_end))
        spans[match.ref_id].append((match.ref_start, match.ref_end))
    lengths = {item.path: item.info.seconds if item.info else 0.0 for item in items}
    found = [covered(spans[path], seconds) for path, seconds in lengths.items() if path in spans]
    return Tally(len(items), len(found), round(sum(lengths.values()), 3), round(sum(found), 3))


def _star(items: Sequence[Item]) -> Iterator[tuple[Item, Item]]:
    """Each file with the first that has its bytes, and those with the very first."""
    firsts: dict[str, Item] = {}
    for item in items:
        first = firsts.setdefault(item.digest, item)
        if item != items[0]:
            yield item, items[0] if first == item else first


def _twins(a: Item, b: Item) -> Pair:
    """Two files with one content key, which does not prove them the same."""
    seconds = a.info.seconds if a.info else 0.0
    relation = Relation.IDENTICAL if a.digest == b.digest else Relation.DUPLICATE
    match = Match(a.path, b.path, 0.0, seconds, 0.0, seconds, 1.0)
    return Pair(a.path, b.path, relation, (match,), 1.0, 1.0)
