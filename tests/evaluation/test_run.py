"""Runs over small sets in each data set's layout."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from pytest import approx

from reelmatch.activity import Listener
from reelmatch.errors import ReelmatchError
from reelmatch.evaluation.datasets import read_dataset
from reelmatch.evaluation.keyframes import FEATURES, cumulative_accuracy
from reelmatch.evaluation.make import make
from reelmatch.evaluation.run import run
from reelmatch.evaluation.score import score
from reelmatch.evaluation.trials import entrant
from reelmatch.methods.fisher import shots

TRUTH = "query_id,ref_id,query_start,query_end,ref_start,ref_end\n"


@pytest.fixture
def lay_out(clips, tmp_path):
    """Make a data set from a clip's number or a text for each path."""

    def lay_out(files):
        for name, content in files.items():
            path = tmp_path / "data" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, int):
                shutil.copy(clips / f"clip{content}.mp4", path)
            else:
                path.write_text(content)
        return tmp_path / "data"

    return lay_out


VSC = {
    "train_matching_ground_truth.csv": TRUTH + "Q000001,R000001,0,6,0,6\nQ000002,R000002,0,6,0,6",
    **{f"reference/R00000{n}.mp4": n for n in (1, 2)},
    **{f"query/Q00000{n}.mp4": n for n in (1, 2, 3)},
}
CC_WEB = {
    "Video_List.txt": "".join(f"{n}\t1\tYouTube\t1_{n + 5}_Y.flv\tu\r\n" for n in range(1, 7)),
    "Seed.txt": "*1*\t1\n",
    "GT/GT1.rst": "1\tE\n2 x\n3\tS\n5\tM\n6\t-1\n",
    **{f"videos/1/1_{n + 5}_Y.FLV": clip for n, clip in {1: 0, 2: 0, 3: 0, 4: 1}.items()},
}
VCDB = {
    "annotation/topic.txt": "a.flv,a.flv,00:00:00,00:00:06,00:00:00,00:00:06\n"
    "a.flv,b.mp4,00:00:00,00:00:06,00:00:00,00:00:06\n",
    "core_dataset/topic/a.flv": 0,
    "core_dataset/topic/b.mp4": 0,
    "core_dataset/other/c.mp4": 1,
}


def test_vsc2022_and_resuming(lay_out, clips, tmp_path):
    data, out, searched = lay_out(VSC), tmp_path / "out", []

    def interrupt(progress):
        if progress.stage == "Searching" and progress.files_done:
            raise KeyboardInterrupt

    def figures():
        searched.clear()
        listener = Listener(lambda p: searched.extend([p.files] * (p.stage == "Searching")))
        return run(data, out, methods=["bgist"], listener=listener)["methods"]["bgist"]

    with pytest.raises(KeyboardInterrupt):
        run(data, out, methods=["bgist"], listener=Listener(interrupt))
    with next(out.glob("work/*/answers-*")).open("a") as journal:
        journal.write('\n["cut sho')
    resumed = figures()
    assert max(searched) < 3
    assert (resumed["queries"], resumed["recall"], resumed["actual_ndcr_nofa"]) == (3, 1, 0)
    assert resumed["segment_ap"] == approx(1, abs=0.02)
    assert figures() == resumed
    assert not searched

    shutil.copy(clips / "clip4.mp4", data / "query/Q000001.mp4")
    assert (figures()["recall"], max(searched)) == (0.5, 1)
    shutil.copy(clips / "clip4.mp4", data / "reference/R000001.mp4")
    assert figures()["recall"] == 1


def test_cc_web_video(lay_out, tmp_path):
    problems = []
    listener = Listener(on_problem=problems.append)
    results = run(lay_out(CC_WEB), tmp_path / "out", methods=["b-ce"], listener=listener)
    # Three files tie, with the one labelled X second, and the third positive is absent.
    assert results["methods"]["b-ce"]["map"] == approx((1 + 2 / 3 + 0) / 3)
    assert ["1_10_Y.flv" in problem.cause for problem in problems] == [True]
    assert (tmp_path / "out/precision-recall.png").read_bytes().startswith(b"\x89PNG")


def test_unlabelled_videos_count_only_in_the_map_over_all_videos(lay_out, tmp_path):
    data = lay_out(CC_WEB | {"GT/GT1.rst": "1 E\n3 S\n"})
    figures = run(data, tmp_path / "out", methods=["b-ce"])["methods"]["b-ce"]
    assert (figures["map"], figures["map_all_videos"]) == approx((1, (1 + 2 / 3) / 2))


