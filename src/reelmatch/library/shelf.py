"""Stored fingerprints as the `References` that a method searches."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from reelmatch.arrays import Arrays
from reelmatch.errors import LibraryError
from reelmatch.library.catalogue import Catalogue
from reelmatch.library.index import Index
from reelmatch.methods.interface import Fingerprint, Method

T = TypeVar("T")


@dataclass(frozen=True)
class Shelf:
    """The library's references or, given `cached` paths by fingerprint number, those videos.

    It can be sent to a worker, where it opens the catalogue and sees it as it is at that moment.
    `index` names its folder of segments. With None, it only serves fingerprints.
    """

    folder: Path
    method: Method
    cached: Mapping[int, list[str]] | None = None
    index: str | None = "references"

    @cached_property
    def paths(self) -> Mapping[int, list[str]]:
        """Files with the same content share a fingerprint."""
        if self.cached is not None:
            return self.cached
        return self._catalogue.reference_paths(self.method.kind)

    @cached_property
    def videos(self) -> Mapping[int, str]:
        return {number: paths[0] for number, paths in self.paths.items()}

    def aliases(self, path: str) -> list[str]:
        """Every path with the content of one in `videos`."""
        return self._aliases[path]

    def fingerprint(self, video: int) -> Fingerprint:
        if not (fingerprint := self._catalogue.fingerprint(video)):
            raise LibraryError(f"{self.videos[video]} left the library during this run")
        return fingerprint

    def each_segment(self, function: Callable[[Arrays], T]) -> list[T]:
        return [*map(function, self.segments)]

    @cached_property
    def segments(self) -> list[Arrays]:
        if self.index is None:
            return []
        return Index(self._catalogue, self.method, self.index).covering(self.videos)

    @cached_property
    def _catalogue(self) -> Catalogue:
        catalogue = Catalogue(self.folder)
        catalogue.database.freeze()
        return catalogue

    @cached_property
    def _aliases(self) -> dict[str, list[str]]:
        return {paths[0]: paths for paths in self.paths.values()}
