"""What the library knows: files, the fingerprints of their contents, and the models in use."""

import filecmp
import hashlib
import json
import os
from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from reelmatch.arrays import Arrays, pack, unpack
from reelmatch.errors import UnreadableVideo, cause_of
from reelmatch.library.database import Database
from reelmatch.methods.interface import Fingerprint
from reelmatch.records import Reference, VideoInfo
from reelmatch.video.files import WHOLLY_KEYED_BYTES, absolute, content_key


@dataclass(frozen=True)
class File:
    """A file as it was when last seen."""

    path: str
    content: str
    size: int
    modified_ns: int
    inode: str
    changed_ns: int  # no program can put this back after writing, as it can the modification time

    @staticmethod
    def at(path: Path, content: str = "") -> "File":
        status = path.stat()
        inode = f"{status.st_dev}:{status.st_ino}"
        stamp = status.st_size, status.st_mtime_ns, inode, status.st_ctime_ns
        return File(str(absolute(path)), content, *stamp)


@dataclass(frozen=True)
class Packed:
    """A fingerprint as it is stored."""

    sketch: bool
    info: str
    arrays: bytes

    @staticmethod
    def of(fingerprint: Fingerprint) -> "Packed":
        info = json.dumps(asdict(fingerprint.info))
        return Packed(fingerprint.sketch, info, pack(fingerprint.arrays))


