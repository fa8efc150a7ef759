"""Whole runs of `dupes` and `plan` over generated folders."""

import os
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from footage import clip, splice

import reelmatch
from reelmatch import Verdict
from reelmatch.collection import search
from reelmatch.demo import scene
from reelmatch.library import workers
from reelmatch.methods.auto import Auto
from reelmatch.video.files import content_key
from reelmatch.video.write import write_video


def relations(found):
    return {(Path(p.query_id).stem, Path(p.ref_id).stem): p.relation for p in found.pairs}


def unordered(found):
    return {"+".join(sorted(pair)): relation for pair, relation in relations(found).items()}


def removals(plan):
    return {Path(removal.path).stem: Path(removal.keeper).stem for removal in plan.removals}


@pytest.fixture
def videos(tmp_path):
    return tmp_path / "videos"


@pytest.fixture
def stages(monkeypatch):
    """The stages that had files to work on."""
    seen, run = [], workers.run

    def recording(job, paths, stage, listener):
        seen.extend([stage] * len(paths))
        return run(job, paths, stage, listener)

    monkeypatch.setattr(workers, "run", recording)
    return seen


def test_a_video_that_shows_a_clip_twice_is_not_its_duplicate(library, videos):
    clip(videos / "once.mp4", 1, seconds=4)
    splice(videos / "twice.mp4", [(1, 0, 4.4), (1, 0, 4)])
    assert "twice" not in removals(library.plan(videos))


def test_relations_groups_and_keepers(library, put, videos):
    for master, name in ("poor", "poor"), ("good", "good"), ("good", "twin"), ("other", "other"):
        put(master, f"{name}.mp4")
    splice(videos / "first.mp4", [(3, 0, 5), (4, 0, 2.5)])
    splice(videos / "second.mp4", [(3, 0, 5), (5, 0, 2.5)])
    clip(videos / "excerpt.mp4", 6, start=1.3, seconds=3, crf=30)
    clip(videos / "source.mp4", 6, seconds=6)
    found = library.dupes(videos)
    assert unordered(found) == {
        "good+twin": "identical",
        "good+poor": "duplicate",
        "poor+twin": "duplicate",
        "first+second": "overlap",
        "excerpt+source": "contained",
    }
    assert ("excerpt", "source") in relations(found)
    members = {Path(m.path).stem: m for group in found.groups for m in group.members}
    assert {name for name, m in members.items() if m.verdict is Verdict.KEEP} == {
        "good",
        "first",
        "second",
        "source",
    }
    assert members["good"].reason == "it has the most detail"
    assert found.gain == found.groups[0].gain == members["poor"].bytes + members["twin"].bytes
    assert found.single == (str(videos / "other.mp4"),)
    plan = library.plan(videos)
    assert removals(plan) == {"poor": "good", "twin": "good"}
    assert [(Path(m.path).stem, m.reason) for m in plan.review] == [("excerpt", "an excerpt")]
    assert removals(library.plan(videos, keep=videos / "poor.mp4")) == {"twin": "good"}
    chosen = library.plan_reviewed(
        videos / "source.mp4", [videos / "excerpt.mp4", videos / "other.mp4"]
    )
    assert removals(chosen) == {"excerpt": "source"}


def test_blank_frames_bars_and_tints_are_no_evidence(library, videos):
    def dressed(picture):
        picture = cv2.addWeighted(picture, 0.6, np.full_like(picture, (200, 90, 30)), 0.4, 0)
        picture[:, :110] = picture[:, 210:] = 0
        return picture

    videos.mkdir()
    for seed in (1, 2):
        black = [np.zeros((180, 320, 3), np.uint8)] * 50
        write_video(videos / f"{seed}.mp4", [*black, *map(dressed, scene(seed, 0, 2))])
    assert library.dupes(videos).groups == ()


def test_edited_variants_are_left_for_review(library, put, videos):
    def patched(picture):
        picture[20:40, 20:50] = 255
        return picture

    put("good", "good.mp4")
    clip(videos / "patched.mp4", 1, seconds=3, crf=30, edit=patched)
    clip(videos / "mirrored.mp4", 1, seconds=3, crf=30, edit=lambda picture: picture[:, ::-1])
    plan = library.plan(videos)
    assert not plan.removals
    assert {Path(member.path).stem for member in plan.review} == {"patched", "mirrored"}


def shrunk(picture):
    return cv2.resize(picture, (128, 72), interpolation=cv2.INTER_AREA)


def framed(picture):
    canvas = next(scene(9, 0, 1))
    canvas[40:130, 30:190] = cv2.resize(picture, (160, 90), interpolation=cv2.INTER_AREA)
    return canvas


