"""The default engine, from files to matches."""

from dataclasses import astuple
from itertools import chain

import cv2
import numpy as np
import pytest
from footage import clip, real_clip, splice

import reelmatch
from reelmatch import activity
from reelmatch.demo import scene
from reelmatch.methods.auto import Auto, search
from reelmatch.methods.auto.sketch import leads
from reelmatch.methods.interface import InMemory
from reelmatch.video.decode import open_video
from reelmatch.video.write import write_video
from reelmatch.words import describe, edits

AUTO = Auto()
SIZE = 320, 180
BACKDROP = next(scene(50, 0, 1))


def shelf(*paths, method=AUTO):
    return InMemory(method, [str(p) for p in paths], [method.fingerprint(p) for p in paths])


def spans(matches):
    return np.array([astuple(match)[2:6] for match in matches])


def inset(picture, left=170, back=BACKDROP):
    framed = back.copy()
    framed[18:90, left : left + 128] = cv2.resize(picture, (128, 72), interpolation=cv2.INTER_AREA)
    return framed


def covered(picture):
    picture = cv2.rectangle(picture, (10, 10), (150, 90), (200, 30, 30), -1)
    return cv2.putText(picture, "TV 7", (20, 70), 0, 1.5, (255, 255, 255), 4)


def filmed(picture):
    corners = np.float32([[0, 0], [320, 0], [320, 180], [0, 180]])
    screen = np.float32([[35, 14], [290, 26], [300, 168], [22, 158]])
    picture = cv2.warpPerspective(picture, cv2.getPerspectiveTransform(corners, screen), SIZE)
    return cv2.GaussianBlur(picture, (0, 0), 1)


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    folder = tmp_path_factory.mktemp("films")
    return [clip(folder / f"film{seed}.mp4", seed, seconds=14) for seed in (1, 2)]


@pytest.fixture(scope="module")
def references(films):
    return shelf(*films)


@pytest.fixture
def notes(monkeypatch):
    heard = []
    note = lambda news: heard.append(news.cause) if hasattr(news, "cause") else None  # noqa: E731
    monkeypatch.setattr(activity.supervisor, "hear", note)
    return heard


EDITS = {
    "plain": (None, []),
    "mirror": (lambda p: p[:, ::-1], ["mirrored"]),
    "crop": (lambda p: cv2.resize(p[20:150, 60:290], SIZE), ["cropped"]),
    "upright strip": (lambda p: cv2.resize(p[:, 110:212], (180, 320)), ["cropped"]),
    "strip between bars": (
        lambda p: np.pad(p[:, 100:220], [(0, 0), (100, 100), (0, 0)]),
        ["cropped", "inset"],
    ),
    "cropped inset": (lambda p: inset(p[:135, 80:]), ["cropped", "inset"]),
    "inset": (inset, ["inset"]),
    "quarter turn": (lambda p: np.rot90(p, -1), ["turned 90° right"]),
    "squeezed": (lambda p: cv2.resize(p, (200, 200)), []),
    "logo": (covered, []),
    "dark": (lambda p: (255 * (p / 255) ** 2.5 / 3).astype(np.uint8), []),
    "blur": (lambda p: cv2.GaussianBlur(p, (0, 0), 4), []),
    "filmed": (filmed, ["inset"]),
}


@pytest.mark.parametrize("name", EDITS)
def test_an_edited_excerpt_is_located_and_described(references, films, tmp_path, name):
    edit, words = EDITS[name]
    query = splice(tmp_path / "q.mp4", [(8, 0, 1), (1, 5, 4), (9, 0, 1)], edit=edit, crf=28)
    [match] = AUTO.find(query, references, None)
    assert match.ref_id == str(films[0])
    assert spans([match])[0] == pytest.approx([1, 5, 5, 9], abs=0.15)
    assert edits(match) == words


def test_the_regions_say_where_the_copy_lies_in_each_picture(references, tmp_path):
    [framed] = AUTO.find(clip(tmp_path / "a.mp4", 1, 2, 4, edit=inset), references, None)
    assert astuple(framed.query_region) == pytest.approx([170 / 320, 0.1, 298 / 320, 0.5], abs=0.02)
    assert framed.ref_region == reelmatch.Region()
    [cut] = AUTO.find(
        clip(tmp_path / "b.mp4", 1, 2, 4, edit=lambda p: p[:136, 80:]), references, None
    )
    assert astuple(cut.ref_region) == pytest.approx([0.25, 0, 1, 136 / 180], abs=0.02)
    assert cut.query_region == reelmatch.Region()


