"""An index segment on disk: a line of JSON that locates the arrays, then the arrays themselves.

A segment is named for its checksum, and its modification time is set from that too. Any write
changes the time, so only a segment that was touched or copied needs reading in full to be trusted.
"""

import json
import mmap
import os
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reelmatch.arrays import Arrays

SUFFIX = ".segment"
_ALIGNMENT = 64


@dataclass(frozen=True, eq=False)
class Segment:
    """`weights` holds, by number, the stored bytes of each fingerprint that it was built from."""

    path: Path
    weights: dict[int, int]
    arrays: Arrays


def write_segment(folder: Path, weights: dict[int, int], arrays: Arrays) -> Path:
    layout, offset, parts = {}, 0, []
    for name, array in arrays.items():
        layout[name] = [array.dtype.str, array.shape, offset]
        padding = bytes(-array.nbytes % _ALIGNMENT)
        parts += [np.ascontiguousarray(array).reshape(-1).view(np.uint8).data, memoryview(padding)]
        offset += array.nbytes + len(padding)
    header = json.dumps({"weights": list(weights.items()), "arrays": layout}).encode()
    header += b" " * (-(len(header) + 1) % _ALIGNMENT) + b"\n"
    draft, checksum = folder / "draft", 0
    try:
        with draft.open("wb") as file:
            for part in [memoryview(header), *parts]:
                file.write(part)
                checksum = zlib.crc32(part, checksum)
            file.flush()
            os.fsync(file.fileno())
        path = folder / f"{min(weights)}-{max(weights)}-{checksum:08x}{SUFFIX}"
        os.utime(draft, (_seal(path), _seal(path)))
        return draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_segment(path: Path, verify: bool = False) -> Segment | None:
    """Map a segment into memory. None if it is damaged."""
    try:
        with path.open("rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if verify or path.stat().st_mtime != _seal(path):
            if zlib.crc32(data) != _checksum(path):
                return None
            with suppress(OSError):  # a read-only disk
                os.utime(path, (_seal(path), _seal(path)))
        header = json.loads(data.readline())
        arrays = {
            name: np.ndarray(shape, dtype, data, data.tell() + offset)
            for name, (dtype, shape, offset) in header["arrays"].items()
        }
    except (ValueError, TypeError, KeyError, OSError):
        return None
    return Segment(path, dict(header["weights"]), arrays)


def _checksum(path: Path) -> int:
    return int(path.stem[-8:], 16)


def _seal(path: Path) -> int:
    """An even second in 2020 or 2021, which every file system can store."""
    return 1_580_000_000 + 2 * (_checksum(path) % 2**24)
