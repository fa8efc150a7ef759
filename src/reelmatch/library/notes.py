"""What the library notes about collections: findings, the user's verdicts, and quarantines."""

import json
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reelmatch.library.catalogue import Catalogue


@dataclass(frozen=True)
class Dismissed:
    """The pairs that the user called no duplicates, by the files' sampled keys."""

    pairs: frozenset[frozenset[str]]

    def covers(self, first: str, second: str) -> bool:
        """Takes contents, which may be a sampled key with a digest after it."""
        return {first.partition("-")[0], second.partition("-")[0]} in self.pairs


@dataclass(frozen=True)
class Notes:
    catalogue: Catalogue

    def finding(self, topic: str, first: str, second: str = "") -> Any:
        """What was worked out about one content or two, or None. Findings are only a cache."""
        sql = "SELECT value FROM findings WHERE (topic, first, second) = (?, ?, ?)"
        for (value,) in self._execute(sql, [topic, first, second]):
            try:
                return json.loads(value)
            except ValueError as error:
                raise self.catalogue.database.damaged(error) from error
        return None

    def note(self, topic: str, first: str, second: str, value: object) -> None:
        self._execute(
            "REPLACE INTO findings VALUES (?, ?, ?, ?)", [topic, first, second, json.dumps(value)]
        )

    def cached_paths(self, root: Path) -> list[tuple[str, str]]:
        """(path, content) of each file ever seen at or under `root`."""
        prefix = os.fsencode(os.path.join(root, ""))  # noqa: PTH118
        rows = self._execute(
            "SELECT path, content FROM files WHERE path = ? OR path >= ? AND path < ?",
            [os.fsencode(root), prefix, prefix[:-1] + bytes([prefix[-1] + 1])],
        )
        return [(os.fsdecode(path), content) for path, content in rows]

    def paths_of(self, key: str) -> list[str]:
        """Where files with this sampled key were last seen."""
        sql = "SELECT path FROM files WHERE content >= ? AND content < ?"
        rows = self._execute(sql, [key, f"{key}."])
        return [os.fsdecode(path) for (path,) in rows]

    def forget(self, roots: Sequence[Path]) -> int:
        """Drop the cache for these roots or, with none, all of it. Returns the count of files."""
        with self.catalogue.database.writing():
            sql = "DELETE FROM files WHERE NOT reference"
            if roots:
                paths = [os.fsencode(path) for root in roots for path, _ in self.cached_paths(root)]
                gone = sum(
                    len(self._execute(f"{sql} AND path = ? RETURNING 1", [p])) for p in paths
                )
            else:
                gone = len(self._execute(f"{sql} RETURNING 1"))
                self._execute("DELETE FROM findings")
            known = "(SELECT content FROM files)"
            self._execute(f"DELETE FROM fingerprints WHERE content NOT IN {known}")
            self._execute(
                f"DELETE FROM findings WHERE first NOT IN {known} "
                f"OR second != '' AND second NOT IN {known}"
            )
        shutil.rmtree(self.catalogue.folder / "index" / "cache", ignore_errors=True)
        return gone

    def dismissed(self) -> Dismissed:
        return Dismissed(frozenset(map(frozenset, self._execute("SELECT * FROM dismissed"))))

    def dismiss(self, first: str, second: str, withdraw: bool) -> bool:
        """False if that changed nothing."""
        sql = "INSERT OR IGNORE INTO dismissed VALUES (?, ?)"
        if withdraw:
            sql = "DELETE FROM dismissed WHERE (first, second) = (?, ?)"
        return bool(self._execute(f"{sql} RETURNING 1", sorted([first, second])))

    def quarantines(self) -> list[tuple[str, Path]]:
        """(clean, folder) for each folder that a clean took files from, oldest first."""
        rows = self._execute("SELECT clean, folder FROM quarantines ORDER BY clean, folder")
        return [(clean, Path(os.fsdecode(folder))) for clean, folder in rows]

    def add_quarantine(self, clean: str, folder: Path) -> None:
        self._execute("REPLACE INTO quarantines VALUES (?, ?)", [clean, os.fsencode(folder)])

    def drop_quarantine(self, clean: str, folder: Path) -> None:
        sql = "DELETE FROM quarantines WHERE (clean, folder) = (?, ?)"
        self._execute(sql, [clean, os.fsencode(folder)])

    def _execute(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        return self.catalogue.database.execute(sql, values)
