"""One worker process: what runs inside it, and the handle by which it is started and killed."""

import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from loky.backend import get_context
from loky.backend import resource_tracker as loky_tracker

from reelmatch import activity
from reelmatch.errors import ReelmatchError, UnreadableVideo
from reelmatch.records import Problem

# The workers fill the cores, so the libraries inside each must not try to as well.
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1"
)
# Python would put the current folder first on a worker's path, and import a stray random.py there.
_ENVIRONMENT = _ONE_THREAD | {"PYTHONSAFEPATH": "1"}
# With huge pages, decoding large pictures takes about 3% less time.
_ENVIRONMENT["GLIBC_TUNABLES"] = os.environ.get("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")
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
    """Answers a `Task` at once with a heartbeat (a fraction or None), and last with a `Done`.

    Between them come more heartbeats, and `Problem`s.
    """

    def __init__(self) -> None:
        context = get_context("loky")  # unlike "spawn", it does not run the caller's script again
        self.connection, theirs = context.Pipe()
        self._process = context.Process(
            target=_serve, args=[theirs, os.getpid()], daemon=True, env=_ENVIRONMENT
        )
        with _interrupts_held():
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


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A process started in here is deaf to Ctrl-C from its first moment, while it still loads."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # starting either of these would lift the block
    loky_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _die_with(parent: int) -> None:
    """A job that hangs in the decoder would never notice that nobody awaits it."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(0)


def _serve(connection: Connection, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the caller decides what Ctrl-C stops
    if sys.platform != "win32":
        threading.Thread(target=_die_with, args=[parent], daemon=True).start()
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
    on_compilation(lambda: send(Compiling()))
    job: Any = None
    while True:
        try:
            message = connection.recv()
        except (EOFError, OSError):
            sys.exit()
        if isinstance(message, Task):
            send(None)
            activity.supervisor.threads = message.threads
            send(attempt(job, message.path))
        elif isinstance(message, Assignment):
            os.chdir(message.folder)
            job = pickle.loads(message.job)
        else:
            job = None  # closes the library that it held


def on_compilation(announce: Callable[[], None]) -> None:
    from numba.core import event

    class Announcer(event.Listener):
        def on_start(self, _: object) -> None:
            announce()

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Announcer())
