"""reelmatch train"""

from pathlib import Path
from typing import Annotated

import typer

import reelmatch
from reelmatch.cli.console import reporting, require_any, say
from reelmatch.cli.options import PathsArgument


def train(
    paths: PathsArgument,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the model (.npz).")],
    method: Annotated[
        str, typer.Option(help="auto for the vocabularies, or f-av for a mixture.")
    ] = "auto",
    components: Annotated[
        int | None, typer.Option(help="The mixture's size: 64, 128 or 256.")
    ] = None,
) -> None:
    """Fit a method's model on your own footage, for add --model."""
    require_any(paths)
    with reporting() as reporter:
        reelmatch.train(
            paths, out, method=method, components=components, listener=reporter.listener
        )
        say(f"Wrote {out}.")
