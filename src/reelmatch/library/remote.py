"""A shelf that Ray tasks can search from any machine, with no access to the library's folder."""

import io
import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from reelmatch import activity
from reelmatch.arrays import Arrays
from reelmatch.errors import ReelmatchError
from reelmatch.library.shelf import Shelf
from reelmatch.methods.interface import Fingerprint

T = TypeVar("T")

# Actors only read, so a lost one is made anew and asked again. The tasks that wait for them have
# already reserved the cores.
_ACTOR: dict[str, Any] = {"num_cpus": 0, "max_restarts": 20, "max_task_retries": 20}


class _Librarian:
    """Reads fingerprints from the catalogue, on the machine that has it."""

    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf

    def fingerprint(self, video: int) -> Fingerprint:
        return self._shelf.fingerprint(video)


class _Holder:
    """Keeps some of the segments in its machine's shared memory."""

    def __init__(self, *segments: Arrays) -> None:
        self._segments = segments
        activity.supervisor.threads = 1

    def each_segment(self, function: Callable[[Arrays], T]) -> list[T]:
        return [*map(function, self._segments)]


@dataclass(frozen=True)
class _RemoteShelf(Shelf):
    """Of n holders, each has every nth segment."""

    librarian: Any = None
    holders: Sequence[Any] = ()

    def fingerprint(self, video: int) -> Fingerprint:
        return _answers([self.librarian.fingerprint.remote(video)])[0]

    def each_segment(self, function: Callable[[Arrays], T]) -> list[T]:
        shared = ray.put(function)
        shares = _answers([holder.each_segment.remote(shared) for holder in self.holders])
        count = len(shares)
        return [shares[i % count][i // count] for i in range(sum(map(len, shares)))]


@contextmanager
def portable(job: object) -> Iterator[bytes]:
    """The job pickled, with actors standing in for any shelf in it until the block ends."""
    actors: list[Any] = []
    stored: list[Any] = []  # what a lost holder is made again from

    def served(shelf: Shelf) -> _RemoteShelf:
        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        unopened = replace(shelf, cached=shelf.paths)
        librarian = _start(_Librarian, [unopened], scheduling_strategy=here)
        segments = [ray.put(segment) for segment in shelf.segments]
        nodes = [node for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
        nodes = nodes[: len(segments)] or ray.nodes()[: min(1, len(segments))]
        holders = [
            _start(
                _Holder,
                segments[i :: len(nodes)],
                scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=True),
                max_concurrency=int(node["Resources"].get("CPU", 1)),
            )
            for i, node in enumerate(nodes)
        ]
        actors.extend([librarian, *holders])
        stored.extend(segments)
        return _RemoteShelf(shelf.folder, shelf.method, shelf.paths, None, librarian, holders)

    class Pickler(pickle.Pickler):
        def reducer_override(self, thing: object) -> Any:
            return (_itself, (served(thing),)) if type(thing) is Shelf else NotImplemented

    try:
        Pickler(buffer := io.BytesIO()).dump(job)
        yield buffer.getvalue()
    finally:
        for actor in actors:
            ray.kill(actor)


def _start(kind: type, arguments: Sequence[Any], **options: Any) -> Any:
    return ray.remote(**_ACTOR, **options)(kind).remote(*arguments)


def _itself(thing: T) -> T:
    return thing


def _answers(calls: list[Any]) -> list[Any]:
    while ray.wait(calls, num_returns=len(calls), timeout=1)[1]:
        activity.alive()  # waiting for an actor, which may be starting anew, is no hang
    try:
        return ray.get(calls)
    except ray.exceptions.RayTaskError as error:
        raise error.cause from None
    except ray.exceptions.RayError as error:
        raise ReelmatchError(f"the Ray cluster lost part of the index: {error}") from error
