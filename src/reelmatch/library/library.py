"""The library: fingerprints of reference videos, kept in a folder and searched."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self, cast

import platformdirs

from reelmatch.activity import Listener
from reelmatch.errors import LibraryError, ReelmatchError
from reelmatch.library import workers
from reelmatch.library.catalogue import Catalogue
from reelmatch.library.index import Index
from reelmatch.library.ingest import ingest, with_library_model
from reelmatch.library.queries import finder, search_each, strict
from reelmatch.library.shelf import Shelf
from reelmatch.library.training import load_model
from reelmatch.methods import NAMES, resolve
from reelmatch.methods.interface import Finder, Method, Ranker
from reelmatch.records import AddReport, Likeness, Match, Problem, Reference
from reelmatch.video.files import PathLike, Paths, as_paths, find_videos, place_of

Matches = list[Match]  # inside the class, `list` is a method
Likenesses = list[Likeness]
References = list[Reference]
Names = list[str]
Files = list[Path]


def default_folder() -> Path:
    named = os.environ.get("REELMATCH_LIBRARY")
    return Path(named) if named else platformdirs.user_data_path("reelmatch", appauthor=False)


class Library:
    """Threads may share one, and several processes may have the same folder open."""

    def __init__(self, folder: PathLike | None = None, *, create: bool = True) -> None:
        self.folder = Path(folder or default_folder()).expanduser().absolute()
        self.catalogue = Catalogue(self.folder, create)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.catalogue.database.close()

    def add(
        self,
        paths: Paths,
        *,
        method: str | Method = "auto",
        quick: bool = False,
        model: PathLike | None = None,
        ray: str | None = None,
        listener: Listener | None = None,
    ) -> AddReport:
        """Make references of these files, and of the videos under these folders.

        `quick` stores sketches, which `find` can only confirm while the files are at hand.
        `model` is a file from `reelmatch train`, for a library that has not used the method yet.
        `ray` spreads the work over the Ray cluster at that address, or over a "local" one.
        """
        problems: list[Problem] = []
        caller = listener or Listener()

        def on_problem(problem: Problem) -> None:
            problems.append(problem)
            caller.on_problem(problem)

        files = find_videos(paths, on_problem)
        with workers.on_ray(ray):
            workers.warm_up(len(files))
            chosen = _configured(resolve(method), quick=quick or None)
            if model is not None:
                chosen = load_model(chosen, Path(model))
            chosen = with_library_model(self.catalogue, chosen, insist=model is not None)
            relay = Listener(caller.on_progress, on_problem)
            stored = sorted(
                (f.path, new) for f, new in ingest(self.catalogue, chosen, files, relay, True)
            )
        self._tidy(chosen)
        return AddReport(
            added=tuple(path for path, new in stored if new),
            unchanged=tuple(path for path, new in stored if not new),
            problems=tuple(problems),
        )

    def find(
        self,
        paths: Paths,
        *,
        method: str | Method = "auto",
        min_score: float | None = None,
        ray: str | None = None,
        listener: Listener | None = None,
    ) -> Matches:
        """Every segment that these videos or still pictures copy from a reference.

        With no `listener`, an unreadable file raises `UnreadableVideo` if it is the only path
        given, and is otherwise logged and passed over.
        """
        with workers.on_ray(ray):
            queries, listener = _queries(paths, listener, stills=True)
            shelf = self._shelf(finder(method, min_score), listener)
            return search_each(partial(_find, shelf, min_score), queries, listener)

    def similar(
        self,
        paths: Paths,
        *,
        method: str | Method = "auto",
        ranking: str | None = None,
        top: int = 10,
        listener: Listener | None = None,
    ) -> Likenesses:
        """For each video, the `top` references that are most like it, best first."""
        queries, listener = _queries(paths, listener)
        ranker = resolve(method)
        if not isinstance(ranker, Ranker):
            raise ReelmatchError(f"{ranker.name} locates copies: use it with `find`")
        if top < 1:
            raise ReelmatchError(f"top must be 1 or more, not {top}")
        shelf = self._shelf(_configured(ranker, ranking=ranking), listener)
        return search_each(partial(_rank, shelf, top), queries, listener)

    def list(self) -> References:
        return self.catalogue.references()

    def remove(self, paths: Paths) -> Names:
        """Forget the references at or under these paths, and return theirs. No file is touched."""
        removed = []
        for path in as_paths(paths):
            removed += self.catalogue.remove(place_of(path))
        for method in self._methods_in_use() if removed else []:
            self._tidy(method)
        return removed

    def check(self) -> int:
        """Verify every stored byte, and rebuild or compact the indexes where needed.

        Returns the number of references. Raises `LibraryError` if the catalogue is damaged.
        """
        database = self.catalogue.database
        if (verdict := database.execute("PRAGMA integrity_check(1)")[0][0]) != "ok":
            raise database.damaged(verdict)
        for kind in self.catalogue.kinds():
            self.catalogue.model(kind)
            for number in self.catalogue.numbers(kind):
                self.catalogue.fingerprint(number)
        for method in self._methods_in_use():
            self._tidy(method, thoroughly=True)
        return self.catalogue.count_references()

    def _tidy(self, method: Method, thoroughly: bool = False) -> None:
        Index(self.catalogue, method).tidy(self.catalogue.reference_paths(method.kind), thoroughly)

    def _methods_in_use(self) -> tuple[Method, ...]:
        kinds, methods = set(self.catalogue.kinds()), []
        for name in NAMES:
            if kinds and (method := resolve(name)).kind in kinds:
                kinds.remove(method.kind)
                methods.append(with_library_model(self.catalogue, method))
        return tuple(methods)

    def _shelf(self, method: Method, listener: Listener) -> Shelf:
        total = self.catalogue.count_references()
        ready = sum(map(len, self.catalogue.reference_paths(method.kind).values()))
        option = "" if method.name == "auto" else f" --method {method.name}"
        remedy = f"`reelmatch add{option} PATH...` adds them"
        if total and not ready:
            raise LibraryError(f"{self.folder} has no {method.name} fingerprints; {remedy}")
        if ready < total:
            cause = f"{total - ready} videos have no {method.name} fingerprints to search; {remedy}"
            listener.on_problem(Problem(str(self.folder), cause, skipped=False))
        if not total:
            listener.on_problem(Problem(str(self.folder), "the library is empty", skipped=False))
        return Shelf(
            self.folder, method.with_model(self.catalogue.model(method.kind) or method.model)
        )


def _configured(method: Method, **options: object) -> Method:
    """The method with the options that are not None, which it must know."""
    given = {name: value for name, value in options.items() if value is not None}
    for name in given:
        if not hasattr(method, name):
            raise ReelmatchError(f"--{name} does not apply to the method {method.name}")
    return cast(Method, replace(cast(Any, method), **given))


def _queries(
    paths: Paths, listener: Listener | None, stills: bool = False
) -> tuple[Files, Listener]:
    named = as_paths(paths)
    if len(named) == 1 and not os.path.isdir(named[0]):  # noqa: PTH112
        listener = strict(listener)
    listener = listener or Listener()
    queries = find_videos(named, listener.on_problem, stills)
    if not queries:
        for path in named:
            listener.on_problem(Problem(str(path), "no video was found there", skipped=False))
    workers.warm_up(len(queries))
    return queries, listener


def _find(shelf: Shelf, min_score: float | None, query: Path) -> Matches:
    matches = cast(Finder, shelf.method).find(query, shelf, min_score)
    return [replace(m, ref_id=path) for m in matches for path in shelf.aliases(m.ref_id)]


def _rank(shelf: Shelf, top: int, query: Path) -> Likenesses:
    ranking = cast(Ranker, shelf.method).rank(query, shelf, top)
    return [replace(r, ref_id=path) for r in ranking for path in shelf.aliases(r.ref_id)][:top]
