"""Comparing two files, with no library."""

from functools import partial
from pathlib import Path

from reelmatch.activity import Listener, once
from reelmatch.library import workers
from reelmatch.library.queries import finder, search_each, strict
from reelmatch.methods.interface import Finder, InMemory, Method
from reelmatch.records import Match
from reelmatch.video.files import PathLike, as_paths


def compare(
    query: PathLike,
    reference: PathLike,
    *,
    method: str | Method = "auto",
    min_score: float | None = None,
    listener: Listener | None = None,
) -> list[Match]:
    """The segments that two videos share, in the order in which `query` shows them.

    Raises `UnreadableVideo` unless a `listener` is there to be told instead.
    """
    workers.warm_up(1)
    first, second = as_paths([query, reference])
    search = partial(_compare, finder(method, min_score), second, min_score)
    return search_each(search, [first], once(strict(listener)))


def _compare(method: Finder, reference: Path, min_score: float | None, query: Path) -> list[Match]:
    def search(one: Path, other: Path) -> list[Match]:
        return method.find(
            one, InMemory(method, [str(other)], [method.fingerprint(other)]), min_score
        )

    matches = search(query, reference)
    # The default engine sees the query in more detail, so the inset or edited side belongs there.
    if method.name == "auto" and all(
        m.ref_region.area < 0.6 * m.query_region.area for m in matches
    ):
        turned = sorted(map(Match.turned, search(reference, query)), key=lambda m: m.query_start)
        return max(matches, turned, key=_weight)
    return matches


def _weight(matches: list[Match]) -> float:
    return sum(match.score * (match.query_end - match.query_start) for match in matches)
