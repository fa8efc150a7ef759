"""Applying a job to many files on a Ray cluster. Only this module and `remote` import Ray."""

import faulthandler
import math
import os
import socket
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar
from unittest.mock import patch

import cv2
import ray

from reelmatch import activity
from reelmatch.activity import Listener
from reelmatch.errors import ReelmatchError, UnreadableVideo
from reelmatch.library import workers
from reelmatch.library.remote import portable
from reelmatch.library.worker import Done, attempt, on_compilation
from reelmatch.records import Problem, Progress

T = TypeVar("T")

_RETRIES = 3  # of a file whose process or machine was lost
_LOST = (ray.exceptions.WorkerCrashedError, ray.exceptions.OutOfMemoryError)
_joined: set[str] = {"auto"}  # the names by which this process's cluster is known
_loaded: dict[str, Callable[[Path], Any]] = {}  # in a task's process: the latest job, by its name


@dataclass(frozen=True)
class _Assignment:
    name: str
    job: list[Any]  # a reference; inside a list, Ray does not fetch it for every task
    folder: Path
    version: str
    stall_seconds: float


def connect(address: str) -> None:
    """Join the cluster, or start one for "local". The connection lasts as long as the process."""
    if ray.is_initialized():
        if address not in _joined:
            raise ReelmatchError(f'cannot use Ray at {address}: use "auto" for the one in use')
        return
    options: dict[str, Any] = {"logging_level": "ERROR", "log_to_driver": False}
    # Ray would still print the news of a lost node on stdout, among the results.
    ray._private.worker._worker_logs_enabled = False
    try:
        if address == "local":
            with private():
                ray.init("local", include_dashboard=False, **options)
        else:
            if address != "auto":
                _knock(address)
            ray.init(address, **options)
    except (OSError, ValueError, ray.exceptions.RayError) as error:
        raise ReelmatchError(f"cannot use Ray at {address}: {error}") from error
    _joined.intersection_update(["auto"])
    _joined.add(address)


@contextmanager
def private() -> Iterator[None]:
    """Ray nodes that start in here use only loopback, and report to nobody."""
    settings = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    with (
        patch.dict(os.environ, settings),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),  # read at import
        # Even with reports and the dashboard off, this process asks for cloud metadata.
        patch("ray._private.node.Node.start_api_server"),
    ):
        yield


def run(
    job: Callable[[Path], T], paths: Sequence[Path], stage: str, listener: Listener
) -> Iterator[tuple[Path, T]]:
    """As `workers.run`. A task may run twice, but only one outcome is ever heard of."""
    sizes = {path: workers.size_of(path) for path in paths}
    waiting = sorted(sizes, key=lambda path: sizes[path])
    running: dict[Any, Path] = {}
    total, read, counted = sum(sizes.values()), 0, -math.inf
    if not waiting:
        return
    with ExitStack() as stack:
        stack.callback(lambda: [ray.cancel(task, force=True) for task in running])
        stack.enter_context(_explained())
        shared = [ray.put(stack.enter_context(portable(job)))]
        terms = Path.cwd(), version("reelmatch"), workers.STALL_SECONDS
        assignment = _Assignment(uuid.uuid4().hex, shared, *terms)
        task_type = ray.remote(max_retries=_RETRIES)(_apply)
        while waiting or running:
            if time.monotonic() - counted > 1:  # nodes come and go
                cores, counted = max(1, ray.cluster_resources().get("CPU", 0)), time.monotonic()
            # No more than the cores: Ray would start a process for each that waits for a segment.
            while waiting and len(running) < cores:
                path = waiting.pop()
                running[task_type.remote(assignment, path, sizes[path])] = path
            for task in ray.wait([*running], timeout=0.5)[0]:
                path = running.pop(task)
                read += sizes[path]
                done, problems = _outcome(task, path)
                for problem in problems:
                    listener.on_problem(problem)
                if workers.succeeded(done, listener):
                    yield path, done.result
            finished = len(sizes) - len(waiting) - len(running)
            listener.on_progress(Progress(stage, finished, len(sizes), read / total))


def _knock(address: str) -> None:
    """Ray itself would try a wrong address for many minutes."""
    host, _, port = address.rpartition(":")
    if "/" in host or not host or not port.isdecimal() or int(port) >= 2**16:
        raise ValueError("give local, auto, or the HOST:PORT that `ray start` printed")
    socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except ray.exceptions.RayError as error:
        raise ReelmatchError(f"the Ray cluster failed: {error}") from error


def _outcome(task: Any, path: Path) -> tuple[Done, list[Problem]]:
    try:
        return ray.get(task)
    except _LOST:
        cause = "it crashed or stalled the decoder, or memory ran out"
        return Done(error=UnreadableVideo(path, cause)), []


def _apply(assignment: _Assignment, path: Path, size: int) -> tuple[Done, list[Problem]]:
    problems: list[Problem] = []
    last_beat = -math.inf

    def hear(news: float | Problem | None) -> None:
        nonlocal last_beat
        if isinstance(news, Problem):
            problems.append(news)
        if time.monotonic() - last_beat > assignment.stall_seconds / 20:
            last_beat = time.monotonic()
            # Unlike a Python thread, this can end a process that hangs holding the GIL.
            faulthandler.dump_traceback_later(assignment.stall_seconds, exit=True)

    machine = socket.gethostname()
    if (ours := _prepared()) != assignment.version:
        message = f"{machine} has reelmatch {ours}, but the cluster needs {assignment.version}"
        return Done(error=ReelmatchError(message)), []
    with suppress(OSError):  # only relative paths need it, and they fail just below
        os.chdir(assignment.folder)
    if workers.size_of(path) != size:
        cause = f"{machine} has another file there, or none; every node needs it at this path"
        return Done(error=UnreadableVideo(path, cause)), []
    if assignment.name not in _loaded:
        _loaded.clear()
        _loaded[assignment.name] = ray.get(assignment.job[0]).load()
    activity.supervisor.hear = hear
    try:
        activity.alive()
        return attempt(_loaded[assignment.name], path), problems
    finally:
        faulthandler.cancel_dump_traceback_later()


@cache
def _prepared() -> str:
    """Set this process up for tasks, and return its version of reelmatch."""
    activity.supervisor.threads = 1
    cv2.setNumThreads(1)
    on_compilation(activity.alive)
    return version("reelmatch")