def enlarged_mirror(picture):
    return cv2.resize(picture[:, ::-1], (640, 360), interpolation=cv2.INTER_CUBIC)


def kept(found):
    members = [member for group in found.groups for member in group.members]
    return {Path(m.path).stem: m.reason for m in members if m.verdict is Verdict.KEEP}


@pytest.mark.parametrize(
    ("options", "older", "merit"),
    [
        ({"edit": shrunk, "speed": 1.2}, True, "has the most detail"),
        ({"edit": framed}, True, "has the most detail"),
        ({"edit": lambda picture: picture[20:160, 40:280]}, True, "shows the most"),
        ({"edit": enlarged_mirror}, False, "is the oldest"),
    ],
)
def test_the_best_variant_is_kept_unless_one_is_chosen(library, put, videos, options, older, merit):
    good, variant = put("good", "good.mp4"), clip(videos / "variant.mp4", 1, seconds=3, **options)
    os.utime(variant if older else good, (0, 0))
    found = library.dupes(videos, thorough=True)
    assert kept(found) == {"good": f"of the edited variants, it {merit}"} and not found.gain
    assert kept(library.dupes(videos, thorough=True, keep=variant)) == {"variant": "your choice"}


def test_a_file_can_be_chosen_by_any_of_its_names(library, put, videos):
    put("good", "good.mp4")
    (alias := videos / "second.mp4").hardlink_to(put("poor", "poor.mp4"))
    assert kept(library.dupes(videos, keep=alias)) == {"poor": "your choice"}


def test_a_chosen_file_outside_the_scan_is_pointed_out(library, put, videos, problems):
    put("good", "a/good.mp4")
    outside = put("poor", "b/poor.mp4")
    assert library.dupes(videos / "a", keep=outside, listener=problems.listener).groups == ()
    assert [(p.path, p.skipped) for p in problems] == [(str(outside), False)]


def test_links_are_aliases_and_never_keepers(library, put, videos, masters):
    good = put("good", "a/good.mp4")
    (videos / "b").mkdir()
    (videos / "b/0.mp4").symlink_to(good)
    (videos / "b/hard.mp4").hardlink_to(good)
    assert library.dupes(videos).groups == ()
    put("poor", "b/poor.mp4")
    [group] = library.dupes(videos).groups
    assert [len(member.aliases) for member in group.members] == [2, 0]
    assert removals(library.plan(videos)) == {"poor": "good"}
    assert removals(library.plan([videos / "b/0.mp4", videos / "b/poor.mp4"])) == {}


def test_a_live_photo_keeps_its_video(library, put, videos):
    put("good", "good.mp4")
    put("good", "IMG_1.mp4").with_suffix(".HEIC").write_bytes(b"photo")
    plan = library.plan(videos, keep=videos / "good.mp4")
    assert not plan.removals and "IMG_1.HEIC" in plan.review[0].reason


def test_only_whole_files_count_as_identical(library, videos, problems):
    videos.mkdir()
    data = bytearray(os.urandom(5_000_000))
    for name in "a", "b", "c":
        data[100_000] ^= name == "c"
        (videos / f"{name}.mp4").write_bytes(data)
    assert content_key(videos / "a.mp4") == content_key(videos / "c.mp4")
    assert unordered(library.dupes(videos, listener=problems.listener)) == {"a+b": "identical"}
    assert len(problems) == 3 and removals(library.plan(videos)) == {"b": "a"}


@pytest.mark.parametrize("comparable", [True, False])
def test_against_compares_only_across_and_protects(library, put, videos, comparable):
    for master, name in ("good", "good"), ("good", "twin"):
        put(master, f"archive/{name}.mp4")
    put("poor", "poor.mp4"), put("other", "other.mp4"), put("other", "again.mp4")
    if not comparable:
        clip(videos / "archive/long.mp4", 7, seconds=24, rate=5)
    found = library.dupes(videos, against=videos / "archive")
    assert relations(found) == {("poor", "good"): "duplicate", ("poor", "twin"): "duplicate"}
    assert (found.tally.videos, found.tally.videos_found) == (3, 1)
    assert found.against_tally.seconds_found == pytest.approx(6, abs=0.5)
    assert removals(library.plan(videos, against=videos / "archive")) == {"poor": "good"}
    assert removals(library.plan(videos / "archive", against=videos / "poor.mp4")) == {}
    assert removals(library.plan(videos / "poor.mp4", against=videos)) == {}
    with pytest.raises(reelmatch.ReelmatchError, match="no such"):
        library.plan(videos, against=videos / "archvie")


def test_the_quarantine_is_no_keeper(library, put, videos):
    put("good", "good.mp4"), put("good", "twin.mp4")
    [moved] = library.clean(library.plan(videos))
    (videos / "link.mp4").symlink_to(moved.place)
    assert not library.plan([videos, moved.place]).removals
    assert not library.plan(videos, against=Path(moved.place).parent).removals


