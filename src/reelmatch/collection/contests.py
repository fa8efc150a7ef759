"""Sets of unedited duplicates, each on a common clock and with one file as its keeper."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from reelmatch.collection.inventory import Item
from reelmatch.collection.relations import Link
from reelmatch.collection.timeline import Line


@dataclass
class Contest:
    """Duplicates of one another. `lines` map each content's clock to a common one."""

    lines: dict[str, Line]
    versions: list[list[Item]]  # each holds files with the same bytes, the one to keep first
    keeper: Item
    deposed: set[Item] = field(default_factory=set)

    def to_keeper(self, content: str) -> Line:
        """From this content's clock to the keeper's."""
        return self.lines[content].then(self.lines[self.keeper.content].inverse())


def contests_among(items: Sequence[Item], links: Sequence[Link]) -> Iterator[Contest]:
    """Every item is in one. At first its keeper is simply the preferred file."""
    by_content: dict[str, list[Item]] = defaultdict(list)
    for item in sorted(items, key=preference):
        by_content[item.content].append(item)
    for lines in _clocks(by_content, links):
        versions: dict[tuple[str, str], list[Item]] = defaultdict(list)
        for item in sorted((i for content in lines for i in by_content[content]), key=preference):
            versions[item.content, item.digest].append(item)
        groups = list(versions.values())
        yield Contest(lines, groups, groups[0][0])


def preference(item: Item) -> tuple[object, ...]:
    """All else being equal. An original is older than its copies, and its name is shorter."""
    path = Path(item.path)
    return (
        path.is_symlink(),
        not item.chosen,
        not item.against,
        not item.protected,
        not item.linked,
        item.modified_ns,
        len(path.name),
        item.path,
    )


def why_preferred(item: Item) -> str:
    return "has other names" if item.linked else "is the oldest"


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
