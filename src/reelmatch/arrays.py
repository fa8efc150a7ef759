"""Named arrays, the one form in which fingerprints, indexes and models are kept. No pickles."""

import io
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = Mapping[str, Array]


def pack(arrays: Arrays) -> bytes:
    """The bytes of an .npz file, whose checksums reveal later damage."""
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def unpack(data: bytes) -> dict[str, Array]:
    return dict(np.load(io.BytesIO(data), allow_pickle=False))


def shipped_model(name: str) -> dict[str, Array]:
    """A model that comes with the package, as made by `reelmatch train`."""
    return unpack((files("reelmatch") / "models" / f"{name}.npz").read_bytes())
