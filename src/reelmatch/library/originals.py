"""Whether a reference's file is still the one that was added, and what is kept if it is not."""

import os
from pathlib import Path

from reelmatch.errors import UnreadableVideo
from reelmatch.library.catalogue import Catalogue
from reelmatch.methods.auto import Auto
from reelmatch.methods.interface import Fingerprint


def added_content(catalogue: Catalogue, path: Path) -> str | None:
    """The content that was added from this absolute path, or None if it is no reference."""
    sql = "SELECT content FROM files WHERE path = ? AND reference"
    return next((c for (c,) in catalogue.database.execute(sql, [os.fsencode(path)])), None)


def still_holds(catalogue: Catalogue, path: Path, content: str) -> bool:
    try:
        return catalogue.identify(path).content == content
    except UnreadableVideo:
        return False


def with_thumbnails(catalogue: Catalogue, content: str) -> Fingerprint | None:
    """Sketches and the papers' methods keep no pictures."""
    fingerprint = catalogue.fingerprint(catalogue.number(content, Auto.kind) or 0)
    return fingerprint if fingerprint and not fingerprint.sketch else None
