"""Find copied video: which videos repeat or contain each other, where, and how they were edited."""

from importlib import import_module
from typing import TYPE_CHECKING

from reelmatch.activity import Listener
from reelmatch.errors import LibraryError, ReelmatchError, UnreadableVideo
from reelmatch.records import (
    AddReport,
    Likeness,
    Match,
    Problem,
    Progress,
    Reference,
    Region,
    VideoInfo,
)

if TYPE_CHECKING:
    from reelmatch.library.compare import compare
    from reelmatch.library.library import Library
    from reelmatch.library.training import train

# Imported on first use, so that `reelmatch --help` does not wait for NumPy.
_HOMES = {
    "Library": "reelmatch.library.library",
    "compare": "reelmatch.library.compare",
    "train": "reelmatch.library.training",
}

__all__ = [
    "AddReport",
    "Library",
    "LibraryError",
    "Likeness",
    "Listener",
    "Match",
    "Problem",
    "Progress",
    "ReelmatchError",
    "Reference",
    "Region",
    "UnreadableVideo",
    "VideoInfo",
    "compare",
    "train",
]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'reelmatch' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
