"""Find copied video: which videos repeat or contain each other, where, and how they were edited."""

from importlib import import_module
from typing import TYPE_CHECKING

from reelmatch.activity import Listener
from reelmatch.collection.records import (
    Dupes,
    Group,
    Member,
    Pair,
    Plan,
    Quarantined,
    Relation,
    Removal,
    Tally,
    Verdict,
)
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
    from reelmatch.collection.library import Library, dupes
    from reelmatch.features.shots import Keyframe, Shot
    from reelmatch.library.compare import compare
    from reelmatch.library.training import train
    from reelmatch.methods.binary import BinaryMethod
    from reelmatch.methods.fisher import shots

# Imported on first use, so that `reelmatch --help` does not wait for NumPy.
_HOMES = {
    "BinaryMethod": "reelmatch.methods.binary",
    "Keyframe": "reelmatch.features.shots",
    "Shot": "reelmatch.features.shots",
    "shots": "reelmatch.methods.fisher",
    "Library": "reelmatch.collection.library",
    "compare": "reelmatch.library.compare",
    "dupes": "reelmatch.collection.library",
    "train": "reelmatch.library.training",
}

__all__ = [
    "AddReport",
    "BinaryMethod",
    "Dupes",
    "Group",
    "Keyframe",
    "Library",
    "LibraryError",
    "Likeness",
    "Listener",
    "Match",
    "Member",
    "Pair",
    "Plan",
    "Problem",
    "Progress",
    "Quarantined",
    "ReelmatchError",
    "Reference",
    "Region",
    "Relation",
    "Removal",
    "Shot",
    "Tally",
    "UnreadableVideo",
    "Verdict",
    "VideoInfo",
    "compare",
    "dupes",
    "shots",
    "train",
]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'reelmatch' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
