"""Finding video files, and naming them by content."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from reelmatch.errors import UnreadableVideo, cause_of
from reelmatch.records import Problem
from reelmatch.video.container import open_file

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]

_ENDINGS = """264 265 3g2 3gp asf avi dav divx dv f4v flv gif h264 h265 hevc ivf m1v m2t m2ts m2v
m4v mk3d mkv mod mov mp4 mpe mpeg mpg mts mxf nut ogm ogv qt rm rmvb tod ts vob webm wmv wtv y4m"""
VIDEO_SUFFIXES = frozenset(f".{ending}" for ending in _ENDINGS.split())
JPEG_SUFFIXES = frozenset([".jpeg", ".jpg"])
PICTURE_SUFFIXES = JPEG_SUFFIXES | {".bmp", ".png", ".tif", ".tiff", ".webp"}
QUARANTINE = ".reelmatch-quarantine"

# Sound and photographs that are kept in the same containers as video.
_LOOKALIKES = re.compile(r"\.(aax|m4[abpr]|mka|weba|wma|avif|cr3|hei[cf]|hif)")
_SIGNATURES = re.compile(
    rb".{4}(ftyp(?!M4[ABP] |avif|crx |hei[cx]|mif1)|(?<=\0...)(moov|mdat|wide))"
    rb"|\x1a\x45\xdf\xa3|RIFF.{4}AVI |FLV\x01|\x30\x26\xb2\x75\x8e\x66|\0\0\x01\xba"
    rb"|OggS.{24,200}\x80theora|\x06\x0e\x2b\x34\x02\x05"
    rb"|(?=.*\0)((G.{187}){5}|(.{4}G.{187}){5})",
    re.DOTALL,
)
# What is in these was thrown away, or is another program's own copy.
_PRIVATE_FOLDERS = re.compile(
    rf"{re.escape(QUARANTINE)}|\.Trash(es|-\d+)?|\$RECYCLE\.BIN|#recycle|@eaDir|\.git",
    re.IGNORECASE,
)

_SAMPLES, _SAMPLE_BYTES = 16, 64 * 1024
WHOLLY_KEYED_BYTES = 4 * _SAMPLES * _SAMPLE_BYTES


def as_paths(paths: Paths) -> list[Path]:
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    # Path.expanduser would raise for a file with a name such as "~draft.mp4".
    return [Path(os.path.expanduser(path)) for path in listed]  # noqa: PTH111


def find_videos(
    paths: Paths, report: Callable[[Problem], None], stills: bool = False
) -> list[Path]:
    """The files named, whatever they are called, and the videos under the folders named.

    With `stills`, a folder that holds no video gives its pictures instead.
    """
    found: dict[Path, Path] = {}
    for path in as_paths(paths):
        files = [path]
        if os.path.isdir(path):  # noqa: PTH112
            everything = list(_walk(path, report))
            files = list(filter(_is_video, everything))
            if stills and not files:
                files = list(filter(_is_picture, everything))
        for file in files:
            found.setdefault(absolute(file), file)
    return list(found.values())


def find_pictures(folder: Path, report: Callable[[Problem], None]) -> list[Path]:
    return list(filter(_is_picture, _walk(folder, report)))


def absolute(path: Path) -> Path:
    """One spelling for each directory entry: folders are resolved, a link to a file is not."""
    return Path(os.path.realpath(path.parent)) / path.name


def place_of(root: Path) -> Path:
    """Where a file or folder that the user names is found among stored paths."""
    return root.resolve() if root.is_dir() else absolute(root)


def _walk(folder: Path, report: Callable[[Problem], None]) -> Iterator[Path]:
    def unlistable(error: OSError) -> None:
        report(Problem(error.filename, cause_of(error)))

    for parent, folders, names in os.walk(folder, onerror=unlistable):
        folders[:] = sorted(name for name in folders if not _PRIVATE_FOLDERS.fullmatch(name))
        for name in sorted(names):
            # macOS keeps a file's attributes in "._name" on foreign disks.
            if not name.startswith("._"):
                yield Path(parent, name)


def _is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES


def _is_video(path: Path) -> bool:
    """By its name, so that a broken one gets reported, or else by how it begins."""
    suffix = path.suffix.lower()
    if suffix in VIDEO_SUFFIXES and suffix not in (".ts", ".mts", ".mod"):  # also source code
        return True
    if _LOOKALIKES.fullmatch(suffix):
        return False
    try:
        with open_file(path) as file:
            start = file.read(1024)
    except (UnreadableVideo, OSError):
        return suffix in VIDEO_SUFFIXES
    if suffix in (".ts", ".mts"):  # a recording may begin anywhere, but it is never text
        return b"\0" in start or b"\xff" in start
    return bool(_SIGNATURES.match(start))


def content_key(path: Path) -> str:
    """A digest of the size and evenly spread samples. Equal keys do not prove equal files."""
    with open_file(path) as file:
        size = os.fstat(file.fileno()).st_size
        digest = hashlib.sha256(str(size).encode())
        try:
            if size <= WHOLLY_KEYED_BYTES:
                digest.update(file.read())
            else:
                for sample in range(_SAMPLES):
                    file.seek((size - _SAMPLE_BYTES) * sample // (_SAMPLES - 1))
                    digest.update(file.read(_SAMPLE_BYTES))
        except OSError as error:
            raise UnreadableVideo(path, cause_of(error)) from error
    return digest.hexdigest()[:32]
