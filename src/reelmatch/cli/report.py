"""The option --report of find, compare and dupes."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from reelmatch.activity import Listener
from reelmatch.cli.console import Reporter, say
from reelmatch.errors import ReelmatchError
from reelmatch.records import Match, Problem

ReportOption = Annotated[
    Path | None,
    typer.Option("--report", metavar="FILE.html", help="Also write a page of evidence to send."),
]


class Report:
    """Made before the work, so that a bad name costs no time. With no file, it writes nothing."""

    def __init__(self, file: Path | None, reporter: Reporter) -> None:
        self._file, self._reporter = file and Path(os.path.expanduser(file)), reporter  # noqa: PTH111
        self._problems: list[Problem] = []
        self.listener = Listener(reporter.listener.on_progress, self._on_problem)
        if self._file is None:
            return
        # With the name left out, `--report *.mp4` would write over the first video.
        if self._file.suffix.lower() not in (".html", ".htm") or self._file.is_dir():
            raise ReelmatchError(f"{file}: --report needs the name of an .html file")
        if not os.access(self._file if self._file.exists() else self._file.parent, os.W_OK):
            raise ReelmatchError(f"{file}: its folder is missing, or it cannot be written")

    def write(self, matches: Sequence[Match], settings: Mapping[str, object], **more: Any) -> None:
        if self._file is None:
            return
        from reelmatch.web.report import write_report

        problems, listener = self._problems, self._reporter.listener
        write_report(self._file, matches, settings, problems=problems, listener=listener, **more)
        self._reporter.clear()
        say(f"Wrote {self._file}")

    def _on_problem(self, problem: Problem) -> None:
        self._problems.append(problem)
        self._reporter.listener.on_problem(problem)


def search_settings(command: str, method: str, min_score: float | None) -> dict[str, object]:
    threshold = "the method's default" if min_score is None else min_score
    return {"command": command, "method": method, "minimum score": threshold}
