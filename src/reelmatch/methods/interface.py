"""What a method offers the library, and what it may ask of the references."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, Self, TypeVar, runtime_checkable

from reelmatch.arrays import Array, Arrays
from reelmatch.records import Likeness, Match, VideoInfo

T = TypeVar("T")


@dataclass(frozen=True)
class Fingerprint:
    """A `sketch` can only propose a pair. Checking the pair needs the file itself."""

    info: VideoInfo
    arrays: Arrays
    sketch: bool = False


class References(Protocol):
    """The videos to search, as fingerprinted by one method."""

    @property
    def videos(self) -> Mapping[int, str]:
        """Each video's path, by its number."""

    def fingerprint(self, video: int) -> Fingerprint: ...

    def each_segment(self, function: Callable[[Arrays], T]) -> list[T]:
        """Apply a function to results of `Method.index` that hold each video once.

        They are read-only, and may also hold videos that are no longer in `videos`. They may lie
        on other machines, so the function and its result are pickled and should be small.
        """


class Method(Protocol):
    """A frozen record of parameters that knows how to fingerprint a video."""

    @property
    def name(self) -> str:
        """What `--method` calls it."""

    @property
    def kind(self) -> str:
        """Names what `fingerprint` makes, with every parameter but the model that shapes it."""

    @property
    def model(self) -> Arrays:
        """Projections and vocabularies. A library keeps the first that it sees for each kind."""

    def with_model(self, model: Arrays) -> Self: ...

    def fingerprint(self, path: Path) -> Fingerprint: ...

    def index(self, fingerprints: Iterable[tuple[int, Fingerprint]]) -> Arrays:
        """Arrange numbered fingerprints for searching."""


@runtime_checkable
class Finder(Method, Protocol):
    def find(self, path: Path, references: References, min_score: float | None) -> list[Match]:
        """The copied segments. With no `min_score`, the method's own threshold decides."""


@runtime_checkable
class Ranker(Method, Protocol):
    def rank(self, path: Path, references: References, top: int) -> list[Likeness]:
        """The `top` references, most alike first."""


@dataclass(frozen=True)
class InMemory:
    """References that are in no library. A video's number is its place in both sequences."""

    method: Method
    paths: Sequence[str]
    fingerprints: Sequence[Fingerprint]
    _segments: list[Arrays] = field(default_factory=list)

    @property
    def videos(self) -> Mapping[int, str]:
        return dict(enumerate(self.paths))

    def fingerprint(self, video: int) -> Fingerprint:
        return self.fingerprints[video]

    def each_segment(self, function: Callable[[Arrays], T]) -> list[T]:
        if not self._segments:
            self._segments.append(self.method.index(enumerate(self.fingerprints)))
        return [*map(function, self._segments)]


@runtime_checkable
class Trainable(Method, Protocol):
    def sample(self, path: Path, count: int) -> Array:
        """Up to `count` descriptors from one video, a row each."""

    def fit(self, samples: Array, components: int | None) -> Arrays:
        """A model for `with_model`. The same samples give the same model."""