@pytest.mark.parametrize("speed", [0.5, 1.25, 2])
def test_the_speed_is_measured(references, tmp_path, speed):
    [match] = AUTO.find(clip(tmp_path / "q.mp4", 2, 3, 4 * speed, speed=speed), references, None)
    assert match.speed == pytest.approx(speed, rel=0.03)
    assert spans([match])[0] == pytest.approx([0, 4, 3, 3 + 4 * speed], abs=0.15)


def test_every_segment_of_every_source_is_found(references, films, tmp_path):
    query = splice(tmp_path / "q.mp4", [(1, 9, 3), (2, 1, 3), (1, 0, 3), (1, 5, 3)])
    matches = AUTO.find(query, references, None)
    assert [match.ref_id for match in matches] == [str(films[n]) for n in (0, 1, 0, 0)]
    expected = [[0, 3, 9, 12], [3, 6, 1, 4], [6, 9, 0, 3], [9, 12, 5, 8]]
    assert spans(matches) == pytest.approx(np.array(expected), abs=0.25)


def test_two_sources_on_screen_at_once(references, films, tmp_path):
    write_video(
        tmp_path / "q.mp4", map(np.vstack, zip(scene(1, 2, 4), scene(2, 7, 4), strict=True))
    )
    matches = sorted(AUTO.find(tmp_path / "q.mp4", references, None), key=lambda m: m.ref_id)
    assert spans(matches) == pytest.approx(np.array([[0, 4, 2, 6], [0, 4, 7, 11]]), abs=0.15)
    assert [match.query_region.top for match in matches] == pytest.approx([0, 0.5], abs=0.02)


def test_a_copy_across_windows_and_chapters_is_one_segment(tmp_path):
    small = lambda p: cv2.resize(p, (160, 90), interpolation=cv2.INTER_AREA)  # noqa: E731
    film = clip(tmp_path / "film.mp4", 3, 0, 100, edit=small, rate=10)
    query = clip(tmp_path / "q.mp4", 3, 25, 70, edit=small, rate=10)
    for method in (AUTO, Auto(quick=True)):
        matches = method.find(query, shelf(film, method=method), None)
        assert spans(matches) == pytest.approx(np.array([[0, 70, 25, 95]]), abs=0.2)


def test_both_places_are_given_where_the_reference_repeats_itself(tmp_path):
    film = splice(tmp_path / "film.mp4", [(1, 0, 5), (2, 0, 3), (1, 0, 5)])
    matches = AUTO.find(clip(tmp_path / "q.mp4", 1, 1, 3.4), shelf(film), None)
    expected = [[0, 3.4, 1, 4.4], [0, 3.4, 9, 12.4]]
    assert np.sort(spans(matches), axis=0) == pytest.approx(np.array(expected), abs=0.15)


def test_faint_smoke_is_found_although_nothing_proposes_it(films, tmp_path, monkeypatch):
    def smoke(start, seconds):
        for picture in scene(3, start, seconds):
            haze = cv2.GaussianBlur(picture[::4, ::4], (0, 0), 2)
            yield cv2.resize(255 - cv2.subtract(haze, (150, 150, 150, 0)), SIZE)

    write_video(tmp_path / "film.mp4", smoke(0, 12))
    write_video(tmp_path / "q.mp4", smoke(4, 6), crf=30)
    for name in "by_landmarks", "by_codes":
        monkeypatch.setattr(search, name, lambda *_: [])
    [match] = AUTO.find(tmp_path / "q.mp4", shelf(films[0], tmp_path / "film.mp4"), None)
    assert spans([match])[0] == pytest.approx([0, 6, 4, 10], abs=0.3)


@pytest.mark.parametrize("fades", [False, True])
def test_a_slide_show_matches_itself_with_room_to_spare(tmp_path, fades):
    first, second = (next(scene(seed, 0, 1)) for seed in (1, 2))
    shares = np.clip(np.arange(-62, 63) / (25 if fades else 0.1) + 0.5, 0, 1)
    for name, crf in ("a", 20), ("b", 30):
        pictures = (cv2.addWeighted(first, 1 - share, second, share, 0) for share in shares)
        write_video(tmp_path / f"{name}.mp4", pictures, crf=crf)
    [match] = AUTO.find(tmp_path / "b.mp4", shelf(tmp_path / "a.mp4"), None)
    assert spans([match])[0] == pytest.approx([0, 5, 0, 5], abs=0.15)
    assert match.score > 0.65


def test_another_moment_of_the_same_scene_is_no_copy(references, tmp_path):
    assert AUTO.find(clip(tmp_path / "q.mp4", 1, 40, 6), references, None) == []


