"""Keeping a folder of index segments in step with the catalogue. Any of them can be rebuilt."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from reelmatch import activity
from reelmatch.arrays import Arrays
from reelmatch.errors import LibraryError
from reelmatch.library.catalogue import Catalogue
from reelmatch.library.segment import SUFFIX, Segment, read_segment, write_segment
from reelmatch.methods.interface import Fingerprint, Method

# In bytes of stored fingerprints. The first bounds the memory for building a segment, and the
# second how much old work one small addition may redo.
_LARGEST = 200 * 2**20
_SMALL = 16 * 2**20


@dataclass(frozen=True)
class Index:
    """One method's index. References and cached videos are on separate shelves."""

    catalogue: Catalogue
    method: Method
    shelf: str = "references"

    def covering(self, numbers: Collection[int]) -> list[Arrays]:
        """The segments that hold these fingerprints, after indexing any that are missing."""
        in_memory = []
        try:
            with self._locked():
                segments = self._extend(self._read(), numbers)
        except OSError:  # a disk that is full or read-only can still be searched
            segments = self._read()
            in_memory = [self._arrays(b) for b in _batches(self._missing(segments, numbers))]
        return [s.arrays for s in segments if any(n in numbers for n in s.weights)] + in_memory

    def tidy(self, numbers: Collection[int], thoroughly: bool = False) -> None:
        """Also rebuild segments that mostly hold removed videos.

        Done `thoroughly`, it verifies every checksum and merges segments that are far from full.
        """
        try:
            self._tidy(numbers, thoroughly)
        except OSError as error:
            raise LibraryError(f"cannot write the index in {self._folder}: {error}") from error

    def _tidy(self, numbers: Collection[int], thoroughly: bool) -> None:
        with self._locked():
            stored, kept = self.catalogue.numbers(self.method.kind), []
            segments = self._read(verify=thoroughly)
            small = [s for s in segments if thoroughly and _weight(s) < _LARGEST / 4]
            for segment in segments:
                live = sum(size for number, size in segment.weights.items() if number in stored)
                if live <= _weight(segment) / 2 or (len(small) > 1 and segment in small):
                    _delete(segment.path)
                else:
                    kept.append(segment)
            self._extend(kept, numbers)

    @property
    def _folder(self) -> Path:
        name = re.sub(r"[^\w.-]", "_", self.method.kind)
        return self.catalogue.folder / "index" / self.shelf / name

    @cached_property
    def _layout(self) -> set[str]:
        return set(self.method.index([]))

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self._folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._folder / "lock")
        while not lock.is_locked:
            activity.alive()  # waiting for another process's index is no hang
            with suppress(Timeout):
                lock.acquire(timeout=1)
        try:
            yield
        finally:
            lock.release()

    def _read(self, verify: bool = False) -> list[Segment]:
        """Sound segments, largest first. An interrupted merge leaves smaller ones that repeat."""
        found = {path: read_segment(path, verify) for path in self._folder.glob(f"*{SUFFIX}")}
        segments: list[Segment] = []
        covered: set[int] = set()
        for segment in sorted(filter(None, found.values()), key=_weight, reverse=True):
            if covered.isdisjoint(segment.weights) and self._belongs(segment):
                covered.update(segment.weights)
                segments.append(segment)
        for path in found.keys() - {segment.path for segment in segments}:
            _delete(path)
        return segments

    def _belongs(self, segment: Segment) -> bool:
        """A catalogue that was restored or begun anew gives its last numbers to other videos.

        Another version of the method may also have laid out its index differently.
        """
        if segment.arrays.keys() != self._layout:
            return False
        for number in sorted(segment.weights, reverse=True):
            if size := self.catalogue.stored_bytes(number):
                return size == segment.weights[number]
        return True

    def _missing(self, segments: list[Segment], numbers: Collection[int]) -> dict[int, int]:
        missing = set(numbers).difference(*(segment.weights for segment in segments))
        return {number: self.catalogue.stored_bytes(number) for number in missing}

    def _extend(self, segments: list[Segment], numbers: Collection[int]) -> list[Segment]:
        weights, latest = self._missing(segments, numbers), self.catalogue.latest_number()
        merged, total = [], sum(weights.values())
        # Absorbing segments of about the new one's size keeps their count logarithmic.
        while segments and _weight(segments[-1]) <= min(2 * total, _SMALL):
            if max(segments[-1].weights) > latest:  # written since our view of the catalogue
                break
            merged.append(segments.pop())
            weights |= {n: self.catalogue.stored_bytes(n) for n in merged[-1].weights}
            total += _weight(merged[-1])
        still_stored = {number: size for number, size in weights.items() if size}
        built = [self._build(batch) for batch in _batches(still_stored)]
        for path in {segment.path for segment in merged} - {segment.path for segment in built}:
            _delete(path)
        return segments + built

    def _arrays(self, weights: dict[int, int]) -> Arrays:
        def fingerprints() -> Iterator[tuple[int, Fingerprint]]:
            for number in weights:
                activity.alive()
                if fingerprint := self.catalogue.fingerprint(number):
                    yield number, fingerprint

        return self.method.index(fingerprints())

    def _build(self, weights: dict[int, int]) -> Segment:
        path = write_segment(self._folder, weights, self._arrays(weights))
        if not (segment := read_segment(path)):
            raise LibraryError(f"{path} did not read back as it was written")
        return segment


def _batches(weights: dict[int, int]) -> Iterator[dict[int, int]]:
    batch: dict[int, int] = {}
    total = 0
    for number in sorted(weights):
        if batch and total + weights[number] > _LARGEST:
            yield batch
            batch, total = {}, 0
        batch[number] = weights[number]
        total += weights[number]
    if batch:
        yield batch


def _weight(segment: Segment) -> int:
    return sum(segment.weights.values())


def _delete(path: Path) -> None:
    with suppress(OSError):  # Windows cannot while a reader has it mapped; it goes next time
        path.unlink()
