import csv
import io
import json
import os
import shutil
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from footage import clip

from reelmatch import Library
from reelmatch.cli import main

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")
REELMATCH = [sys.executable, "-m", "reelmatch"]


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("footage")
    for seed in range(4):
        clip(folder / f"films/{seed}.mp4", seed, seconds=5)
    clip(folder / "upload.mp4", 1, 2, 3)
    return folder


@pytest.fixture(autouse=True)
def _in_a_folder_with_footage(footage, tmp_path, monkeypatch):
    shutil.copytree(footage, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("REELMATCH_LIBRARY", "library")


@pytest.fixture
def reelmatch(monkeypatch, capsys):
    """Run a command in this process, for its (status, stdout, stderr)."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["reelmatch", *arguments])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run


def rows(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_looking_after_a_library(reelmatch):
    assert reelmatch("add", "films")[:2] == (0, "Added 4 videos; 0 unchanged, 0 skipped.\n")
    assert reelmatch("add", "films")[1] == "Added 0 videos; 4 unchanged, 0 skipped.\n"
    assert reelmatch("remove", "films/0.mp4")[:2] == (0, "Removed 1 video from the library.\n")
    assert reelmatch("remove", "films/0.mp4")[0] == 1
    assert reelmatch("check")[:2] == (0, "The library is sound and holds 3 videos.\n")
    Path("films/3.mp4").unlink()
    lines = reelmatch("list")[1].splitlines()
    assert [line.split()[:2] for line in lines] == [["0:05", "320x180"]] * 3
    assert ["offline" in line for line in lines] == [False, False, True]
    listed = json.loads(reelmatch("list", "--format", "json")[1])
    assert [list(row) for row in rows(reelmatch("list", "--format", "csv")[1])] == [
        list(row) for row in listed
    ]


def test_find_in_each_format(reelmatch, tmp_path):
    reelmatch("add", "films", "--library", "other")
    find = "find", "upload.mp4", "--library", "other"
    assert f"0:00-0:03 is {tmp_path / 'films/1.mp4'} 0:02-0:05" in reelmatch(*find)[1]
    table = reelmatch(*find, "--format", "csv")[1]
    assert table.startswith("query_id,ref_id,query_start,query_end,ref_start,ref_end,score,")
    [row], [match] = rows(table), json.loads(reelmatch(*find, "--format", "json")[1])
    assert float(row["ref_start"]) == match["ref_start"] == pytest.approx(2, abs=0.3)
    assert (row["mirrored"], match["mirrored"]) == ("false", False)


def test_exit_statuses(reelmatch):
    for arguments, message in {
        ("add", "typo"): "typo: no such file",
        ("find", "typo"): "typo: no such file",
        ("find", "upload.mp4"): "there is no library",
        ("list",): "there is no library",
        ("add", "films", "--library", "upload.mp4"): "cannot use",
        ("add", "films", "--library", "other", "--method", "magic"): "no method 'magic'",
    }.items():
        status, out, error = reelmatch(*arguments)
        assert (status, out, message in error) == (2, "", True)
    assert not Path("library").exists()
    Path("empty.mp4").touch()
    status, out, error = reelmatch("add", "films/0.mp4", "empty.mp4", "typo", "--format", "csv")
    assert (status, [row["status"] for row in rows(out)]) == (1, ["added", "skipped", "skipped"])
    assert "skipped: empty.mp4: the file is empty" in error
    assert reelmatch("find", "upload.mp4", "--format", "json")[:2] == (0, "[]\n")
    assert reelmatch("find", "upload.mp4", "empty.mp4")[0] == 1


@pytest.mark.skipif(sys.platform != "linux", reason="other systems forbid some of these names")
def test_names_stay_text(reelmatch):
    names = ["\udcff.mp4", "映画🎬.MP4", "a:1.mp4", 'a\n"b",.mp4', "\x1b[2J[red].mp4", "%d.mp4"]
    names += ["~draft.mp4", "-dash.mp4", "=1+1.mp4"]
    for name in names:
        shutil.copy("upload.mp4", name)
    assert reelmatch("add", "--", *names)[0] == 0
    listed = json.loads(reelmatch("list", "--format", "json")[1])
    assert {Path(row["path"]).name for row in listed} == set(names)
    lines = reelmatch("list")[1].splitlines()
    assert (len(lines), all(map(str.isprintable, lines))) == (len(names), True)
    found = rows(reelmatch("find", "=1+1.mp4", "--format", "csv")[1])
    assert [row["query_id"] for row in found] == ["'=1+1.mp4"] * len(names)
    assert reelmatch("remove", "--", *names)[1].startswith(f"Removed {len(names)} ")


def test_a_trained_model_is_used_and_never_mixed_with_another(reelmatch):
    status, _, error = reelmatch("train", "films", "upload.mp4", "--out", "model.npz")
    assert (status, error.splitlines()[-1]) == (0, "Wrote model.npz.")
    assert reelmatch("add", "films", "--model", "model.npz")[0] == 0
    assert "1.mp4" in reelmatch("find", "upload.mp4")[1]
    reelmatch("add", "upload.mp4", "--library", "plain")
    status, _, error = reelmatch("add", "films", "--model", "model.npz", "--library", "plain")
    assert (status, "already uses another model" in error) == (2, True)
    assert "cannot be read as a model" in reelmatch("add", "films", "--model", "upload.mp4")[2]


@posix
@pytest.mark.parametrize(("command", "status"), [("list", 0), ("dupes . --fail-on-match", 3)])
def test_a_closed_pipe_ends_quietly_with_the_same_status(reelmatch, command, status):
    reelmatch("add", "upload.mp4")
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*REELMATCH, *command.split()], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.returncode == status
    assert all(line.endswith(b"...") for line in done.stderr.splitlines())  # only the stages


@posix
@pytest.mark.parametrize("name, status", [("SIGINT", 130), ("SIGKILL", -9)])
def test_an_interrupted_add_resumes(reelmatch, name, status):
    reelmatch("add", "upload.mp4")
    command = [*REELMATCH, "add", "films"]
    # A shell's background jobs ignore Ctrl-C, and would pass that on.
    listening = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    adding = subprocess.Popen(
        command, stderr=subprocess.PIPE, start_new_session=True, preexec_fn=listening
    )
    adding.stderr.readline()
    os.killpg(adding.pid, getattr(signal, name))
    assert b"Traceback" not in adding.communicate()[1]
    assert adding.returncode == status
    assert reelmatch("add", "films")[0] == 0
    assert "holds 5 videos" in reelmatch("check")[1]


@posix
def test_a_full_disk_loses_nothing(reelmatch):
    reelmatch("add", "upload.mp4")
    code = (
        "import resource, reelmatch.cli\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (80_000, 80_000))\n"
        "reelmatch.cli.main()"
    )
    done = subprocess.run([sys.executable, "-c", code, "add", "films"], capture_output=True)
    assert (done.returncode, b"reelmatch: cannot" in done.stderr) == (2, True)
    with Library() as library:
        assert library.check() >= 1
        library.add("films")
        assert len(library.find("upload.mp4")) == 2