class Catalogue:
    def __init__(self, folder: Path, create: bool = False) -> None:
        self.folder = folder
        self.database = Database(folder, create)
        self._unstored: dict[str, dict[str, File]] = defaultdict(dict)  # by sampled key, then path

    def identify(self, path: Path) -> File:
        """The file as it is now. It is read only if it has changed since it was recorded."""
        try:
            file = File.at(path)
            for known in self._files("path = ?", os.fsencode(file.path)):
                if replace(known, content="") == file:
                    return known
            key = content_key(path)
            if file.size <= WHOLLY_KEYED_BYTES:
                return replace(file, content=key)
            file = replace(file, content=self._told_apart(file, key))
        except OSError as error:
            raise UnreadableVideo(path, cause_of(error)) from error
        self._unstored[key][file.path] = file
        return file

    def has(self, content: str, kind: str, sketch: bool) -> bool:
        """Whether a fingerprint of at least that depth is stored."""
        sql = "SELECT 1 FROM fingerprints WHERE content = ? AND kind = ? AND sketch <= ?"
        return bool(self.database.execute(sql, [content, kind, sketch]))

    def store(self, file: File, kind: str, packed: Packed | None, reference: bool) -> bool:
        """Record a file, and any new fingerprint, together. False if that was all known."""
        execute, path = self.database.execute, os.fsencode(file.path)
        with self.database.writing():
            before = execute("SELECT content, reference FROM files WHERE path = ?", [path])
            reference |= any(was for _, was in before) | self._forget_moved(file)
            inode = f"{file.inode}@{file.changed_ns}"
            execute(
                "REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)",
                [path, file.content, file.size, file.modified_ns, inode, reference],
            )
            if packed and not self.has(file.content, kind, packed.sketch):
                execute(
                    "REPLACE INTO fingerprints VALUES (NULL, ?, ?, ?, ?, ?)",
                    [file.content, kind, packed.sketch, packed.info, packed.arrays],
                )
            for content, _ in before:
                self._drop_if_unused(content)
        self._unstored.get(file.content.partition("-")[0], {}).pop(file.path, None)
        return bool(packed) or before != [(file.content, reference)]

    def remove(self, path: Path) -> list[str]:
        """Forget the references at or under a path, and return their paths."""
        name = os.fsencode(path)
        prefix = os.fsencode(os.path.join(path, ""))  # noqa: PTH118
        beyond = prefix[:-1] + bytes([prefix[-1] + 1])
        with self.database.writing():
            gone = self.database.execute(
                "DELETE FROM files WHERE reference AND (path = ? OR path >= ? AND path < ?) "
                "RETURNING path, content",
                [name, prefix, beyond],
            )
            for _, content in gone:
                self._drop_if_unused(content)
        return sorted(os.fsdecode(path) for path, _ in gone)

    def references(self) -> list[Reference]:
        rows = self.database.execute(
            "SELECT path, size, min(info), group_concat(kind || iif(sketch, ' (sketch)', '')) "
            "FROM files JOIN fingerprints USING (content) WHERE reference GROUP BY path"
        )
        return [
            Reference(
                os.fsdecode(path),
                self._info(info),
                size,
                tuple(sorted(kinds.split(","))),
                os.path.exists(path),  # noqa: PTH110
            )
            for path, size, info, kinds in rows
        ]

    def count_references(self) -> int:
        return int(self.database.execute("SELECT count(*) FROM files WHERE reference")[0][0])

    def reference_paths(self, kind: str) -> dict[int, list[str]]:
        """The paths that share each reference fingerprint of this kind, by its number."""
        paths = defaultdict(list)
        for number, path in self.database.execute(
            "SELECT number, path FROM files JOIN fingerprints USING (content) "
            "WHERE reference AND kind = ? ORDER BY path",
            [kind],
        ):
            paths[number].append(os.fsdecode(path))
        return dict(paths)

    def number(self, content: str, kind: str) -> int | None:
        sql = "SELECT number FROM fingerprints WHERE content = ? AND kind = ?"
        return next((number for (number,) in self.database.execute(sql, [content, kind])), None)

    def numbers(self, kind: str) -> set[int]:
        sql = "SELECT number FROM fingerprints WHERE kind = ?"
        return {number for (number,) in self.database.execute(sql, [kind])}

    def latest_number(self) -> int:
        return int(self.database.execute("SELECT total(seq) FROM sqlite_sequence")[0][0])

    def stored_bytes(self, number: int) -> int:
        sql = "SELECT length(arrays) FROM fingerprints WHERE number = ?"
        return sum(size for (size,) in self.database.execute(sql, [number]))

    def fingerprint(self, number: int) -> Fingerprint | None:
        sql = "SELECT info, arrays, sketch FROM fingerprints WHERE number = ?"
        for info, arrays, sketch in self.database.execute(sql, [number]):
            return Fingerprint(self._info(info), self._arrays(arrays), bool(sketch))
        return None

    def info(self, content: str, kind: str) -> VideoInfo | None:
        sql = "SELECT info FROM fingerprints WHERE content = ? AND kind = ?"
        return next((self._info(i) for (i,) in self.database.execute(sql, [content, kind])), None)

    def model(self, kind: str) -> Arrays | None:
        rows = self.database.execute("SELECT arrays FROM models WHERE kind = ?", [kind])
        return self._arrays(rows[0][0]) if rows else None

    def keep_model(self, kind: str, model: Arrays) -> None:
        """Store the model unless the kind has one, on which its fingerprints depend."""
        self.database.execute("INSERT OR IGNORE INTO models VALUES (?, ?)", [kind, pack(model)])

    def kinds(self) -> list[str]:
        return [kind for (kind,) in self.database.execute("SELECT kind FROM models")]

    def _files(self, condition: str, *values: object) -> list[File]:
        sql = f"SELECT path, content, size, modified_ns, inode FROM files WHERE {condition}"
        files = []
        for path, content, size, modified, stamp in self.database.execute(sql, values):
            inode, _, changed = str(stamp).partition("@")
            changed_ns = int(changed) if changed.isdecimal() else 0
            files.append(File(os.fsdecode(path), content, size, modified, inode, changed_ns))
        return files

    def _told_apart(self, file: File, key: str) -> str:
        """The sampled key or, if it may stand for other bytes, that with a digest of them all."""
        rivals = self._files("content >= ? AND content < ?", key, f"{key}.")
        rivals += self._unstored[key].values()
        for rival in rivals:  # the same file, renamed or on a disk that was mounted anew
            same_place = rival.inode == file.inode or rival.path == file.path
            if same_place and rival.modified_ns == file.modified_ns:
                return rival.content
        present = {rival.content: rival for rival in rivals if os.path.exists(rival.path)}  # noqa: PTH110
        if not present:  # new, or moved from another disk
            return rivals[0].content if rivals else key
        for rival in present.values():
            untouched = File.at(Path(rival.path)).modified_ns == rival.modified_ns
            if untouched and filecmp.cmp(rival.path, file.path, shallow=False):
                return rival.content
        with Path(file.path).open("rb") as whole:
            return f"{key}-{hashlib.file_digest(whole, 'sha256').hexdigest()[:32]}"

    def _forget_moved(self, file: File) -> bool:
        """Drop the names this very file had before a move. True if one was a reference."""
        rows = self.database.execute(
            "SELECT path, reference FROM files WHERE content = ? AND inode LIKE ?",
            [file.content, f"{file.inode}@%"],
        )
        moved = [row for row in rows if not os.path.lexists(row[0])]
        for path, _ in moved:
            self.database.execute("DELETE FROM files WHERE path = ?", [path])
        return any(reference for _, reference in moved)

    def _drop_if_unused(self, content: str) -> None:
        self.database.execute(
            "DELETE FROM fingerprints WHERE content = ? "
            "AND NOT EXISTS (SELECT 1 FROM files WHERE content = fingerprints.content)",
            [content],
        )

    def _info(self, text: str) -> VideoInfo:
        try:
            return VideoInfo(**json.loads(text))
        except (ValueError, TypeError) as error:
            raise self.database.damaged(error) from error

    def _arrays(self, data: bytes) -> Arrays:
        try:
            return unpack(data)
        except MemoryError:
            raise
        except Exception as error:  # zipfile, zlib and NumPy each have several for bad bytes
            raise self.database.damaged(error) from error
