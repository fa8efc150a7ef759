"""One worker process: what runs inside it, and the handle by which it is started and killed."""

import os
import pickle
import signal
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from loky.backend import get_context

from reelmatch import activity
from reelmatch.errors import ReelmatchError, UnreadableVideo
from reelmatch.records import Problem

# The workers fill the cores, so the libraries inside each must not try to as well.
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1"
)
_HEARTBEAT_SECONDS = 0.2


@dataclass(frozen=True)
class Assignment:
    """A pickled function of one path, to apply to each `Task` that follows."""

    job: bytes
    folder: Path


@dataclass(frozen=True)
class Task:
    path: Path
    threads: int


@dataclass(frozen=True)
class Compiling:
    """The job has met a kernel that is not in Numba's cache yet."""


@dataclass(frozen=True)
class Done:
    result: Any = None
    error: ReelmatchError | None = None


class Worker:
    """Answers each `Task` with heartbeats (a fraction or None), `Problem`s, and then one `Done`."""

    def __init__(self) -> None:
        context = get_context("loky")  # unlike "spawn", it does not run the caller's script again
        self.connection, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=[theirs], daemon=True, env=_ONE_THREAD)
        self._process.start()
        theirs.close()

    def send(self, message: Assignment | Task | None) -> None:
        # The death of a worker is noticed, once, where its answer is awaited.
        with suppress(OSError):
            self.connection.send(message)

    def is_alive(self) -> bool:
        return bool(self._process.is_alive())

    def kill(self) -> None:
        if self.is_alive():
            os.kill(self._process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        self._process.join()
        self.connection.close()


def attempt(job: Callable[[Path], Any], path: Path) -> Done:
    """Apply the job. Whatever goes wrong with one file costs only that file."""
    try:
        return Done(job(path))
    except ReelmatchError as error:
        return Done(error=error)
    except MemoryError:
        return Done(error=UnreadableVideo(path, "there is not enough memory to read it"))
    except Exception as error:
        where = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"internal error: {error!r} at {Path(where.filename).name}:{where.lineno}"
        return Done(error=UnreadableVideo(path, cause))


def _serve(connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the caller decides what Ctrl-C stops
    last_beat = 0.0

    def send(message: object) -> None:
        try:
            connection.send(message)
        except OSError:
            os._exit(0)  # the caller is gone

    def hear(news: float | Problem | None) -> None:
        nonlocal last_beat
        if isinstance(news, Problem) or time.monotonic() - last_beat > _HEARTBEAT_SECONDS:
            last_beat = time.monotonic()
            send(news)

    activity.supervisor.hear = hear
    _on_compilation(lambda: send(Compiling()))
    job: Any = None
    while True:
        try:
            message = connection.recv()
        except (EOFError, OSError):
            sys.exit()
        if isinstance(message, Task):
            activity.supervisor.threads = message.threads
            send(attempt(job, message.path))
        elif isinstance(message, Assignment):
            os.chdir(message.folder)
            job = pickle.loads(message.job)
        else:
            job = None  # closes the library that it held


def _on_compilation(announce: Callable[[], None]) -> None:
    from numba.core import event

    class Announcer(event.Listener):
        def on_start(self, _: object) -> None:
            announce()

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Announcer())