def test_results_and_verdicts_follow_content(library, put, videos, stages):
    put("good", "a/good.mp4"), put("poor", "a/poor.mp4")
    first = unordered(library.dupes(videos))
    assert first == {"good+poor": "duplicate"} and stages
    stages.clear()
    assert library.dismiss(videos / "a/good.mp4", videos / "a/poor.mp4")
    shutil.copytree(videos / "a", videos / "b")
    shutil.rmtree(videos / "a")
    assert library.dupes(videos).groups == () and not library.plan(videos).removals
    assert library.dismiss(videos / "b/poor.mp4", videos / "b/good.mp4", withdraw=True)
    assert unordered(library.dupes(videos)) == first
    assert stages == []


def test_an_unplugged_drive_is_offline_until_forgotten(library, put, videos, stages, tmp_path):
    path = put("good", "good.mp4")
    library.dupes(videos)
    library.add(reference := put("other", "../kept/other.mp4"))
    library.dismiss(path, reference)
    away = path.rename(tmp_path / "away")
    assert library.dupes(videos).offline == (str(path),)
    away.rename(path)
    stages.clear()
    assert library.dupes(videos).offline == () and stages == []
    assert library.forget() == 1 and len(library.list()) == 1
    assert not library.dismiss(path, reference)
    library.dupes(videos)
    assert stages == ["Fingerprinting"]


def test_an_interrupted_scan_keeps_its_finished_work(library, put, videos, stages):
    def stop(progress):
        if progress.stage == "Fingerprinting" and progress.files_done:
            raise KeyboardInterrupt

    put("good", "good.mp4"), put("other", "other.mp4")
    with pytest.raises(KeyboardInterrupt):
        library.dupes(videos, listener=reelmatch.Listener(on_progress=stop))
    stages.clear()
    assert len(library.dupes(videos).single) == 2 and stages.count("Fingerprinting") < 2


def test_output_is_linear_in_the_number_of_copies(library, put, videos):
    for number in range(30):
        put("good", f"good{number}.mp4"), put("poor", f"poor{number}.mp4")
    [group] = library.dupes(videos).groups
    assert len(group.pairs) == 59
    assert set(removals(library.plan(videos)).values()) == {"good0"}


def test_a_crowd_of_encodings_forms_one_group_without_all_pairs(library, videos, monkeypatch):
    monkeypatch.setattr(search, "_NEIGHBOURS", 1)
    for number in range(8):
        clip(videos / f"{number}.mp4", 1, seconds=2, rate=10, crf=20 + number)
    [group] = library.dupes(videos).groups
    assert len(group.members) == 8 and len(group.pairs) <= 8 * 3


def test_thorough_finds_an_inset(library, put, videos):
    def inset(picture):
        framed = np.full_like(picture, 90)
        framed[10:82, 20:148] = cv2.resize(picture, (128, 72), interpolation=cv2.INTER_AREA)
        return framed

    put("good", "good.mp4"), put("other", "other.mp4")
    clip(videos / "inset.mp4", 1, seconds=3, edit=inset)
    [group] = library.dupes(videos, thorough=True).groups
    assert {Path(m.path).stem for m in group.members} == {"good", "inset"} and not group.gain


def test_a_person_may_remove_what_only_a_thorough_scan_finds(library, videos):
    film = clip(videos / "film.mp4", 1, seconds=24, rate=10)
    glimpse = clip(videos / "glimpse.mp4", 1, start=13, seconds=2, rate=10, edit=framed)
    assert removals(library.plan_reviewed(film, glimpse)) == {"glimpse": "film"}


def test_files_that_fail_to_decode_do_not_match(library, put, videos, problems):
    for name in "good", "other":
        data = (path := put(name, f"{name}.mp4")).read_bytes()
        start = data.index(b"mdat") + 4
        size = int.from_bytes(data[start - 8 : start - 4]) - 8
        path.write_bytes(data[:start] + bytes(size) + data[start + size :])
    found = library.dupes(videos, listener=problems.listener)
    assert found.groups == found.single == () and len(problems) == 2


def test_fingerprints_of_another_version_are_never_mixed_in(library, put, videos, monkeypatch):
    source = put("good", "good.mp4")
    with monkeypatch.context() as patch:
        patch.setattr(Auto, "kind", f"{Auto.kind}-older")
        library.add(source)
    with pytest.raises(reelmatch.ReelmatchError, match="add"):
        library.find(put("poor", "poor.mp4"))
    assert unordered(library.dupes(videos)) == {"good+poor": "duplicate"}
