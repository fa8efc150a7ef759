"""reelmatch list, remove, check, dismiss and forget"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import reelmatch
from reelmatch.cli.console import reporting
from reelmatch.cli.options import Format, FormatOption, LibraryOption, PathsArgument
from reelmatch.cli.output import aligned, emit
from reelmatch.records import Problem, Reference
from reelmatch.words import counted, file_size, timecode

_COLUMNS = "path seconds width height frame_rate codec partial bytes fingerprints online"


def list_videos(library: LibraryOption = None, form: FormatOption = Format.TABLE) -> None:
    """List the library's videos."""
    with reelmatch.Library(library, create=False) as opened:
        videos = opened.list()
    rows = [
        {"path": video.path}
        | asdict(video.info)
        | {"bytes": video.bytes, "fingerprints": "; ".join(video.fingerprints)}
        | {"online": video.online}
        for video in videos
    ]
    emit(form, _COLUMNS.split(), rows, aligned([_cells(video) for video in videos]))


def remove(
    paths: PathsArgument, library: LibraryOption = None, form: FormatOption = Format.TABLE
) -> None:
    """Forget references. The files themselves are not touched."""
    with reporting() as reporter, reelmatch.Library(library, create=False) as opened:
        removed = []
        for path in paths:
            removed += (found := opened.remove(path))
            if not found:
                reporter.listener.on_problem(Problem(str(path), "it is not in the library"))
        summary = f"Removed {counted(len(removed), 'video')} from the library."
        emit(form, ["path"], [{"path": path} for path in removed], [summary])


def check(library: LibraryOption = None, form: FormatOption = Format.TABLE) -> None:
    """Verify the library, and repair or compact its indexes."""
    with reelmatch.Library(library, create=False) as opened:
        count = opened.check()
    summary = f"The library is sound and holds {counted(count, 'video')}."
    emit(form, ["videos"], [{"videos": count}], [summary])


def dismiss(
    first: Annotated[Path, typer.Argument(metavar="A", readable=False)],
    second: Annotated[Path, typer.Argument(metavar="B", readable=False)],
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Take the mark back.")] = False,
    library: LibraryOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Mark two videos as no duplicates, wherever they move."""
    with reelmatch.Library(library) as opened:
        changed = opened.dismiss(first, second, withdraw=withdraw)
    state = ("no longer" if changed else "not") if withdraw else ("now" if changed else "already")
    row = {"first": str(first), "second": str(second), "dismissed": not withdraw}
    emit(form, [*row], [row], [f"The pair is {state} marked as no duplicate."])


def forget(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Default: everything.", readable=False),
    ] = None,
    library: LibraryOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Drop what dupes cached. References, dismissed pairs and quarantines stay."""
    with reelmatch.Library(library, create=False) as opened:
        count = opened.forget(paths or ())
    emit(form, ["videos"], [{"videos": count}], [f"Forgot {counted(count, 'cached video')}."])


def _cells(video: Reference) -> list[str]:
    info = video.info
    notes = [*video.fingerprints, *["partial"] * info.partial, *["offline"] * (not video.online)]
    size = f"{info.width}x{info.height}"
    return [timecode(info.seconds), size, file_size(video.bytes), ", ".join(notes), video.path]
