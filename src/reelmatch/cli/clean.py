"""reelmatch clean, undo and purge"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import reelmatch
from reelmatch.cli import sets
from reelmatch.cli.console import reporting
from reelmatch.cli.options import Format, FormatOption, LibraryOption
from reelmatch.cli.output import Row, emit, shown
from reelmatch.collection.records import Member, Plan, Quarantined, Removal
from reelmatch.words import counted, file_size

_SPACE = "No space is freed until `reelmatch purge`; `reelmatch undo` brings the files back."

FoldersArgument = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="[FOLDER]...", help="Look for quarantines here instead of asking the library."
    ),
]


def clean(
    paths: sets.SetArgument = None,
    listed: sets.ListOption = None,
    against: sets.AgainstOption = None,
    against_listed: sets.AgainstListOption = None,
    thorough: sets.ThoroughOption = False,
    keep: sets.KeepOption = None,
    yes: Annotated[bool, typer.Option("--yes", help="Carry the plan out.")] = False,
    library: LibraryOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Plan which redundant copies can go and, with --yes, quarantine them."""
    ours, theirs = sets.two_sets(paths, listed, against, against_listed)
    with reporting() as reporter, reelmatch.Library(library) as opened:
        plan = opened.plan(
            ours, against=theirs, thorough=thorough, keep=keep or (), listener=reporter.listener
        )
        moved = opened.clean(plan, listener=reporter.listener) if yes else []
        reporter.clear()
        rows = list(
            _actions(plan, {file.path for file in moved}, "failed" if yes else "quarantine")
        )
        if not plan.removals:
            summary = ["Nothing is safe to remove."]
        elif yes:
            summary = [f"Moved {_amount(moved)} to quarantine.", _SPACE]
        else:
            amount = f"{counted(len(plan.removals), 'file')} ({file_size(plan.gain)})"
            summary = [f"Nothing was moved. --yes moves {amount} to quarantine.", _SPACE]
        lines = [line for row in rows for line in _lines(row)]
        emit(form, ["path", "action", "keeper", "bytes", "reason"], rows, lines, summary)


def undo(
    folders: FoldersArgument = None,
    every: Annotated[bool, typer.Option("--all", help="Undo the earlier cleans too.")] = False,
    library: LibraryOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Restore the files of the last clean. Nothing is overwritten."""
    with reporting() as reporter, reelmatch.Library(library, create=bool(folders)) as opened:
        restored = opened.undo(folders or (), every=every, listener=reporter.listener)
        _emit_files(form, restored, f"Restored {_amount(restored)}.")


def purge(
    folders: FoldersArgument = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first in a terminal.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Delete even where the kept copy is gone or changed.")
    ] = False,
    library: LibraryOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Delete quarantined files for good, which frees their space."""
    with reporting() as reporter, reelmatch.Library(library, create=bool(folders)) as opened:
        if not yes and sys.stdin.isatty() and (held := opened.quarantined(folders or ())):
            typer.confirm(f"Delete {_amount(held)} for good?", abort=True, err=True)
        deleted = opened.purge(folders or (), force=force, listener=reporter.listener)
        reporter.clear()
        _emit_files(form, deleted, f"Deleted {_amount(deleted)}.")


def _actions(plan: Plan, moved: set[str], otherwise: str) -> Iterator[Row]:
    files: list[Member | Removal] = [*plan.review, *plan.removals]
    for file in files:
        planned = "review" if isinstance(file, Member) else otherwise
        yield {
            "path": file.path,
            "action": "quarantined" if file.path in moved else planned,
            "keeper": file.keeper,
            "bytes": file.bytes,
            "reason": file.reason,
        }


def _lines(row: Row) -> Iterator[str]:
    yield f"{row['action']:12}{shown(row['path'])}  ({file_size(row['bytes'])}): {row['reason']}"
    yield f"{'  keeping':12}{shown(row['keeper'])}"


def _emit_files(form: Format, files: Sequence[Quarantined], summary: str) -> None:
    lines = [*(shown(file.path) for file in files), summary]
    emit(form, ["path", "keeper", "bytes"], [asdict(file) for file in files], lines)


def _amount(files: Sequence[Quarantined]) -> str:
    return f"{counted(len(files), 'file')} ({file_size(sum(file.bytes for file in files))})"
