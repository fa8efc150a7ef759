"""The catalogue's SQLite file: its schema, its version, and transactions with readable errors."""

import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from reelmatch.errors import LibraryError

FILE_NAME = "catalogue.sqlite"
FORMAT_VERSION = 1

_APPLICATION_ID = int.from_bytes(b"reel")
_PATIENCE_SECONDS = 120
_SCHEMA = """
CREATE TABLE files (
    path BLOB PRIMARY KEY,      -- absolute, in the file system's own bytes
    content TEXT NOT NULL,
    size INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL,
    inode TEXT NOT NULL,        -- device:number@the time of its last change
    reference INTEGER NOT NULL  -- 0 for a file that is only cached
) WITHOUT ROWID;
CREATE INDEX files_by_content ON files (content);

CREATE TABLE fingerprints (
    number INTEGER PRIMARY KEY AUTOINCREMENT,  -- never reused, because indexes refer to it
    content TEXT NOT NULL,
    kind TEXT NOT NULL,
    sketch INTEGER NOT NULL,
    info TEXT NOT NULL,
    arrays BLOB NOT NULL,
    UNIQUE (content, kind)
);
CREATE INDEX fingerprints_by_kind ON fingerprints (kind, content, sketch);

CREATE TABLE models (kind TEXT PRIMARY KEY, arrays BLOB NOT NULL);

CREATE TABLE findings (         -- what dupes and clean worked out, about one content or two
    topic TEXT, first TEXT, second TEXT, value TEXT NOT NULL, PRIMARY KEY (topic, first, second)
) WITHOUT ROWID;
CREATE TABLE dismissed (first TEXT, second TEXT, PRIMARY KEY (first, second)) WITHOUT ROWID;
CREATE TABLE quarantines (clean TEXT, folder BLOB, PRIMARY KEY (clean, folder)) WITHOUT ROWID
"""


class Database:
    """One connection, which threads may share."""

    def __init__(self, folder: Path, create: bool) -> None:
        self.path = folder / FILE_NAME
        self._lock = threading.RLock()
        with self._explained():
            if not self.path.exists():
                if not create:
                    raise LibraryError(
                        f"there is no library in {folder}; `reelmatch add` makes one"
                    )
                _create(self.path)
            if not self.path.stat().st_size:  # SQLite would take it for new, and drop its log
                raise self.damaged("it is empty")
            self._connection = sqlite3.connect(
                _address(self.path),
                timeout=_PATIENCE_SECONDS,
                isolation_level=None,
                check_same_thread=False,
                uri=True,
            )
        try:
            self._check_format()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def execute(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        with self._lock, self._explained():
            return self._connection.execute(sql, values).fetchall()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Everything inside is stored, or nothing is."""
        with self._lock, self._explained(), self._connection:
            self.execute("BEGIN IMMEDIATE")
            yield

    def freeze(self) -> None:
        """From now on, see the catalogue as it is at this moment, whatever others write."""
        self.execute("BEGIN")
        self.execute("SELECT count(*) FROM models")

    def damaged(self, detail: object) -> LibraryError:
        return LibraryError(
            f"{self.path} is damaged ({detail}) and was left as it is; "
            "restore it from a backup, or add the videos to a new library"
        )

    def _check_format(self) -> None:
        if self.execute("PRAGMA application_id") != [(_APPLICATION_ID,)]:
            raise LibraryError(f"{self.path} is not a reelmatch catalogue")
        [(version,)] = self.execute("PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise LibraryError(
                f"{self.path} has format {version}, from a newer reelmatch; upgrade to open it"
            )
        self.execute("PRAGMA synchronous = NORMAL")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError as error:
            raise LibraryError(f"{self.path}: {error}") from error
        except (sqlite3.OperationalError, OSError) as error:
            if str(error).startswith(("no such ", "Could not decode")):  # garbled schema or text
                raise self.damaged(error) from error
            raise LibraryError(f"cannot use {self.path}: {error}") from error
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            raise self.damaged(error) from error


def _create(path: Path) -> None:
    """A catalogue appears whole or not at all, so one that lacks its tables is a damaged one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name("lock")):
        if path.exists():  # another process was quicker
            return
        draft = path.with_name("draft.sqlite")
        for leftover in [*path.parent.glob("draft.sqlite*"), *path.parent.glob(f"{path.name}-*")]:
            leftover.unlink()
        with closing(sqlite3.connect(draft, isolation_level=None)) as connection:
            connection.executescript(
                f"PRAGMA auto_vacuum = FULL; BEGIN; {_SCHEMA};"
                f"PRAGMA application_id = {_APPLICATION_ID};"
                f"PRAGMA user_version = {FORMAT_VERSION};"
                "COMMIT; PRAGMA journal_mode = WAL"
            )
        draft.replace(path)


def _address(path: Path) -> str:
    # Even a reader makes the log's files, unless told that the catalogue cannot change.
    writable = os.access(path.parent, os.W_OK) and os.access(path, os.W_OK)
    frozen = not writable and not path.with_name(f"{path.name}-wal").exists()
    return f"{path.absolute().as_uri()}?{'immutable=1' if frozen else 'mode=rw'}"
