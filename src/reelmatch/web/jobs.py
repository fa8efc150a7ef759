"""Long work, in lanes of bounded width and length, so that one kind never holds up another."""

import logging
import secrets
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from reelmatch.activity import Listener
from reelmatch.errors import ReelmatchError
from reelmatch.records import Problem, Progress
from reelmatch.web.replies import busy

_REMEMBERED = 100  # jobs that have ended
_MOST_PROBLEMS = 1000  # for one job

Work = Callable[[Listener], Any]


class State(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


@dataclass
class JobStatus:
    """`result` is set once the job is done, and `error` if it has failed."""

    id: str
    kind: str
    state: State = State.WAITING
    progress: Progress | None = None
    problems: list[Problem] = field(default_factory=list)
    problem_count: int = 0
    error: str | None = None
    result: Any = None


class _Cancelled(Exception):
    pass


class Job:
    def __init__(self, kind: str) -> None:
        self.status = JobStatus(secrets.token_hex(8), kind)
        self.failure: ReelmatchError | OSError | None = None
        self.ended = Future[None]()
        self.ended.set_running_or_notify_cancel()  # so that a waiter who gives up cannot cancel it
        self._cancelled = False
        self._starting = threading.Lock()

    def cancel(self) -> None:
        """Running work stops at its next report of progress. What it has stored stays."""
        with self._starting:
            self._cancelled = True
            if self.status.state is State.WAITING:
                self._end(State.CANCELLED)

    def run(self, work: Work) -> None:
        with self._starting:
            if self._cancelled:
                return
            self.status.state = State.RUNNING
        try:
            self.status.result = work(Listener(self._on_progress, self._on_problem))
        except _Cancelled:
            self._end(State.CANCELLED)
        except (ReelmatchError, OSError) as error:
            self.failure, self.status.error = error.with_traceback(None), str(error)
            self._end(State.FAILED)
        except Exception as error:
            logging.getLogger("reelmatch").exception("the %s job failed", self.status.kind)
            self.status.error = f"internal error: {error!r}"
            self._end(State.FAILED)
        else:
            self._end(State.DONE)

    def _end(self, state: State) -> None:
        self.status.state = state
        self.ended.set_result(None)

    def _on_progress(self, progress: Progress) -> None:
        if self._cancelled:
            raise _Cancelled
        self.status.progress = progress

    def _on_problem(self, problem: Problem) -> None:
        self.status.problem_count += 1
        if len(self.status.problems) < _MOST_PROBLEMS:
            self.status.problems.append(problem)


class Lane:
    """Runs `width` jobs at once, in order of arrival, and admits no more than `places`."""

    def __init__(self, name: str, width: int, places: int) -> None:
        self._name, self._places = name, places
        self._threads = ThreadPoolExecutor(width)
        self._admitted: set[Job] = set()
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._admitted)

    @contextmanager
    def place(self, kind: str) -> Iterator[Job]:
        """A job that is admitted, but not started yet. An error inside gives its place back."""
        job = Job(kind)
        with self._lock:
            if len(self._admitted) >= self._places:
                raise busy(self._name)
            self._admitted.add(job)
        job.ended.add_done_callback(lambda _: self._leave(job))
        try:
            yield job
        except BaseException:
            job.cancel()
            raise

    def start(self, job: Job, work: Work) -> None:
        self._threads.submit(job.run, work)

    def submit(self, kind: str, work: Work) -> Job:
        with self.place(kind) as job:
            self.start(job, work)
        return job

    def close(self) -> None:
        with self._lock:
            admitted = list(self._admitted)
        for job in admitted:
            job.cancel()
        self._threads.shutdown()

    def _leave(self, job: Job) -> None:
        with self._lock:
            self._admitted.discard(job)


class Ledger:
    """The jobs that a client can ask about: all that are under way, and the latest that ended."""

    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()

    def enter(self, job: Job) -> None:
        with self._lock:
            self._jobs[job.status.id] = job
        job.ended.add_done_callback(lambda _: self._file(job))

    def get(self, name: str) -> Job | None:
        with self._lock:
            return self._jobs.get(name)

    def all(self) -> list[Job]:
        with self._lock:
            return list(self._jobs.values())

    def _file(self, job: Job) -> None:
        with self._lock:
            self._jobs[job.status.id] = self._jobs.pop(job.status.id, job)  # now the latest
            ended = [name for name, other in self._jobs.items() if other.ended.done()]
            for name in ended[:-_REMEMBERED]:
                del self._jobs[name]
