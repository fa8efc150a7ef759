"""Whether a file stops before its own structure says it should.

FFmpeg takes the end of the file for the end of the video, and a stated duration is only a hint.
"""

import os
from collections.abc import Callable
from typing import BinaryIO

_Read = Callable[[int, int], bytes]  # (offset, count)

_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_MOST_BOXES = 100_000


def is_cut_short(file: BinaryIO, format_name: str) -> bool:
    """False where the format cannot tell. It leaves the file's position as it was."""

    def read(offset: int, count: int) -> bytes:
        file.seek(max(0, offset))
        return file.read(count)

    test, position = _TESTS.get(format_name.split(",")[0]), file.tell()
    try:
        return bool(test and test(read, os.fstat(file.fileno()).st_size))
    finally:
        file.seek(position)


def _mov(read: _Read, size: int) -> bool:
    offset = 0
    for _ in range(_MOST_BOXES):
        box = read(offset, 16)
        length = int.from_bytes(box[:4])
        length = int.from_bytes(box[8:]) if length == 1 else length
        if length < 8:  # the end, or a box that runs to it
            break
        if (offset := offset + length) > size:
            return box[4:8] in (b"mdat", b"moof", b"moov")  # phones append data of their own
    return False


def _matroska(read: _Read, size: int) -> bool:
    before, _, after = read(0, 256).partition(b"\x18\x53\x80\x67")  # the segment's id
    width = 9 - int.from_bytes(after[:1]).bit_length()
    unknown = 2 ** (7 * width) - 1  # as written by a live recording
    length = int.from_bytes(after[:width]) & unknown
    return length != unknown and len(before) + 4 + width + length > size


def _avi(read: _Read, size: int) -> bool:
    offset = 0
    while (chunk := read(offset, 8)).startswith(b"RIFF") and chunk[4:] != b"\xff" * 4:
        offset += 8 + int.from_bytes(chunk[4:], "little")
    return offset > size


def _asf(read: _Read, size: int) -> bool:
    properties = read(0, 4096).partition(_ASF_FILE_PROPERTIES)[2]
    return int.from_bytes(properties[24:32], "little") > size


def _flv(read: _Read, size: int) -> bool:
    length = int.from_bytes(read(size - 4, 4))  # each tag is followed by its own length
    return int.from_bytes(read(size - 3 - length, 3)) != length - 11


def _ogg(read: _Read, size: int) -> bool:
    page = read(size - 2**16, 2**16).rpartition(b"OggS\0")[2]
    if len(page) < 22:
        return True
    segments = page[22 : 22 + page[21]]
    return len(page) < 22 + page[21] + sum(segments)


_TESTS: dict[str, Callable[[_Read, int], bool]] = {
    "mov": _mov,
    "matroska": _matroska,
    "avi": _avi,
    "asf": _asf,
    "flv": _flv,
    "ogg": _ogg,
    "mpegts": lambda read, size: all(size % packet for packet in (188, 192, 204)),
    "gif": lambda read, size: b"\0;" not in read(size - 16, 16),
}
