"""reelmatch compare"""

from pathlib import Path
from typing import Annotated

import typer

import reelmatch
from reelmatch.cli.console import reporting, require_any
from reelmatch.cli.options import FinderOption, Format, FormatOption, MinScoreOption
from reelmatch.cli.output import emit_matches
from reelmatch.cli.report import Report, ReportOption, search_settings


def compare(
    query: Annotated[Path, typer.Argument(metavar="A", help="The query.", readable=False)],
    reference: Annotated[Path, typer.Argument(metavar="B", help="The reference.", readable=False)],
    method: FinderOption = "auto",
    min_score: MinScoreOption = None,
    page: ReportOption = None,
    form: FormatOption = Format.TABLE,
    library: Annotated[Path | None, typer.Option(hidden=True)] = None,  # accepted everywhere
) -> None:
    """Say what two videos share, with no library."""
    require_any([query])
    require_any([reference])
    with reporting() as reporter:
        report = Report(page, reporter)
        matches = reelmatch.compare(
            query, reference, method=method, min_score=min_score, listener=report.listener
        )
        report.write(matches, search_settings("compare", method, min_score))
        reporter.clear()
        emit_matches(form, matches, reporter.skipped)
