"""Comparing two files, with no library."""

from functools import partial
from pathlib import Path

from reelmatch.activity import Listener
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
    return search_each(search, [first], strict(listener))


def _compare(method: Finder, reference: Path, min_score: float | None, query: Path) -> list[Match]:
    references = InMemory(method, [str(reference)], [method.fingerprint(reference)])
    return method.find(query, references, min_score)
