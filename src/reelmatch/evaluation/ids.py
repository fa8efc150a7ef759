"""Telling which video an id means, when one table has paths and another has stems."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from reelmatch.video.files import VIDEO_SUFFIXES

PICTURE_SUFFIXES = frozenset([".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"])

_SUFFIXES = VIDEO_SUFFIXES | PICTURE_SUFFIXES
_GUARDED = re.compile(r"'\s*[=+\-@]")
_NUMBERED = re.compile(r"(?:[QR](?=\d{6}$))?0*(\d+)")


class _Parts(NamedTuple):
    folders: str
    stem: str
    suffix: str


def guarded(cell: object) -> object:
    """With an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _GUARDED.match(f"'{cell}") else cell


def unguarded(cell: str) -> str:
    cell = cell.strip()
    return cell[1:].strip() if cell[:1] == "'" and _GUARDED.match(cell) else cell


def _parts(name: str) -> _Parts:
    folders, _, file = unicodedata.normalize("NFC", name).replace("\\", "/").rpartition("/")
    stem, dot, suffix = file.rpartition(".")
    suffix = dot + suffix.lower()
    # The dot in a stem such as "take.2" begins no suffix.
    if stem and (folders or suffix in _SUFFIXES):
        return _Parts(folders, stem, suffix)
    return _Parts(folders, file, "")


def could_be_one(first: str, second: str) -> bool:
    """Whether the folders and suffixes agree, as far as both ids give them."""
    one, other = _parts(first), _parts(second)
    if one.suffix and other.suffix and one.suffix != other.suffix:
        return False
    if not (one.folders and other.folders):
        return True
    upwards = (
        [folder for folder in reversed(parts.folders.split("/")) if folder.strip(".")]
        for parts in (one, other)
    )
    return all(a == b for a, b in zip(*upwards, strict=False))


class Names:
    """Known ids, to be looked up by any other way of writing them."""

    def __init__(self, known: Iterable[str]) -> None:
        self._known = dict.fromkeys(known)
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        self._by_number: dict[str, list[str]] = defaultdict(list)
        for name in self._known:
            stem = _parts(name).stem
            self._by_stem[stem].append(name)
            # Spreadsheets drop leading zeros, and VSC2022 lets 12 stand for Q000012.
            if number := _NUMBERED.fullmatch(stem):
                self._by_number[number[1]].append(name)

    def meant_by(self, name: str) -> list[str]:
        """The known ids that `name` may stand for."""
        if name in self._known:
            return [name]
        stem = _parts(name).stem
        alike = self._by_stem.get(stem)
        if not alike and stem in self._known:  # the stem of "clip.mp4.webm" looks like a name
            return [stem]
        if not alike and self._by_number and (number := _NUMBERED.fullmatch(stem)):
            alike = [
                known
                for known in self._by_number.get(number[1], ())
                if number[1] in (stem, _parts(known).stem)
            ]
        return [known for known in alike if could_be_one(name, known)] if alike else []
