"""Progress and problems on stderr."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import typer

from reelmatch.activity import Listener
from reelmatch.errors import ReelmatchError
from reelmatch.records import Problem, Progress

# Control characters, direction overrides, and the stand-ins for bytes that are not UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Text that a terminal shows instead of obeying."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


def require_any(paths: Sequence[Path]) -> None:
    """If nothing that was named exists, the command cannot run at all."""
    if not any(os.path.lexists(os.path.expanduser(path)) for path in paths):  # noqa: PTH111
        raise ReelmatchError(f"{', '.join(map(str, paths))}: no such file or directory")


class Reporter:
    """Names each problem as it arises, and draws a progress bar when stderr is a terminal."""

    def __init__(self) -> None:
        self.listener = Listener(self._on_progress, self._on_problem)
        self.skipped = 0
        self._stages: set[str] = set()
        self._stage = ""
        self._bar = None
        if sys.stderr.isatty():
            from rich import progress
            from rich.console import Console

            self._bar = progress.Progress(
                "{task.description}",
                progress.BarColumn(),
                "{task.fields[files]}",
                progress.TimeRemainingColumn(),
                "left",
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            self._task = self._bar.add_task("", total=1, files="")

    def clear(self) -> None:
        """Take the bar away, before printing results."""
        if self._bar and self._bar.live.is_started:
            self._bar.stop()

    def _on_progress(self, progress: Progress) -> None:
        if self._bar:
            self._bar.start()
            if progress.stage != self._stage:
                self._bar.reset(self._task, description=progress.stage)
            files = f"{progress.files_done}/{progress.files} files"
            self._bar.update(self._task, completed=progress.fraction, files=files)
        elif progress.stage not in self._stages:
            say(f"{progress.stage}...")
        self._stage = progress.stage
        self._stages.add(progress.stage)

    def _on_problem(self, problem: Problem) -> None:
        self.skipped += problem.skipped
        say(f"{'skipped' if problem.skipped else 'note'}: {problem.path}: {problem.cause}")


@contextmanager
def reporting() -> Iterator[Reporter]:
    """Around a command's work and output. It exits with status 1 if a file could not be read."""
    reporter = Reporter()
    try:
        yield reporter
    finally:
        reporter.clear()
    if reporter.skipped:
        raise typer.Exit(1)