def test_vcdb_counts_pairs_both_ways_and_no_video_against_itself(lay_out, tmp_path):
    figures = run(lay_out(VCDB), tmp_path / "out", methods=["bgist"])["methods"]["bgist"]
    assert (figures["copies"], figures["false_alarms"], figures["vcdb_f1"]) == (2, 0, 1)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (CC_WEB | {"GT/GT1.rst": "1 E\n2 Z"}, "GT1.rst, line 2: the label 'Z'"),
        (CC_WEB | {"GT/GT1.rst": "\n9 E"}, "GT1.rst, line 2: Video_List.txt has no video '9'"),
        (VCDB | {"annotation/topic.txt": "a.flv,b.mp4,1,2,3,4"}, "line 1: '1' is not a time"),
        (VCDB | {"annotation/topic.txt": "a.flv,b.mp4"}, "line 1: expected file a, file b"),
        (VSC | {"query/old/Q000001.mp4": 0}, "line 2: 'Q000001' may be query/"),
        ({"truth.csv": TRUTH}, "found no queries or query"),
        ({"a.mp4": 0}, "found no truth.csv"),
    ],
)
def test_a_faulty_data_set_is_refused(lay_out, files, message):
    with pytest.raises(ReelmatchError, match=message):
        read_dataset(lay_out(files), print)


def test_the_attribute_files_of_macos_are_no_truth(lay_out):
    data = lay_out(VSC | {"._train_matching_ground_truth.csv": "\0\5\26\7"})
    assert len(read_dataset(data, print).truth) == 2


@pytest.mark.parametrize("lowest", [-1, float("nan")])
def test_an_impossible_minimum_score_is_refused(lay_out, tmp_path, lowest):
    with pytest.raises(ReelmatchError, match="minimum score must be 0 or more"):
        run(lay_out(VSC), tmp_path / "out", methods=["bgist"], min_score=lowest)


def test_a_tilde_means_the_home_folder(clips, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path / "home"))
    make(clips, "~/set", edits=["T4"], per_edit=1)
    run("~/set", "~/out", methods=["b-ce"])
    assert score("~/set/truth.csv", "~/out/matches/b-ce.csv")["copies"] == 1
    assert shots("~/set/queries/T4-reencode-000.mp4")
    assert [path.name for path in tmp_path.iterdir()] == ["home"]


def test_method_names():
    hmm = entrant("F-AV+hmm")
    assert (hmm.label, hmm.method.ranking, hmm.locates) == ("f-av+hmm", "hmm", False)
    for wrong, message in (("sift", "no method 'sift'.*b-cca"), ("bhg+hmm", "does not apply")):
        with pytest.raises(ReelmatchError, match=message):
            entrant(wrong)


def test_cumulative_accuracy_ranks_ties_against_the_partner():
    points = np.array([0, 1, 10, 14, 12, 2])
    accuracy = cumulative_accuracy(points, lambda a, b: np.abs(a - b), [(0, 1), (2, 3)])
    assert accuracy[:3] == approx([0.25, 1, 1])


def test_keyframes(clips, tmp_path):
    made = make(clips, tmp_path / "set", kind="keyframes", edits=["T5"])
    pairs = tmp_path / "set/pairs.csv"
    for line in pairs.read_text().split():
        shutil.copy(*(tmp_path / "set" / name for name in line.split(",")))
    pairs.write_text("\ufeffFirst;Second\n" + pairs.read_text().replace(",", ";"), encoding="utf-8")
    pairs.rename(pairs.with_name("Pairs.CSV"))
    shutil.copytree(tmp_path / "set/pictures", tmp_path / "set/@eaDir")  # a file server's copies
    results = run(tmp_path / "set", tmp_path / "set/out")
    assert (results["pictures"], results["pairs"]) == (made.files, made.copies) == (9, 4)
    assert {k: v["top_1"] for k, v in results["methods"].items()} == dict.fromkeys(FEATURES, 1)
    assert run(tmp_path / "set", tmp_path / "set/out", methods=["ch"])["pictures"] == 9


def test_the_commands_from_footage_to_figures(clips, tmp_path):
    def evaluate(*words):
        command = [sys.executable, "-m", "reelmatch", "eval", *map(str, words)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    evaluate("make", clips, "set", "--kind", "families", "--edits", "T4", "--per-edit", 2)
    table = evaluate("run", "set", "out", "--methods", "bgist,b-ce")
    assert [line.split()[0] for line in table.stdout.splitlines()] == ["method", "bgist", "b-ce"]
    figures = evaluate("score", "set/truth.csv", "out/matches/bgist.csv", "--format", "json")
    assert json.loads(figures.stdout)["micro_ap"] == 1
    refused = evaluate("score", "set/truth.csv", "set/truth.csv")
    assert (refused.returncode, "line 1: the header has no column score" in refused.stderr) == (
        2,
        True,
    )
