"""What the file system says about a file: its bytes, its other names, and its companions."""

import hashlib
import os
import stat
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from reelmatch import activity
from reelmatch.errors import UnreadableVideo, cause_of
from reelmatch.video.container import open_file
from reelmatch.video.files import QUARANTINE

_COMPANIONS = {
    **dict.fromkeys([".heic", ".heif", ".jpg", ".jpeg", ".dng"], "Live Photo or picture"),
    **dict.fromkeys([".srt", ".ass", ".ssa", ".sub", ".idx", ".sup", ".vtt"], "subtitle file"),
    **dict.fromkeys([".xmp", ".aae"], "sidecar"),
}


class Stamp(NamedTuple):
    """Any write changes `changed_ns`, even one that puts the modification time back."""

    device: int
    inode: int
    size: int
    modified_ns: int
    changed_ns: int


def stamp(path: Path) -> Stamp:
    try:
        s = path.stat()
    except OSError as error:
        raise UnreadableVideo(path, cause_of(error)) from error
    return Stamp(s.st_dev, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns)


def read_digest(path: Path) -> tuple[Stamp, str]:
    """The SHA-256 of the whole file, and the stamp that it had throughout."""
    before, digest = stamp(path), hashlib.sha256()
    with open_file(path) as file:
        try:
            while block := file.read(2**20):
                digest.update(block)
                activity.alive(min(1.0, file.tell() / max(1, before.size)))
        except OSError as error:
            raise UnreadableVideo(path, cause_of(error)) from error
    if stamp(path) != before:
        raise UnreadableVideo(path, "it changed while it was being read")
    return before, digest.hexdigest()


def in_quarantine(path: Path) -> bool:
    return QUARANTINE in Path(os.path.realpath(path)).parts


def is_away(folder: Path) -> bool:
    """An unplugged drive leaves no folder, or an empty one."""
    try:
        with os.scandir(folder) as names:
            return next(names, None) is None
    except OSError:
        return True


def can_keep(path: Path) -> bool:
    """Whether it is a file in its own right: no link, and in no quarantine."""
    try:
        return stat.S_ISREG(path.lstat().st_mode) and not in_quarantine(path)
    except OSError:
        return False


class Companions:
    """Files that belong to a video by their name, such as IMG_1.HEIC or film.en.srt."""

    def __init__(self) -> None:
        self._folders: dict[Path, dict[str, list[Path]]] = {}

    def of(self, video: Path) -> list[Path]:
        if video.parent not in self._folders:
            self._folders[video.parent] = _by_stem(video.parent)
        return self._folders[video.parent].get(video.stem.casefold(), [])

    def lacking(self, video: Path, keeper: Path) -> list[str]:
        """The video's companions of which the keeper has no exact copy, in words."""
        if not (own := self.of(video)):
            return []
        kept = {_bytes_of(path) for path in self.of(keeper)}
        lost = [path for path in own if _bytes_of(path) not in kept]
        return [f"its {_COMPANIONS[path.suffix.lower()]} {path.name}" for path in lost]


def _by_stem(folder: Path) -> dict[str, list[Path]]:
    found = defaultdict(list)
    try:
        names = sorted(folder.iterdir())
    except OSError as error:
        raise UnreadableVideo(folder, cause_of(error)) from error
    for path in names:
        if path.suffix.lower() in _COMPANIONS:
            parts = path.name.casefold().split(".")
            for count in range(max(1, len(parts) - 3), len(parts)):
                found[".".join(parts[:count])].append(path)
    return found


def _bytes_of(path: Path) -> str | Path:
    try:
        return read_digest(path)[1]
    except UnreadableVideo:
        return path  # equal to nothing but itself
