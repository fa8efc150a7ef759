"""A shelf that Ray tasks can search from any machine, with no access to the library's folder."""

import io
import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar, cast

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

    _shelf: Shelf | None = None

    def fingerprint(self, unopened: list[Any], video: int) -> Fingerprint:
        if self._shelf is None:
            self._shelf = cast(Shelf, ray.get(unopened[0]))
        return self._shelf.fingerprint(video)


class _Holder:
    """Searches some of the segments, which Ray copies to its machine's shared memory once."""

    def each_segment(self, function: Callable[[Arrays], T], *segments: Arrays) -> list[T]:
        self._segments = segments  # or Ray might drop them between calls
        activity.supervisor.threads = 1
        return [*map(function, segments)]


@dataclass(frozen=True)
class _RemoteShelf(Shelf):
    """Each call names what it needs in Ray's store, so an actor that starts anew lacks nothing.

    Of n holders, each has every nth segment.
    """

    librarian: Any = None
    unopened: Any = None
    holders: Sequence[Any] = ()
    stored_segments: Sequence[Any] = ()

    def fingerprint(self, video: int) -> Fingerprint:
        return _answers([self.librarian.fingerprint.remote([self.unopened], video)])[0]

    def each_segment(self, function: Callable[[Arrays], T]) -> list[T]:
        shared, segments, count = ray.put(function), self.stored_segments, len(self.holders)
        shares = _answers(
            [h.each_segment.remote(shared, *segments[i::count]) for i, h in enumerate(self.holders)]
        )
        return [shares[i % count][i // count] for i in range(len(segments))]


@dataclass(frozen=True)
class Portable:
    """A pickled job, and what stands in for each shelf in it."""

    pickled: bytes
    shelves: list[_RemoteShelf]

    def load(self) -> Any:
        shelves = self.shelves

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, number: int) -> Shelf:
                return shelves[number]

        return Unpickler(io.BytesIO(self.pickled)).load()


@contextmanager
def portable(job: object) -> Iterator[Portable]:
    """The job, fit to run anywhere until the block ends."""
    shelves: list[_RemoteShelf] = []

    class Pickler(pickle.Pickler):
        def persistent_id(self, thing: object) -> int | None:
            if not isinstance(thing, Shelf):
                return None
            shelves.append(_served(thing))
            return len(shelves) - 1

    try:
        Pickler(buffer := io.BytesIO()).dump(job)
        yield Portable(buffer.getvalue(), shelves)
    finally:
        for shelf in shelves:
            for actor in (shelf.librarian, *shelf.holders):
                ray.kill(actor)


def _served(shelf: Shelf) -> _RemoteShelf:
    unopened = ray.put(replace(shelf, cached=shelf.paths))
    segments = [ray.put(segment) for segment in shelf.segments]
    cores = {n["NodeID"]: int(n["Resources"].get("CPU", 0)) for n in ray.nodes() if n["Alive"]}
    nodes = [node for node in cores if cores[node]] or [*cores]
    holders = [
        _start(_Holder, node, soft=True, threads=max(1, cores[node]))
        for node in nodes[: len(segments)]
    ]
    librarian = _start(_Librarian, ray.get_runtime_context().get_node_id(), soft=False, threads=1)
    stand_ins = librarian, unopened, holders, segments
    return _RemoteShelf(shelf.folder, shelf.method, shelf.paths, None, *stand_ins)


def _start(kind: type, node: str, soft: bool, threads: int) -> Any:
    """A `soft` actor moves elsewhere if its node is lost."""
    place = NodeAffinitySchedulingStrategy(node, soft)
    return ray.remote(**_ACTOR, scheduling_strategy=place, max_concurrency=threads)(kind).remote()


def _answers(calls: list[Any]) -> list[Any]:
    while ray.wait(calls, num_returns=len(calls), timeout=1)[1]:
        activity.alive()  # waiting for an actor, which may be starting anew, is no hang
    try:
        return ray.get(calls)
    except ray.exceptions.RayTaskError as error:
        raise error.cause from None
    except ray.exceptions.RayError as error:
        raise ReelmatchError(f"the Ray cluster lost part of the index: {error}") from error
