"""The steps of a search that run in workers. Their results are JSON values, ready to be cached."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, cast

from reelmatch.collection.relations import blank_seconds
from reelmatch.library.catalogue import Catalogue
from reelmatch.library.index import Index
from reelmatch.library.shelf import Shelf
from reelmatch.methods.auto.sketch import Lead, leads
from reelmatch.methods.interface import Finder, InMemory, References
from reelmatch.records import Match, Region

_SOURCES = 2  # further leads, to the videos likeliest to be what all the others were cut from

Result = dict[str, Any]  # what one query shares with one reference; empty if nothing


@contextmanager
def indexed(catalogue: Catalogue, shelf: Shelf) -> Iterator[Shelf]:
    """The shelf with an index of its own, so that no video from elsewhere crowds its lists."""
    parent = catalogue.folder / "index" / "cache"
    parent.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=parent))
    try:
        name = f"cache/{folder.name}"
        Index(catalogue, shelf.method, name).covering(shelf.videos)
        yield replace(shelf, index=name)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def leads_to_follow(
    shelf: Shelf, numbers: Mapping[str, int], ranks: Mapping[int, int], most: int, path: Path
) -> tuple[list[tuple[str, float]], bool]:
    """The best `most` for each moment as (path, support), and whether there were more.

    A video with a higher rank is a likelier source.
    """
    found = leads(numbers[str(path)], shelf)
    followed: list[Lead] = []
    for lead in found:
        moments = lead.start, (lead.start + lead.end) / 2, lead.end
        if any(sum(f.start - 3 <= t <= f.end + 3 for f in followed) < most for t in moments):
            followed.append(lead)
    crowded = len(followed) < len(found)
    sources = sorted(found, key=lambda lead: ranks[lead.video])[-_SOURCES:]
    followed += [lead for lead in sources if lead not in followed]
    return [(shelf.videos[lead.video], lead.support) for lead in followed], crowded


def find_among(shelf: Shelf, chosen: Mapping[Path, list[int]], path: Path) -> dict[str, Result]:
    """By reference's path."""
    paths = [shelf.videos[number] for number in chosen[path]]
    references = InMemory(shelf.method, paths, [*map(shelf.fingerprint, chosen[path])])
    return _find(path, shelf, references, {other: i for i, other in enumerate(paths)})


def find_anywhere(shelf: Shelf, numbers: Mapping[str, int], path: Path) -> dict[str, Result]:
    videos, own = cast(dict[int, str], shelf.videos), numbers.get(str(path), 0)
    name = videos.pop(own, None)  # a copy of the mapping for each query would be quadratic
    try:
        return _find(path, shelf, shelf, numbers)
    finally:
        if name:
            videos[own] = name


def matches_in(result: Result, query: str, reference: str) -> list[Match]:
    return [
        Match(
            **fields
            | {name: Region(**fields[name]) for name in ("query_region", "ref_region")}
            | {"query_id": query, "ref_id": reference}
        )
        for fields in result["matches"]
    ]


def _find(
    path: Path, shelf: Shelf, references: References, numbers: Mapping[str, int]
) -> dict[str, Result]:
    found: dict[str, list[Match]] = defaultdict(list)
    matches = cast(Finder, shelf.method).find(path, references, None)
    # One place for each segment, or a video that shows a clip twice would be its duplicate.
    firsts = {(m.ref_id, m.query_start): m for m in reversed(matches)}
    for match in reversed(firsts.values()):
        found[match.ref_id].append(replace(match, query_id="", ref_id=""))
    return {
        other: {
            "matches": [asdict(match) for match in matches],
            "blank": blank_seconds(references.fingerprint(numbers[other]), matches),
        }
        for other, matches in found.items()
    }
