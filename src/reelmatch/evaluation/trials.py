"""One method's answers to every query of a data set, kept on disk as they come."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

from reelmatch.activity import Listener
from reelmatch.arrays import Arrays
from reelmatch.errors import ReelmatchError, UnreadableVideo
from reelmatch.evaluation import baselines
from reelmatch.evaluation.datasets import Dataset
from reelmatch.library import workers
from reelmatch.library.library import Library
from reelmatch.library.shelf import Shelf
from reelmatch.library.training import load_model
from reelmatch.methods import NAMES, resolve
from reelmatch.methods.interface import Finder, Fingerprint, Method, Ranker
from reelmatch.records import TIMES, Problem
from reelmatch.video.files import absolute, as_paths, content_key
from reelmatch.video.preview import measure

_RANKED_ROWS = 1_000_000  # rankings are cut short where all the queries together would list more

Answer = dict[str, Any]  # one query's "rows" and "seconds", in the form that the journal keeps


@dataclass(frozen=True)
class Entrant:
    label: str
    method: Method
    locates: bool  # as `find` does; otherwise it ranks, as `similar` does


@dataclass(frozen=True)
class Trial:
    """`rows` are (query, reference, four times or Nones, score). Rankers give no query hours."""

    rows: list[list[Any]]
    query_hours: float
    ref_hours: float
    bytes_per_video: float


def entrant(spec: str) -> Entrant:
    """From a method's name, then "+hmm" or "+similar" for a ranking, then "@FILE" for a model."""
    named, _, model = spec.partition("@")
    name, plus, ranking = named.lower().partition("+")
    if name not in (known := (*NAMES, *baselines.BASELINES)):
        raise ReelmatchError(f"there is no method {name!r}; choose from {', '.join(known)}")
    method: Any = baselines.named(name) if name in baselines.BASELINES else resolve(name)
    if plus and not (ranking == "similar" and isinstance(method, Ranker)):
        if not hasattr(method, "ranking"):
            raise ReelmatchError(f"+{ranking} does not apply to the method {name}")
        method = replace(method, ranking=ranking)
    if model:
        method, name = load_model(method, *as_paths(model)), f"{name}-{Path(model).stem}"
    return Entrant(f"{name}{plus}{ranking}", method, isinstance(method, Finder) and not plus)


def try_out(
    entry: Entrant, dataset: Dataset, work: Path, min_score: float | None, listener: Listener
) -> Trial:
    """Fingerprint and search whatever an earlier call with this `work` folder has not."""
    method = entry.method
    names = {str(absolute(dataset.folder / name)): name for name in dataset.references}
    model = [
        part for name, array in sorted(method.model.items()) for part in (name, array.tobytes())
    ]
    with Library(work / _digest(method.kind, *model)) as library:
        added = library.add(list(names), method=method, listener=listener)
        usable = {*added.added, *added.unchanged}
        if not usable:
            raise ReelmatchError(f"{dataset.folder}: none of its references could be read")
        library.remove([video.path for video in library.list() if video.path not in usable])
        paths = library.catalogue.reference_paths(method.kind)
        stored = sum(map(library.catalogue.stored_bytes, paths)) / len(paths)
        ref_seconds = sum(video.info.seconds for video in library.list())
    top = None if entry.locates else max(25, _RANKED_ROWS // len(dataset.queries))
    job = partial(_answer, Shelf(library.folder, method), dataset.finds_itself, min_score, top)
    # An answer holds only for these references, which a change of content would renumber.
    terms = _digest(version("reelmatch"), method, min_score, top, dataset.finds_itself, paths)
    answers = _resumed(job, dataset, library.folder / f"answers-{terms}.jsonl", listener)
    rows = [
        [query, names[ref], *rest]
        for query in dataset.queries
        if query in answers
        for ref, *rest in answers[query]["rows"]
    ]
    query_seconds = sum(answer["seconds"] for answer in answers.values())
    return Trial(rows, query_seconds / 3600, ref_seconds / 3600, stored)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _resumed(
    job: Callable[[Path], Answer], dataset: Dataset, journal: Path, listener: Listener
) -> dict[str, Answer]:
    """Each readable query's answer, from the journal or else from the job."""
    kept = {}
    for line in journal.read_bytes().splitlines() if journal.exists() else []:
        try:
            key, answer = json.loads(line)
        except ValueError:  # the line that an interruption cut short
            continue
        kept[key] = answer
    keys = {}
    for name in dataset.queries:
        try:
            keys[dataset.folder / name] = f"{content_key(dataset.folder / name)} {name}"
        except UnreadableVideo as error:
            listener.on_problem(Problem(error.path, error.cause))
    waiting = [path for path, key in keys.items() if key not in kept]
    with journal.open("a", encoding="ascii") as file:
        for path, answer in workers.run(job, waiting, "Searching", listener):
            kept[keys[path]] = answer
            print("\n" + json.dumps([keys[path], answer]), end="", file=file, flush=True)
    return {key.partition(" ")[2]: kept[key] for key in keys.values() if key in kept}


@dataclass(frozen=True)
class _Others:
    """A shelf without one of its paths."""

    shelf: Shelf
    videos: Mapping[int, str]

    def fingerprint(self, video: int) -> Fingerprint:
        return self.shelf.fingerprint(video)

    def each_segment(self, function: Callable[[Arrays], Any]) -> list[Any]:
        return self.shelf.each_segment(function)


def _answer(
    shelf: Shelf, finds_itself: bool, min_score: float | None, top: int | None, query: Path
) -> Answer:
    """The `top` references or, if that is None, the copied segments and the query's length."""
    itself = None if finds_itself else str(absolute(query))
    others = {video: name for video, name in shelf.videos.items() if shelf.paths[video] != [itself]}
    references, seconds = _Others(shelf, others), 0.0
    found: Sequence[Any]
    if top is None:
        found = cast(Finder, shelf.method).find(query, references, min_score)
        seconds = measure(query).seconds
    else:
        found = cast(Ranker, shelf.method).rank(query, references, top)
    rows = [
        [path, *(getattr(row, name, None) for name in TIMES), row.score]
        for row in found
        for path in shelf.aliases(row.ref_id)
        if path != itself
    ]
    return {"rows": rows, "seconds": seconds}
