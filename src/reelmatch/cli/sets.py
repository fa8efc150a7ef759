"""The one or two sets of videos that dupes and clean work on, and their other shared options."""

import codecs
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from reelmatch.errors import ReelmatchError

SetArgument = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="PATH...", help="Files, or folders to search for videos.", readable=False
    ),
]
ListOption = Annotated[
    Path | None,
    typer.Option("--from", metavar="FILE", help="More paths, one a line; - reads stdin."),
]
AgainstOption = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="PATH",
        help="Compare only with these, which are never touched. May be repeated.",
        readable=False,
    ),
]
AgainstListOption = Annotated[
    Path | None, typer.Option("--against-from", metavar="FILE", help="The same, from a list.")
]
ThoroughOption = Annotated[
    bool, typer.Option("--thorough", help="Decode everything, to find short and heavy edits too.")
]
KeepOption = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help="Keep this copy. May be repeated.")
]


def two_sets(
    paths: list[Path] | None,
    listed: Path | None,
    against: list[Path] | None,
    against_listed: Path | None,
) -> tuple[list[Path], list[Path]]:
    if not paths and not listed:
        raise ReelmatchError("name some files or folders, or a list of them with --from")
    return [*(paths or []), *_read_list(listed)], [*(against or []), *_read_list(against_listed)]


def _read_list(file: Path | None) -> list[Path]:
    if file is None:
        return []
    data = sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes()
    text = os.fsdecode(data.removeprefix(codecs.BOM_UTF8))
    if "\0" in text:
        raise ReelmatchError(f"{file}: not a list of paths in UTF-8, one a line")
    paths = []
    for line in text.replace("\r", "\n").split("\n"):
        # Windows' "Copy as path" adds quotes.
        name = line if os.path.lexists(line) else line.strip().removeprefix('"').removesuffix('"')
        paths += [Path(name)] if name else []
    if not paths:
        raise ReelmatchError(f"{file}: the list is empty")
    return paths
