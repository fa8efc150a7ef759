"""reelmatch compare"""

from pathlib import Path
from typing import Annotated

import typer

import reelmatch
from reelmatch.cli.console import reporting
from reelmatch.cli.options import FinderOption, Format, FormatOption, MinScoreOption
from reelmatch.cli.output import emit_matches


def compare(
    query: Annotated[Path, typer.Argument(metavar="A", help="The query.", readable=False)],
    reference: Annotated[Path, typer.Argument(metavar="B", help="The reference.", readable=False)],
    method: FinderOption = "auto",
    min_score: MinScoreOption = None,
    form: FormatOption = Format.TABLE,
    library: Annotated[Path | None, typer.Option(hidden=True)] = None,  # accepted everywhere
) -> None:
    """Say what two videos share, with no library."""
    with reporting() as reporter:
        matches = reelmatch.compare(
            query, reference, method=method, min_score=min_score, listener=reporter.listener
        )
        reporter.clear()
        emit_matches(form, matches)
