"""reelmatch demo"""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

import reelmatch
from reelmatch.cli.console import reporting, say
from reelmatch.cli.options import Format, FormatOption
from reelmatch.cli.output import emit_matches


def demo(
    keep: Annotated[
        Path | None, typer.Argument(metavar="[FOLDER]", help="Keep the generated videos here.")
    ] = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Trace a generated upload to its generated sources."""
    from reelmatch.demo import write_demo

    with reporting() as reporter, TemporaryDirectory() as folder:
        say("Making three films, and an upload cut from two of them...")
        films, upload = write_demo(keep or Path(folder))
        with reelmatch.Library(Path(folder, "library")) as library:
            library.add(films, listener=reporter.listener)
            matches = library.find(upload, listener=reporter.listener)
        reporter.clear()
        named = [replace(m, query_id=upload.name, ref_id=Path(m.ref_id).name) for m in matches]
        emit_matches(form, named)
