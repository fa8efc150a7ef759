"""One clean's quarantine in one folder, and the journal that explains it without any library.

    FOLDER/.reelmatch-quarantine/CLEAN.jsonl    a line for each file, on disk before the file moves
    FOLDER/.reelmatch-quarantine/CLEAN/NAME     the file

Each move is one rename within the folder's own volume, so a file is always in one of two places.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from reelmatch.video.files import QUARANTINE

_SUFFIX = ".jsonl"


@dataclass(frozen=True)
class Entry:
    """`path` is where the file was at the time; its folder may have been renamed since."""

    path: str
    digest: str
    keeper: str
    keeper_content: str
    keeper_digest: str


@dataclass(frozen=True, order=True)
class Journal:
    clean: str
    folder: Path

    @property
    def file(self) -> Path:
        return self.folder / QUARANTINE / f"{self.clean}{_SUFFIX}"

    @property
    def store(self) -> Path:
        return self.folder / QUARANTINE / self.clean

    def record(self, entry: Entry) -> None:
        if self.file.parent.is_symlink():
            raise OSError(0, f"{QUARANTINE} is a link")
        self.store.mkdir(parents=True, exist_ok=True)
        with self.file.open("a", encoding="ascii") as file:
            # The line before may have been cut short by a full disk.
            file.write(f"\n{json.dumps(asdict(entry))}")
            file.flush()
            os.fsync(file.fileno())
        for folder in (self.file.parent, self.folder):
            _flush(folder)

    def entries(self) -> dict[str, Entry]:
        """By file name. A line that cannot be read costs only its own entry."""
        entries = {}
        with suppress(FileNotFoundError):
            for line in self.file.read_bytes().splitlines():
                with suppress(ValueError, TypeError):
                    entry = Entry(**json.loads(line))
                    entries[Path(entry.path).name] = entry
        return entries

    def held(self) -> list[Path]:
        """The files that are really there, whatever the journal says."""
        if self.store.is_symlink() or not self.store.is_dir():
            return []
        return sorted(self.store.iterdir())

    def restore(self, place: Path) -> None:
        """Move a file back. Raises `FileExistsError` rather than overwrite anything."""
        home = self.folder / place.name
        try:
            os.link(place, home)  # unlike a rename, this cannot replace a file
        except OSError:
            if not os.path.lexists(home):
                place.rename(home)  # the volume has no hard links
                return
            # A restore that was interrupted just here leaves the file with both names.
            if not (os.path.samestat(home.lstat(), place.lstat()) and place.lstat().st_nlink > 1):
                raise FileExistsError(0, "another file has taken its place") from None
        _flush(self.folder)
        place.unlink()

    def close_if_empty(self) -> bool:
        if self.held():
            return False
        with suppress(FileNotFoundError):
            self.store.rmdir()
        self.file.unlink(missing_ok=True)
        with suppress(OSError):  # other cleans may be using it
            self.file.parent.rmdir()
        return True


def journals_under(root: Path) -> Iterator[Journal]:
    for parent, folders, _ in os.walk(root):
        if QUARANTINE in folders:
            folders.remove(QUARANTINE)
            for path in Path(parent, QUARANTINE).iterdir():
                if path.suffix == _SUFFIX or path.is_dir():
                    yield Journal(path.name.removesuffix(_SUFFIX), Path(parent))


def _flush(folder: Path) -> None:
    with suppress(OSError):  # Windows and some network volumes cannot
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
