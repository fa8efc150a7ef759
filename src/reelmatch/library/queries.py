"""Running a search for each of several query files, and gathering the answers in order."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from reelmatch.activity import Listener
from reelmatch.errors import ReelmatchError, UnreadableVideo
from reelmatch.library import workers
from reelmatch.methods import resolve
from reelmatch.methods.interface import Finder, Method
from reelmatch.records import Problem

T = TypeVar("T")


def finder(method: str | Method, min_score: float | None) -> Finder:
    resolved = resolve(method)
    if not isinstance(resolved, Finder):
        raise ReelmatchError(f"{resolved.name} ranks whole videos: use it with `similar`")
    if min_score is not None and not min_score >= 0:
        raise ReelmatchError(f"the minimum score must be 0 or more, not {min_score}")
    return resolved


def strict(listener: Listener | None = None) -> Listener:
    """The caller's listener or, by default, one for which an unreadable file is an error."""

    def on_problem(problem: Problem) -> None:
        if problem.skipped:
            raise UnreadableVideo(problem.path, problem.cause)
        Listener().on_problem(problem)

    return listener or Listener(on_problem=on_problem)


def search_each(
    search: Callable[[Path], list[T]], queries: Sequence[Path], listener: Listener
) -> list[T]:
    answers = dict(workers.run(search, queries, "Searching", listener))
    return [row for query in queries for row in answers.get(query, [])]
