"""reelmatch similar"""

from dataclasses import asdict
from itertools import groupby
from typing import Annotated

import typer

import reelmatch
from reelmatch.cli.console import reporting, require_any
from reelmatch.cli.options import Format, FormatOption, LibraryOption, PathsArgument
from reelmatch.cli.output import emit
from reelmatch.records import MATCH_COLUMNS


def similar(
    paths: PathsArgument,
    method: Annotated[
        str, typer.Option(help="auto, or the shot paper's f-av, s-agg, a-kf or c-sh.")
    ] = "auto",
    ranking: Annotated[
        str | None, typer.Option(help="For the shot paper's methods: vote or hmm.")
    ] = None,
    top: Annotated[int, typer.Option(help="How many references to list for each video.")] = 10,
    library: LibraryOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Rank the library's videos by likeness to each video."""
    require_any(paths)
    with reporting() as reporter, reelmatch.Library(library, create=False) as opened:
        found = opened.similar(
            paths, method=method, ranking=ranking, top=top, listener=reporter.listener
        )
        reporter.clear()
        lines = []
        for query, group in groupby(found, lambda likeness: likeness.query_id):
            lines.append(query)
            lines += [f"{n:4}. {row.score:8.3f}  {row.ref_id}" for n, row in enumerate(group, 1)]
        rows = [dict.fromkeys(MATCH_COLUMNS) | asdict(likeness) for likeness in found]
        emit(form, MATCH_COLUMNS, rows, lines)
