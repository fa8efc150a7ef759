"""The catalogue's SQLite file: its schema, its version, and transactions with readable errors."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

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
    inode TEXT NOT NULL,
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
            if create:
                folder.mkdir(parents=True, exist_ok=True)
            elif not self.path.is_file():
                raise LibraryError(f"there is no library in {folder}; `reelmatch add` makes one")
            self._connection = sqlite3.connect(
                self.path, _PATIENCE_SECONDS, isolation_level=None, check_same_thread=False
            )
        try:
            self._prepare()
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

    def _prepare(self) -> None:
        if self._is_blank():
            self.execute("PRAGMA auto_vacuum = FULL")
            self._use_write_ahead_log()
            with self.writing():
                if self._is_blank():  # another process may have been quicker
                    for statement in _SCHEMA.split(";"):
                        self.execute(statement)
                    self.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                    self.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        if self.execute("PRAGMA application_id") != [(_APPLICATION_ID,)]:
            raise LibraryError(f"{self.path} is not a reelmatch catalogue")
        [(version,)] = self.execute("PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise LibraryError(
                f"{self.path} has format {version}, from a newer reelmatch; upgrade to open it"
            )
        self.execute("PRAGMA synchronous = NORMAL")

    def _use_write_ahead_log(self) -> None:
        # SQLite does not wait for the lock that this needs, and two processes may start together.
        for _ in range(100):
            try:
                self.execute("PRAGMA journal_mode = WAL")
                return
            except LibraryError:
                time.sleep(0.05)
        self.execute("PRAGMA journal_mode = WAL")

    def _is_blank(self) -> bool:
        return not self.execute("SELECT 1 FROM sqlite_master LIMIT 1")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError as error:
            raise LibraryError(f"{self.path}: {error}") from error
        except (sqlite3.OperationalError, OSError) as error:
            raise LibraryError(f"cannot use {self.path}: {error}") from error
        except sqlite3.DatabaseError as error:
            raise self.damaged(error) from error
