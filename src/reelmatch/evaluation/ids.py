"""Telling which video an id means, when one table has paths and another has stems."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from reelmatch.video.files import PICTURE_SUFFIXES, VIDEO_SUFFIXES
from reelmatch.words import guarded

_SUFFIXES = VIDEO_SUFFIXES | PICTURE_SUFFIXES


def unguarded(cell: str) -> str:
    """Without the apostrophe that our own tables put before what looks like a formula."""
    cell = cell.strip()
    return cell[1:].strip() if cell[:1] == "'" and guarded(cell[1:]) == cell else cell


def _parts(name: str) -> tuple[str, str, str]:
    """The folders, the stem and the suffix."""
    folders, _, file = unicodedata.normalize("NFC", name).replace("\\", "/").rpartition("/")
    stem, dot, suffix = file.rpartition(".")
    suffix = dot + suffix.lower()
    # The dot in a stem such as "take.2" begins no suffix.
    if stem and (folders or suffix in _SUFFIXES):
        return folders, stem, suffix
    return folders, file, ""


def _loosely(stem: str) -> str:
    """Spreadsheets drop leading zeros and add capitals, and VSC2022 lets 12 stand for Q000012."""
    if len(stem) == 7 and stem[0] in "QR" and stem[1:].isdigit():
        stem = stem[1:]
    return stem.lstrip("0") if stem.isdigit() else stem.casefold()


def _agree(one: tuple[str, str, str], other: tuple[str, str, str]) -> bool:
    """Whether the folders and suffixes are the same, as far as both ids give them."""
    if one[2] and other[2] and one[2] != other[2]:
        return False
    if not (one[0] and other[0]):
        return True
    upwards = ([f for f in parts[0].split("/")[::-1] if f.strip(".")] for parts in (one, other))
    return all(a == b for a, b in zip(*upwards, strict=False))


def rivals(known: str, names: list[str]) -> tuple[list[str], str | None]:
    """The names that fit `known` best, fullest first, and any that is another file than that."""
    best = [name for name in names if _parts(name)[1] == _parts(known)[1]] or names
    best = sorted(best, key=len, reverse=True)
    return best, next((name for name in best if not _agree(_parts(name), _parts(best[0]))), None)


class Names:
    """Known ids, to be looked up by any other way of writing them."""

    def __init__(self, known: Iterable[str]) -> None:
        self._parts = {name: _parts(name) for name in known if name}
        self._alike: dict[str, list[str]] = defaultdict(list)
        for name, (_, stem, _) in self._parts.items():
            self._alike[_loosely(stem)].append(name)

    def meant_by(self, name: str) -> list[str]:
        """The known ids that `name` may stand for."""
        if name in self._parts:
            return [name]
        parts = _parts(name)
        alike = self._alike.get(_loosely(parts[1]))
        if not alike:  # but the stem of "clip.mp4.webm" may be known, and taken for a file name
            return [parts[1]] if parts[1] in self._parts else []
        if len(alike) > 1:
            alike = [known for known in alike if self._parts[known][1] == parts[1]] or alike
        return [known for known in alike if _agree(parts, self._parts[known])]
