"""Applying a job to many files on all cores. A file that hangs or crashes costs only itself."""

import pickle
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from importlib.util import find_spec
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, TypeVar

from loky import cpu_count

from reelmatch.activity import Listener
from reelmatch.errors import ReelmatchError, UnreadableVideo
from reelmatch.library.worker import Assignment, Compiling, Done, Task, Worker
from reelmatch.records import Problem, Progress

T = TypeVar("T")

STALL_SECONDS = 60.0
_START_SECONDS = 300.0
COMPILING = "Compiling for this processor (first run only)"

_idle: list[Worker] = []  # kept between calls, since starting one takes half a second
_idle_lock = threading.Lock()
_cluster_run: ContextVar[Callable[..., Any] | None] = ContextVar("cluster_run", default=None)


@dataclass
class _Running:
    worker: Worker
    path: Path
    begun: bool = False  # whether the worker has answered at all
    silence: float = 0.0
    fraction: float = 0.0
    compiling: bool = False


@contextmanager
def on_ray(address: str | None) -> Iterator[None]:
    """In here, jobs run on the Ray cluster at this address, if there is one."""
    runner = None
    if address is not None:
        if not find_spec("ray"):
            raise ReelmatchError('--ray needs Ray: pip install ".[ray]"')
        from reelmatch.library import cluster

        cluster.connect(address)
        runner = cluster.run
    token = _cluster_run.set(runner)
    try:
        yield
    finally:
        _cluster_run.reset(token)


def warm_up(count: int) -> None:
    """Start workers now, so that they load their libraries while the caller prepares."""
    if _cluster_run.get():
        return
    with _idle_lock:
        _idle.extend(Worker() for _ in range(min(count, cpu_count()) - len(_idle)))


def run(
    job: Callable[[Path], T], paths: Sequence[Path], stage: str, listener: Listener
) -> Iterator[tuple[Path, T]]:
    """Yield (path, job(path)) as each finishes. Unreadable files go to the listener instead.

    The job is pickled once for each worker, so it may carry what all files share.
    """
    return (_cluster_run.get() or _run_here)(job, paths, stage, listener)


def succeeded(done: Done, listener: Listener) -> bool:
    """An unreadable file goes to the listener, and any other error is raised."""
    if isinstance(done.error, UnreadableVideo):
        listener.on_problem(Problem(done.error.path, done.error.cause))
    elif done.error:
        raise done.error
    return not done.error


def _run_here(
    job: Callable[[Path], T], paths: Sequence[Path], stage: str, listener: Listener
) -> Iterator[tuple[Path, T]]:
    assignment, cores = Assignment(pickle.dumps(job), Path.cwd()), cpu_count()
    sizes = {path: size_of(path) for path in paths}
    waiting = sorted(sizes, key=lambda path: sizes[path])  # largest first, so none is left to last
    total = unfinished = sum(sizes.values())
    free: list[Worker] = []
    running: list[_Running] = []
    retried: set[Path] = set()

    def start_more() -> None:
        while waiting and len(running) < cores:
            path, worker = waiting.pop(), free.pop() if free else _hire(assignment)
            running.append(_Running(worker, path))
            share = max(1, round(cores * sizes[path] / unfinished))
            # The last file takes over the cores that the others leave.
            worker.send(Task(path, share if waiting else cores))

    try:
        start_more()
        while running:
            for task, done in _listen(running, listener):
                running.remove(task)
                if not task.begun:  # the worker was lost before it met the file
                    if task.path in retried:
                        raise ReelmatchError("the worker processes end as soon as they start")
                    retried.add(task.path)
                    waiting.append(task.path)
                    free[:] = [worker for worker in free if worker.is_alive()]
                    start_more()
                    continue
                unfinished -= sizes[task.path]
                if task.worker.is_alive():
                    free.append(task.worker)
                start_more()
                if succeeded(done, listener):
                    yield task.path, done.result
            read = total - unfinished + sum(task.fraction * sizes[task.path] for task in running)
            name = COMPILING if any(task.compiling for task in running) else stage
            finished = len(sizes) - len(waiting) - len(running)
            listener.on_progress(Progress(name, finished, len(sizes), read / total))
    finally:
        for task in running:
            task.worker.kill()
        for worker in free:
            _release(worker, cores)


def _listen(running: list[_Running], listener: Listener) -> list[tuple[_Running, Done]]:
    """Take in the workers' news, and return the tasks that have ended."""
    before = time.monotonic()
    ready = wait([task.worker.connection for task in running], timeout=0.5)
    # A longer wait means that we were suspended, and the workers with us.
    waited, ended = min(1.0, time.monotonic() - before), []
    for task in running:
        news: Any
        task.silence += waited
        if task.worker.connection in ready:
            try:
                news, task.begun = task.worker.connection.recv(), True
            except (EOFError, OSError):
                news = _lost(task, "it crashed the decoder, or memory ran out")
        elif task.silence > (STALL_SECONDS if task.begun else _START_SECONDS):
            news = _lost(task, f"reading it made no progress for {STALL_SECONDS:.0f} s")
        else:
            continue
        task.silence, task.compiling = 0.0, isinstance(news, Compiling)
        if isinstance(news, Done):
            ended.append((task, news))
        elif isinstance(news, Problem):
            listener.on_problem(news)
        elif isinstance(news, float):
            task.fraction = max(task.fraction, news)
    return ended


def _lost(task: _Running, cause: str) -> Done:
    task.worker.kill()
    return Done(error=UnreadableVideo(task.path, cause))


def _hire(assignment: Assignment) -> Worker:
    with _idle_lock:
        _idle[:] = [worker for worker in _idle if worker.is_alive()]
        worker = _idle.pop(0) if _idle else Worker()
    worker.send(assignment)
    return worker


def _release(worker: Worker, cores: int) -> None:
    worker.send(None)
    with _idle_lock:
        if len(_idle) < cores:
            _idle.insert(0, worker)
            return
    worker.kill()


def size_of(path: Path) -> int:
    try:
        return max(1, path.stat().st_size)
    except OSError:
        return 1  # the job will say what is wrong with it
