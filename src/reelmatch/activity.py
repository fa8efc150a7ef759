"""What a job and the worker process around it tell each other.

Outside a worker nobody listens, and a job may use every core.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass

from reelmatch.records import Problem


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
