"""Bringing files into the catalogue, decoding only content that it does not know yet."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from reelmatch.activity import Listener
from reelmatch.errors import LibraryError, UnreadableVideo
from reelmatch.library import workers
from reelmatch.library.catalogue import Catalogue, File, Packed
from reelmatch.methods.interface import Method
from reelmatch.records import Problem, Progress


def with_library_model(catalogue: Catalogue, method: Method, insist: bool = False) -> Method:
    """The method with the model that this library keeps for it, which the first use sets."""
    if (model := catalogue.model(method.kind)) is None:
        catalogue.keep_model(method.kind, method.model)
        model = catalogue.model(method.kind) or {}
    if insist and not all(np.array_equal(model.get(k, ()), v) for k, v in method.model.items()):
        raise LibraryError(
            f"{catalogue.folder} already uses another model for {method.name}; "
            "fingerprints from two models cannot be compared, so use a new library"
        )
    return method.with_model(model)


def ingest(
    catalogue: Catalogue, method: Method, paths: Sequence[Path], listener: Listener, reference: bool
) -> Iterator[tuple[File, bool]]:
    """Store each readable file in a transaction of its own. Yield it, and whether it was new."""
    sketch = getattr(method, "quick", False)
    unknown: dict[str, list[tuple[Path, File]]] = defaultdict(list)
    for count, path in enumerate(paths):
        listener.on_progress(Progress("Looking for changes", count, len(paths), count / len(paths)))
        try:
            file = catalogue.identify(path)
        except UnreadableVideo as error:
            listener.on_problem(Problem(error.path, error.cause))
            continue
        if catalogue.has(file.content, method.kind, sketch):
            yield file, catalogue.store(file, method.kind, None, reference)
        else:
            unknown[file.content].append((path, file))

    twins = {group[0][0]: group for group in unknown.values()}

    def tell_for_each_twin(problem: Problem) -> None:
        for path in [str(path) for path, _ in twins.get(Path(problem.path), [])] or [problem.path]:
            listener.on_problem(Problem(path, problem.cause, problem.skipped))

    relay = Listener(listener.on_progress, tell_for_each_twin)
    for first, packed in workers.run(partial(_packed, method), [*twins], "Fingerprinting", relay):
        if not _unchanged(catalogue, *twins[first][0]):
            tell_for_each_twin(Problem(str(first), "it changed while it was being read"))
            continue
        for _, file in twins[first]:
            yield file, catalogue.store(file, method.kind, packed, reference)


def _packed(method: Method, path: Path) -> Packed:
    return Packed.of(method.fingerprint(path))


def _unchanged(catalogue: Catalogue, path: Path, file: File) -> bool:
    try:
        return catalogue.identify(path).content == file.content
    except UnreadableVideo:
        return False
