"""reelmatch add"""

from pathlib import Path
from typing import Annotated

import typer

import reelmatch
from reelmatch.cli.console import reporting, require_any, say
from reelmatch.cli.options import Format, FormatOption, LibraryOption, PathsArgument, RayOption
from reelmatch.cli.output import emit
from reelmatch.words import counted


def add(
    paths: PathsArgument,
    method: Annotated[
        str, typer.Option(help="Store what this method of find or similar needs.")
    ] = "auto",
    quick: Annotated[
        bool, typer.Option("--quick", help="Store sketches; find then needs the files at hand.")
    ] = False,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A model from reelmatch train.")
    ] = None,
    ray: RayOption = None,
    library: LibraryOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Fingerprint reference videos into the library."""
    require_any(paths)
    with reporting() as reporter, reelmatch.Library(library) as opened:
        report = opened.add(
            paths, method=method, quick=quick, model=model, ray=ray, listener=reporter.listener
        )
        reporter.clear()
        rows = [{"path": path, "status": "added", "cause": ""} for path in report.added]
        rows += [{"path": path, "status": "unchanged", "cause": ""} for path in report.unchanged]
        rows += [
            {"path": problem.path, "status": "skipped", "cause": problem.cause}
            for problem in report.problems
            if problem.skipped
        ]
        summary = (
            f"Added {counted(len(report.added), 'video')}; "
            f"{len(report.unchanged)} unchanged, {reporter.skipped} skipped."
        )
        emit(form, ["path", "status", "cause"], rows, [summary])
        if not rows:
            say("No video was found there.")
