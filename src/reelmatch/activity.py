"""How running work reports: a job to the worker around it, and the workers to the caller.

Outside a worker nobody hears a job, and it may use every core.
"""

import logging
import os
from collections.abc import Callable
from dataclasses import dataclass

from reelmatch.records import Problem, Progress


@dataclass
class Supervisor:
    threads: int = os.cpu_count() or 1
    hear: Callable[[float | Problem | None], None] = lambda news: None


supervisor = Supervisor()


def alive(fraction: float | None = None) -> None:
    """Show that the job has not hung and, if known, how much of it is done."""
    supervisor.hear(fraction)


def warn(path: str | os.PathLike[str], cause: str) -> None:
    """Tell the user something about a file that was used all the same."""
    supervisor.hear(Problem(os.fspath(path), cause, skipped=False))


def _log(problem: Problem) -> None:
    logging.getLogger("reelmatch").warning("%s: %s", problem.path, problem.cause)


@dataclass(frozen=True)
class Listener:
    """The caller's callbacks. An exception from either cancels the work and stops its workers."""

    on_progress: Callable[[Progress], None] = lambda progress: None
    on_problem: Callable[[Problem], None] = _log


def once(listener: Listener | None) -> Listener:
    """For work that reads a file at several stages: each of its problems is told once."""
    caller, told = listener or Listener(), set[Problem]()

    def on_problem(problem: Problem) -> None:
        if problem not in told:
            told.add(problem)
            caller.on_problem(problem)

    return Listener(caller.on_progress, on_problem)
