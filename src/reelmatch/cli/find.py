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
)
from reelmatch.cli.output import emit_matches


def find(
    paths: PathsArgument,
    method: FinderOption = "auto",
    min_score: MinScoreOption = None,
    library: LibraryOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Say which references each video or still copies, and where."""
    require_any(paths)
    with reporting() as reporter, reelmatch.Library(library, create=False) as opened:
        matches = opened.find(paths, method=method, min_score=min_score, listener=reporter.listener)
        reporter.clear()
        emit_matches(form, matches, reporter.skipped)
