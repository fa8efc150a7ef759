from dataclasses import astuple, replace

import cv2
import numpy as np
import pytest

import reelmatch
from reelmatch import Match, ReelmatchError, activity
from reelmatch.methods.binary import BinaryMethod, named
from reelmatch.methods.binary.method import decide
from reelmatch.methods.binary.tracks import query_tracks
from reelmatch.methods.interface import Finder, InMemory
from reelmatch.video.write import write_video

WIDTH, HEIGHT = 224, 128


def scene(seed, start, end, rate=20, size=(WIDTH, HEIGHT)):
    """A pan over random blobs, which shows the same picture at the same time at any rate."""
    noise = np.random.default_rng(seed).integers(40, 256, (12, 160), np.uint8)
    strip = cv2.resize(noise, (1706, HEIGHT), interpolation=cv2.INTER_CUBIC)
    lefts = (round(40 * (start + i / rate)) for i in range(round((end - start) * rate)))
    return np.array([cv2.resize(strip[:, left : left + WIDTH], size) for left in lefts])


def save(path, pictures, rate=20):
    write_video(path, (np.dstack([picture] * 3) for picture in pictures), rate)
    return path


def black(seconds):
    return np.zeros((20 * seconds, HEIGHT, WIDTH), np.uint8)


@pytest.fixture(scope="module")
def references(tmp_path_factory):
    folder, method = tmp_path_factory.mktemp("references"), named("bhg")
    videos = [scene(0, 0, 8), scene(1, 0, 8), np.concatenate([black(3), scene(2, 0, 3)]), black(3)]
    paths = [save(folder / f"{n}.mp4", pictures) for n, pictures in enumerate(videos)]
    return InMemory(method, list(map(str, paths)), list(map(method.fingerprint, paths)))


@pytest.fixture
def find(references, tmp_path):
    def search(pictures, method="bhg", rate=20, min_score=None):
        method = named(method) if isinstance(method, str) else method
        return method.find(save(tmp_path / "query.mp4", pictures, rate), references, min_score)

    return search


def times(match):
    return pytest.approx(astuple(match)[2:6], abs=0.21)


@pytest.mark.parametrize("name", ["bgist", "bphog", "bhg"])
def test_an_excerpt_between_other_footage_is_located(find, references, name):
    (match,) = find(np.concatenate([scene(7, 0, 2), scene(1, 3, 7), scene(8, 0, 2)]), name)
    assert (match.ref_id, match.mirrored) == (references.paths[1], False)
    assert times(match) == (2, 6, 3, 7)
    assert match.score == pytest.approx(1 + 4 / 8, abs=0.05)


def test_a_mirrored_copy_between_bars(find):
    narrow = scene(0, 1, 5, size=(160, HEIGHT))[:, :, ::-1]
    (match,) = find(np.pad(narrow, ((0, 0), (0, 0), (32, 32))))
    assert (match.mirrored, times(match)) == (True, (0, 4, 1, 5))
    assert match.query_region.left == pytest.approx(32 / WIDTH, abs=0.01)


def test_a_picture_in_a_picture(find):
    pictures = scene(9, 0, 4)
    pictures[:, 10:70, 110:210] = scene(0, 2, 6, size=(100, 60))
    (match,) = find(pictures)
    assert times(match) == (0, 4, 2, 6)
    box = 110 / WIDTH, 10 / HEIGHT, 210 / WIDTH, 70 / HEIGHT
    assert astuple(match.query_region) == pytest.approx(box, abs=0.01)


@pytest.mark.parametrize("rate", [6, 12, 50])
def test_another_frame_rate_stays_on_one_diagonal(find, rate):
    (match,) = find(scene(0, 2, 7, rate), rate=rate)
    assert times(match) == (0, 5, 2, 7)


def test_unrelated_and_blank_footage_match_nothing(find):
    assert find(scene(5, 0, 4), min_score=0) == []
    assert find(black(3), min_score=0) == []


def test_a_caller_can_change_the_parameters(find):
    pictures = np.concatenate([scene(1, 3, 5), scene(8, 0, 2)])
    assert len(find(pictures)) == 1
    assert find(pictures, min_score=1.7) == []
    assert find(pictures, BinaryMethod(min_length=25)) == []


def test_a_query_too_short_to_match_is_reported(find, monkeypatch):
    heard = []
    monkeypatch.setattr(activity.supervisor, "hear", heard.append)
    assert find(scene(0, 0, 1)) == []
    assert "needs 1.6 seconds" in str(heard)


def test_an_inset_that_comes_late_has_a_track_that_is_unusable_before_it():
    pictures = scene(3, 0, 20)
    pictures[300:, 10:70, 110:210] = scene(4, 0, 5, size=(100, 60))
    tracks = query_tracks(((picture, 1) for picture in pictures), named("bhg").model)
    assert [track.mirrored for track in tracks[:4]] == [False, True, False, True]
    assert tracks[0].usable.all()
    assert tracks[2].usable.tolist() == [False] * 300 + [True] * 100


def test_one_add_serves_all_three_and_removed_videos_are_not_found(references, tmp_path):
    query = save(tmp_path / "query.mp4", scene(0, 2, 6))
    with reelmatch.Library(tmp_path / "library") as library:
        library.add(references.paths, method="bgist")
        assert [m.ref_id for m in library.find(query, method="bphog")] == [references.paths[0]]
        library.remove([references.paths[0]])
        assert library.find(query, method="bhg") == []


def test_the_ratio_test_comes_before_fusion():
    def scored(*scores):
        return [Match("q", str(score), 0, 1, 0, 1, score) for score in scores]

    assert decide([scored(1.4, 1.0)], 1.3, 0).score == 1.4
    assert decide([scored(1.3, 1.0)], 1.3, 0) is None
    assert decide([scored(1.1), []], 1.3, 0).score == 1.1
    assert decide([scored(1.1), []], 1.3, 1.2) is None
    assert decide([scored(1.5), scored(1.8, 1.0)], 1.3, 0).score == 1.8
    assert decide([scored(1.5), scored(1.8, 1.7)], 1.3, 0).score == 1.5


def test_kind_follows_only_what_shapes_fingerprints():
    method = named("bhg")
    assert isinstance(method, Finder)
    assert replace(method, name="bgist", ratio=2).kind == method.kind
    for change in {"rate": 25}, {"seed": 1}, {"balanced": False}, {"ref_segments": 9}:
        assert replace(method, **change).kind != method.kind


@pytest.mark.parametrize("change", [{"name": "gist"}, {"rate": 0}, {"keyframe_pairs": 0}])
def test_impossible_parameters_are_named(change):
    with pytest.raises(ReelmatchError, match=next(iter(change))):
        BinaryMethod(**change)
