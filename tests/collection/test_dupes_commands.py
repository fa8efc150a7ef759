import csv
import io
import json
import sys
from pathlib import Path

import pytest

from reelmatch.cli import main


@pytest.fixture
def run(put, tmp_path, monkeypatch, capsys):
    """Run a command beside the videos, for its (status, stdout, stderr)."""
    put("good", "archive/good.mp4"), put("poor", "new/poor é.mp4"), put("other", "new/other.mp4")
    monkeypatch.chdir(tmp_path / "videos")
    monkeypatch.setenv("REELMATCH_LIBRARY", str(tmp_path / "library"))

    def run(command):
        monkeypatch.setattr(sys, "argv", ["reelmatch", *command.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run


def test_from_the_table_to_the_purge(run):
    status, table, _ = run("dupes .")
    assert status == 0 and "it has the most detail" in table and "kB to gain" in table
    [row] = json.loads(run("dupes . --format json")[1])
    assert row["group"] == 1 and {row["query_verdict"], row["ref_verdict"]} == {"keep", "redundant"}
    poor = Path("new/poor é.mp4")
    assert "until `reelmatch purge`" in run("clean .")[1] and poor.exists()
    assert "Moved 1 file" in run("clean . --yes")[1] and not poor.exists()
    assert "Restored 1 file" in run("undo")[1] and poor.exists()
    run("clean . --yes")
    assert "Deleted 1 file" in run("purge")[1]
    assert sorted(path.name for path in Path().rglob("*.*")) == ["good.mp4", "other.mp4"]
    assert "Forgot 3 cached videos" in run("forget")[1]


def test_a_list_against_an_archive_gates_a_pipeline(run):
    Path("list.txt").write_bytes('\ufeff"new/poor é.mp4"\r\n\r\nnew/other.mp4 \r\n'.encode())
    gate = "dupes --from list.txt --against archive --fail-on-match --format csv"
    status, out, err = run(gate)
    [row] = csv.DictReader(io.StringIO(out))
    assert status == 3 and "1 of 2 videos" in err
    assert list(row)[-2:] == ["score", "relation"] and row["ref_id"].endswith("good.mp4")
    Path(row["query_id"]).rename("poor.mp4")
    assert run(gate)[0] == 1
    assert run("dupes poor.mp4 --against archive --fail-on-match")[0] == 3
    assert run("dismiss poor.mp4 archive/good.mp4")[0] == 0
    assert run("dupes poor.mp4 --against archive --fail-on-match")[0] == 0


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("dupes", "name some files"),
        ("dupes new --against new", "the two sets are the same"),
        ("dupes --from new/other.mp4", "not a list of paths"),
        ("clean . --keep nowhere.mp4 --yes", "cannot keep it"),
        ("dismiss nowhere.mp4 new/other.mp4", "no such file"),
        ("undo nowhere", "no such folder"),
    ],
)
def test_mistakes_are_named(run, command, cause):
    status, _, err = run(command)
    assert status == 2 and cause in err


def test_the_table_pairs_copies_only_with_the_kept_file(run, put):
    put("poor", "new/again.mp4")
    pairs = [line for line in run("dupes .")[1].splitlines() if " and #" in line]
    assert len(pairs) == 2 and all("#1" in line for line in pairs)
