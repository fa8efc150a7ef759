"""Runs on a real Ray cluster on loopback. Its head has no cores, so all work leaves that node."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import jobs
import pytest

from reelmatch import Library, Listener, ReelmatchError
from reelmatch.library import index, workers

needs_ray = pytest.mark.skipif(
    not find_spec("ray") and not os.environ.get("CI"), reason="Ray is not installed"
)


@pytest.fixture(scope="module")
def environment():
    # Ray's sockets need a shorter path than pytest's folders have.
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("RAY_TMPDIR", folder)
        patch.setenv("RAY_worker_niceness", "0")  # or they starve on a busy machine
        patch.setenv("HOME", folder)  # where Ray keeps its token
        patch.setenv("PYTHONPATH", str(Path(jobs.__file__).parent), prepend=os.pathsep)
        yield


@pytest.fixture(scope="module")
def cluster(environment):
    import ray
    from ray.cluster_utils import Cluster

    from reelmatch.library.cluster import private

    with private():
        nodes = Cluster(enable_token_auth=False)
        prompt = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 200}
        nodes.add_node(num_cpus=0, include_dashboard=False, _system_config=prompt)
        for _ in range(2):
            nodes.add_node(num_cpus=1)
        assert nodes.address.startswith("127.0.0.1:")
        yield nodes
        ray.shutdown()
        nodes.shutdown()


@pytest.fixture
def queries(films, upload, tmp_path):
    folder = shutil.copytree(films, tmp_path / "queries")
    shutil.copy(upload, folder)
    (folder / "broken.mp4").write_bytes(b"no video")
    return folder


def stored(library):
    catalogue = library.catalogue
    return {
        path: {name: array.tobytes() for name, array in catalogue.fingerprint(n).arrays.items()}
        for n, paths in catalogue.reference_paths("auto-1").items()
        for path in paths
    }


@needs_ray
def test_a_cluster_gives_what_one_machine_gives(cluster, films, queries, tmp_path, monkeypatch):
    monkeypatch.setattr(index, "_LARGEST", 1)  # a segment for each video
    monkeypatch.chdir(tmp_path)
    outcomes = []
    for name, ray in ("here", None), ("there", cluster.address):
        problems = []
        options = {"ray": ray, "listener": Listener(on_problem=problems.append)}
        with Library(tmp_path / name) as library:
            added = library.add(films, **options)
            matches = library.find("queries", **options)
            dupes = library.dupes(queries, **options)
            outcomes.append([added, stored(library), matches, dupes, problems])
    assert outcomes[0] == outcomes[1]
    assert len(matches) == 4 and len(dupes.pairs) == 1 and len(problems) == 2


@needs_ray
def test_losing_a_node_loses_nothing_and_repeats_nothing(
    cluster, films, queries, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(index, "_LARGEST", 1)
    with Library(tmp_path / "library") as library:
        library.add(films)
        expected, problems, victims = library.find(queries), [], [*cluster.worker_nodes][:1]

        def kill(progress):
            if progress.files_done and victims:  # it holds segments, and more queries are to come
                cluster.remove_node(victims.pop(), allow_graceful=False)

        listener = Listener(kill, problems.append)
        assert library.find(queries, ray=cluster.address, listener=listener) == expected
        assert not victims and len(problems) == 1

    def replace_the_last_node(progress):
        if progress.stage == "Fingerprinting" and not progress.files_done and victims:
            cluster.remove_node(victims.pop(), allow_graceful=False)
            cluster.add_node(num_cpus=1)

    victims += cluster.worker_nodes
    monkeypatch.setattr("ray.wait", impatient(sys.modules["ray"].wait))
    with Library(tmp_path / "again") as again, Library(tmp_path / "library") as library:
        report = again.add(films, ray=cluster.address, listener=Listener(replace_the_last_node))
        assert not victims and len(report.added) == 3 and not report.problems
        assert stored(again) == stored(library)
    assert not capsys.readouterr().out


def impatient(wait):
    """So that progress is told while the first task still runs."""
    return lambda tasks, timeout: wait(tasks, timeout=0.01)


@needs_ray
def test_a_file_that_hangs_or_crashes_costs_only_itself(cluster, monkeypatch):
    monkeypatch.setattr(workers, "STALL_SECONDS", 0.5)
    monkeypatch.setattr("reelmatch.library.cluster._RETRIES", 0)
    problems, paths = [], [*map(Path, ["a", "hang", "crash", "fault", "b"])]
    with workers.on_ray(cluster.address):
        done = workers.run(jobs.behave_as_named, paths, "", Listener(on_problem=problems.append))
        assert sorted(path.name for path, _ in done) == ["a", "b"]
    assert sorted(problem.path for problem in problems) == ["crash", "fault", "hang"]


@needs_ray
def test_a_node_that_sees_another_file_does_not_read_it(cluster, films, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "size_of", lambda path: 7)  # as the driver sees it
    with Library(tmp_path / "library") as library:
        report = library.add(films / "0.mp4", ray=cluster.address)
    assert not report.added and "every node needs it" in report.problems[0].cause


def command(*arguments, before=""):
    script = f"import sys\n{before}\nfrom reelmatch.cli import main\nmain()"
    line = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, timeout=120)


@needs_ray
def test_local_starts_ray_itself(environment, upload, tmp_path):
    done = command("add", upload, "--library", tmp_path, "--ray", "local", "--format", "json")
    assert [row["status"] for row in json.loads(done.stdout)] == ["added"]


@needs_ray
def test_a_wrong_address_is_refused_at_once(upload, tmp_path):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        done = command("dupes", upload, "--library", tmp_path, "--ray", address)
    assert done.returncode == 2 and f"cannot use Ray at {address}" in done.stderr


def test_without_ray_only_the_option_fails(upload, tmp_path, monkeypatch):
    absent = "sys.modules['ray'] = None"
    assert command("add", upload, "--library", tmp_path, before=absent).returncode == 0
    monkeypatch.setitem(sys.modules, "ray", None)
    with (
        Library(tmp_path) as library,
        pytest.raises(ReelmatchError, match=r"pip install .*\[ray\]"),
    ):
        library.find(upload, ray="local")
