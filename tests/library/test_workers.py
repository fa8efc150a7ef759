import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import jobs
import pytest

from reelmatch import Listener
from reelmatch.library import workers
from reelmatch.library.worker import Assignment, Task, Worker

posix = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


def run(*names):
    problems, paths = [], [Path(name) for name in names]
    done = workers.run(jobs.behave_as_named, paths, "", Listener(on_problem=problems.append))
    return {path.name: pid for path, pid in done}, {p.path: p.cause for p in problems}


def test_a_hang_a_crash_or_a_fault_costs_only_its_file(monkeypatch):
    monkeypatch.setattr(workers, "STALL_SECONDS", 1.0)
    done, causes = run("a", "hang", "b", "crash", "fault", "c")
    assert sorted(done) == ["a", "b", "c"]
    assert "no progress" in causes["hang"]
    assert "crashed" in causes["crash"]
    assert "KeyError('oops') at jobs.py" in causes["fault"]


@posix
def test_a_worker_that_died_idle_is_not_blamed_on_the_next_file():
    os.kill(run("a")[0]["a"], signal.SIGKILL)
    done, causes = run("b")
    assert (list(done), causes) == (["b"], {})


@posix
def test_a_worker_is_deaf_to_ctrl_c_while_it_starts():
    worker = Worker()
    worker.send(Assignment(pickle.dumps(jobs.behave_as_named), Path.cwd()))
    worker.send(Task(Path("a"), 1))
    while not worker.connection.poll(0.02):
        os.kill(worker._process.pid, signal.SIGINT)
    assert worker.connection.recv() is None
    worker.kill()


@posix
def test_a_hung_worker_ends_with_its_parent():
    code = (
        "import jobs, pathlib, reelmatch.library.workers as w\n"
        "list(w.run(jobs.behave_as_named, [pathlib.Path('hang')], '', w.Listener()))"
    )
    folder = Path(jobs.__file__).parent
    parent = subprocess.Popen([sys.executable, "-c", code], cwd=folder, stdout=subprocess.PIPE)
    assert parent.stdout.readline() == b"hanging\n"
    parent.kill()
    assert parent.communicate(timeout=60)[0] == b""  # the pipe closes when its last holder ends
