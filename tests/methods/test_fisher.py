from dataclasses import replace
from itertools import chain, product
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from reelmatch import ReelmatchError, activity
from reelmatch.evaluation import baselines
from reelmatch.methods.fisher import NAMES, RANKINGS, aggregate, named, shots
from reelmatch.methods.interface import InMemory, Ranker, Trainable
from reelmatch.video.write import write_video


def scene(seed, length=30):
    noise = np.random.default_rng(seed).integers(0, 256, (7, 20, 3), np.uint8)
    strip = cv2.resize(noise, (300, 96), interpolation=cv2.INTER_CUBIC)
    return [strip[:, left : left + 160] for left in range(length)]


def boxed(picture):
    return np.pad(cv2.resize(picture // 2 + 60, (120, 96)), ((24, 24), (40, 40), (0, 0)))


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    pictures = {
        "query": chain(scene(0), scene(1), scene(2)),
        "other": chain(scene(3), scene(4), scene(5)),
        "blank": np.zeros((30, 96, 160, 3), np.uint8),
        "part": chain(scene(6), scene(1)),
        "reordered": chain(scene(2), scene(1), scene(0)),
        "boxed": map(boxed, chain(scene(0), scene(1), scene(2))),
    }
    for name, frames in pictures.items():
        write_video(folder / f"{name}.mp4", frames, rate=10)
    return {name: folder / f"{name}.mp4" for name in pictures}


def library(method, videos):
    return InMemory(method, list(videos), [method.fingerprint(path) for path in videos.values()])


def ranked(method, path, references):
    return {row.ref_id: row.score for row in method.rank(path, references, 10)}


def test_shots_cover_the_video_and_name_their_keyframes(videos):
    found = shots(str(videos["query"]))
    assert [(s.start, s.end) for s in found] == [(0, 3), (3, 6), (6, 9)]
    assert [(s.first_frame, s.last_frame) for s in found] == [(0, 29), (30, 59), (60, 89)]
    assert all(shot.keyframes for shot in found)
    for shot in found:
        assert all(shot.start <= k.time == k.frame / 10 < shot.end for k in shot.keyframes)


@pytest.mark.parametrize("name", NAMES)
def test_copies_rank_above_parts_and_parts_above_others(name, videos):
    references = library(named(name), videos)
    for ranking in RANKINGS:
        scores = ranked(replace(named(name), ranking=ranking), videos["query"], references)
        assert scores["query"] > scores["reordered"] > scores["part"] > scores["other"]
        assert scores["boxed"] > scores["part"]
        assert list(scores.values()) == sorted(scores.values(), reverse=True)
        assert "blank" not in scores
    (first,) = named(name).rank(videos["query"], references, 1)
    assert (first.query_id, first.ref_id) == (str(videos["query"]), "query")


def test_the_aggregations_of_the_worked_example():
    gradients = [np.float32([1, 1]), np.float32([7, 1])]
    assert aggregate("s-agg", gradients)[0] == pytest.approx([0.894, 0.447], abs=1e-3)
    average = np.array([0.821, 0.530])
    assert aggregate("f-av", gradients)[0] == pytest.approx(average / np.hypot(*average), abs=1e-3)
    assert len(aggregate("a-kf", gradients)) == 2


@pytest.mark.parametrize(
    "method",
    [
        named("f-av"),
        replace(named("f-av"), ranking="hmm"),
        *map(baselines.named, baselines.BASELINES),
    ],
    ids=["vote", "hmm", *baselines.BASELINES],
)
def test_segments_and_removed_videos_change_no_score(method, videos):
    assert isinstance(method, Ranker)
    numbered = list(enumerate(library(method, videos).fingerprints))
    segments = [method.index(part) for part in (numbered[4:], [], numbered[:1], numbered[1:4])]
    live = {n: name for n, name in enumerate(videos) if name not in ("query", "other")}
    spread = SimpleNamespace(videos=live, each_segment=lambda apply: [*map(apply, segments)])
    fresh = library(method, {name: videos[name] for name in live.values()})
    expected = ranked(method, videos["query"], fresh)
    assert max(expected, key=expected.get) in ("boxed", "reordered")
    assert ranked(method, videos["query"], spread) == pytest.approx(expected)
    empty = SimpleNamespace(videos={}, each_segment=lambda apply: [])
    assert method.rank(videos["query"], empty, 3) == []


def test_a_blank_query_resembles_nothing_and_says_so(videos, monkeypatch):
    references, news = library(named("f-av"), {"other": videos["other"]}), []
    monkeypatch.setattr(activity.supervisor, "hear", news.append)
    assert named("f-av").rank(videos["blank"], references, 3) == []
    assert any("blank" in getattr(item, "cause", "") for item in news)


def test_a_trained_mixture_is_repeatable_and_ranks(videos):
    method = named("f-av")
    assert isinstance(method, Trainable)
    samples = method.sample(videos["other"], 1000)
    assert samples.shape == (1000, 128)
    model, again = method.fit(samples, 64), method.fit(samples, 64)
    assert all(np.array_equal(model[name], again[name]) for name in model)
    trained = method.with_model(model)
    references = library(trained, {name: videos[name] for name in ("other", "boxed")})
    assert references.fingerprint(0).arrays["codes"].nbytes == 3 * 64 * 128 // 8
    assert list(ranked(trained, videos["query"], references)) == ["boxed", "other"]


def test_bad_settings_models_and_footage_are_refused(videos):
    method = named("f-av")
    with pytest.raises(ReelmatchError, match="vote, hmm"):
        replace(method, ranking="best")
    with pytest.raises(ReelmatchError, match="64, 128 or 256"):
        method.fit(np.zeros((5000, 128)), 100)
    with pytest.raises(ReelmatchError, match="too little footage"):
        method.fit(method.sample(videos["blank"], 1000), None)
    for name, spoil in product(method.model, (lambda a: a[1:], lambda a: a * np.float32("nan"))):
        with pytest.raises(ReelmatchError, match="not a mixture"):
            method.with_model({**method.model, name: spoil(method.model[name])})