def test_a_shared_background_is_no_copy(tmp_path):
    first, second = (clip(tmp_path / f"{seed}.mp4", seed, edit=inset) for seed in (1, 2))
    assert AUTO.find(first, shelf(second), None) == []


def test_blank_pictures_are_no_evidence(tmp_path, notes):
    rng = np.random.default_rng(0)
    black = [rng.integers(0, 12, (180, 320, 3), np.uint8) for _ in range(75)]
    for seed in (1, 2):
        write_video(tmp_path / f"{seed}.mp4", chain(black, scene(seed, 0, 2)))
    write_video(tmp_path / "black.mp4", black)
    assert AUTO.find(tmp_path / "1.mp4", shelf(tmp_path / "2.mp4"), None) == []
    assert notes == []
    assert AUTO.find(tmp_path / "black.mp4", shelf(tmp_path / "black.mp4"), None) == []
    assert [note.startswith("too blank") for note in notes] == [True, True]


def test_footage_in_which_nothing_moves_is_judged_by_its_picture(tmp_path):
    for name, seed, crf in [("a", 1, 20), ("b", 1, 30), ("c", 2, 20)]:
        write_video(tmp_path / f"{name}.mp4", [next(scene(seed, 0, 1))] * 100, crf=crf)
    [match] = AUTO.find(tmp_path / "b.mp4", shelf(tmp_path / "a.mp4", tmp_path / "c.mp4"), None)
    assert match.ref_id.endswith("a.mp4")
    assert spans([match])[0] == pytest.approx([0, 4, 0, 4], abs=0.1)


@pytest.mark.parametrize("seconds", [0.04, 0.6, 1.2, 2])
def test_a_brief_clip_is_found(references, tmp_path, seconds):
    [match] = AUTO.find(clip(tmp_path / "q.mp4", 2, 6, seconds), references, None)
    assert match.ref_start == pytest.approx(6, abs=0.25)


def test_real_footage(tmp_path):
    names = ["bikes", "bigbuckbunny", "carphone_pristine"]
    real = shelf(*map(real_clip, names))
    with open_video(real_clip("bikes")) as video:
        pictures = [f.rgb((480, 204))[20:180, 420:60:-1] for f in video.frames() if 3 <= f.time < 8]
    write_video(tmp_path / "q.mp4", pictures, rate=31.25, crf=30)
    [match] = AUTO.find(tmp_path / "q.mp4", real, None)
    source = real_clip("bikes")
    assert describe(match) == f"0:00-0:04 is {source} 0:03-0:08, mirrored, 1.25x, cropped"
    [match] = AUTO.find(real_clip("carphone_distorted"), real, None)
    assert match.ref_id == str(real_clip("carphone_pristine"))


def test_a_sketch_whose_file_is_gone_is_reported_as_unverified(tmp_path, notes):
    film, query = clip(tmp_path / "film.mp4", 1), clip(tmp_path / "q.mp4", 1, 1, 4)
    sketches = shelf(film, method=Auto(quick=True))
    film.unlink()
    assert AUTO.find(query, sketches, None) == []
    assert [note.startswith("unverified") for note in notes] == [True]


def test_sketches_lead_to_a_mirrored_trim_and_to_nothing_else(films, tmp_path):
    trim = clip(tmp_path / "trim.mp4", 2, 3.3, 8, edit=lambda p: p[:, ::-1])
    sketches = shelf(*films, trim, method=Auto(quick=True))
    assert [[lead.video for lead in leads(n, sketches)] for n in range(3)] == [[], [2], [1]]


def test_ranking_puts_copies_before_the_same_scene_and_that_before_the_rest(films, tmp_path):
    others = [clip(tmp_path / "part.mp4", 1, 2, 3), clip(tmp_path / "later.mp4", 1, 40, 5)]
    ranking = AUTO.rank(clip(tmp_path / "q.mp4", 1, 0, 8), shelf(*films, *others), 4)
    assert [row.ref_id for row in ranking] == [str(p) for p in (films[0], *others, films[1])]
    assert [row.score >= 0.5 for row in ranking] == [True, True, False, False]


def test_compare_finds_a_small_inset_in_either_order(films, tmp_path):
    def small_inset(picture):
        framed = cv2.resize(BACKDROP, (640, 360))
        framed[30:129, 400:576] = cv2.resize(picture, (176, 99), interpolation=cv2.INTER_AREA)
        return framed

    edited = clip(tmp_path / "edited.mp4", 1, 4, 5, edit=small_inset)
    [forward], [backward] = reelmatch.compare(edited, films[0]), reelmatch.compare(films[0], edited)
    assert spans([forward])[0] == pytest.approx([0, 5, 4, 9], abs=0.15)
    assert backward == forward.turned()
