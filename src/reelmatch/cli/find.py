"""reelmatch find"""

import reelmatch
from reelmatch.cli.console import reporting, require_any
from reelmatch.cli.options import (
    FinderOption,
    Format,
    FormatOption,
    LibraryOption,
    MinScoreOption,
    PathsArgument,
    RayOption,
)
from reelmatch.cli.output import emit_matches
from reelmatch.cli.report import Report, ReportOption, search_settings


def find(
    paths: PathsArgument,
    method: FinderOption = "auto",
    min_score: MinScoreOption = None,
    page: ReportOption = None,
    ray: RayOption = None,
    library: LibraryOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Say which references each video or still copies, and where."""
    require_any(paths)
    with reporting() as reporter, reelmatch.Library(library, create=False) as opened:
        report = Report(page, reporter)
        matches = opened.find(
            paths, method=method, min_score=min_score, ray=ray, listener=report.listener
        )
        report.write(
            matches, search_settings("find", method, min_score), catalogue=opened.catalogue
        )
        reporter.clear()
        emit_matches(form, matches, reporter.skipped)
