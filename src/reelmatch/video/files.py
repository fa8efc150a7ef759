"""Finding video files, and naming them by content."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from reelmatch.errors import UnreadableVideo
from reelmatch.records import Problem
from reelmatch.video.container import open_file

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]

_ENDINGS = """264 265 3g2 3gp asf avi dav divx dv f4v flv gif h264 h265 hevc ivf m1v m2t m2ts m2v
m4v mk3d mkv mod mov mp4 mpe mpeg mpg mts mxf nut ogm ogv qt rm rmvb tod ts vob webm wmv wtv y4m"""
VIDEO_SUFFIXES = frozenset(f".{ending}" for ending in _ENDINGS.split())
PICTURE_SUFFIXES = frozenset([".jpeg", ".jpg", ".png", ".webp"])
QUARANTINE = ".reelmatch-quarantine"

_SAMPLES, _SAMPLE_BYTES = 16, 64 * 1024


def as_paths(paths: Paths) -> list[Path]:
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    return [Path(path).expanduser() for path in listed]


def find_videos(paths: Paths, report: Callable[[Problem], None]) -> list[Path]:
    """The files named, whatever they are called, and the videos under the folders named."""
    found: dict[Path, Path] = {}
    for path in as_paths(paths):
        for file in _walk(path, report) if os.path.isdir(path) else [path]:  # noqa: PTH112
            found.setdefault(absolute(file), file)
    return list(found.values())


def absolute(path: Path) -> Path:
    """One spelling for each directory entry: folders are resolved, a link to a file is not."""
    return Path(os.path.realpath(path.parent)) / path.name


def _walk(folder: Path, report: Callable[[Problem], None]) -> Iterator[Path]:
    def unlistable(error: OSError) -> None:
        report(Problem(error.filename, str(error.strerror).lower()))

    for parent, folders, names in os.walk(folder, onerror=unlistable):
        folders[:] = sorted(name for name in folders if name != QUARANTINE)
        for name in sorted(names):
            # macOS keeps a file's attributes in "._name" on foreign disks.
            if Path(name).suffix.lower() in VIDEO_SUFFIXES and not name.startswith("._"):
                yield Path(parent, name)


def content_key(path: Path) -> str:
    """A digest of the size and evenly spread samples. Equal keys do not prove equal files."""
    with open_file(path) as file:
        size = os.fstat(file.fileno()).st_size
        digest = hashlib.sha256(str(size).encode())
        try:
            if size <= 4 * _SAMPLES * _SAMPLE_BYTES:
                digest.update(file.read())
            else:
                for sample in range(_SAMPLES):
                    file.seek((size - _SAMPLE_BYTES) * sample // (_SAMPLES - 1))
                    digest.update(file.read(_SAMPLE_BYTES))
        except OSError as error:
            raise UnreadableVideo(path, str(error.strerror).lower()) from error
    return digest.hexdigest()[:32]
