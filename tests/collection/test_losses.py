"""What a poorer copy may have that the better one lacks."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from footage import clip

from reelmatch import VideoInfo
from reelmatch.collection.losses import Copy, weigh
from reelmatch.collection.timeline import Line
from reelmatch.video.decode import open_video

RATE = 16000


def standings(first, second, line=None):
    def copy(path) -> Copy:
        with open_video(path) as video:
            list(video.frames())
            assert isinstance(video.info, VideoInfo)
            return Copy(path, video.info)

    return weigh(copy(first), copy(second), line or Line(), whole=True)


def short(path, **options):
    return clip(path, 1, **{"seconds": 1.2, "crf": 28} | options)


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    return short(tmp_path_factory.mktemp("good") / "good.mp4", crf=16)


@pytest.fixture(scope="module")
def poor(good):
    return short(good.with_name("poor.mp4"))


def resized(*sizes):
    def edit(picture):
        for size in sizes:
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            picture = frame.reformat(*size, interpolation="BICUBIC").to_ndarray()
        return picture

    return edit


def dressed(source, path, sounds=(), tags=None, subtitle=None, bit_rate=64000):
    """The same pictures, with sound tracks, tags and a subtitle track."""
    with av.open(source) as old, av.open(path, "w") as new:
        new.metadata.update(tags or {})
        video = new.add_stream_from_template(old.streams.video[0])
        tracks = [new.add_stream("aac", RATE, layout="mono", bit_rate=bit_rate) for _ in sounds]
        if subtitle:
            (cues := path.with_name("cues.srt")).write_text(
                f"1\n00:00:00,000 --> 00:00:01,000\n{subtitle}\n"
            )
            with av.open(cues) as text:
                stream = new.add_stream_from_template(text.streams[0])
                cue = next(text.demux())
                cue.stream = stream
                new.mux(cue)
        for packet in (packet for packet in old.demux() if packet.size):
            packet.stream = video
            new.mux(packet)
        for track, sound in zip(tracks, sounds, strict=True):
            frame = av.AudioFrame.from_ndarray(sound[None].astype(np.float32), "flt", "mono")
            frame.sample_rate, frame.pts, frame.time_base = RATE, 0, Fraction(1, RATE)
            new.mux(track.encode(frame) + track.encode())
    return path


def tune(seed):
    times, rng = np.arange(round(1.2 * RATE)) / RATE, np.random.default_rng(seed)
    notes = np.sin(2 * np.pi * rng.uniform(150, 1800, (6, 1)) * times)
    return 0.1 * (notes * np.sin(rng.uniform(2, 9, (6, 1)) * times)).sum(axis=0)


@pytest.mark.parametrize(
    "options", [{}, {"edit": resized((160, 90)), "crf": 23}, {"rate": 24}, {"rate": 12}]
)
def test_a_poorer_copy_is_covered(good, tmp_path, options):
    ours, theirs = standings(good, short(tmp_path / "copy.mp4", **options))
    assert ours.lacks == [] and not theirs.ahead
    assert ours.clearly or "rate" in options


def test_an_upscale_does_not_win(poor, good, tmp_path):
    upscale = short(tmp_path / "big.mp4", edit=resized((160, 90), (640, 360)), crf=16)
    ours, theirs = standings(good, upscale)
    assert ours.ahead and not theirs.ahead and not theirs.clearly


def test_a_sharpened_upscale_cannot_displace_its_source(good, tmp_path):
    def sharpened(picture):
        large = resized((640, 360))(picture)
        return cv2.addWeighted(large, 2, cv2.GaussianBlur(large, (0, 0), 1.2), -1, 0)

    theirs = standings(good, short(tmp_path / "big.mp4", edit=sharpened, crf=16))[1]
    assert theirs.lacks and not theirs.ahead and not theirs.clearly


def test_a_remux_is_a_close_call(good, tmp_path):
    for standing in standings(good, dressed(good, tmp_path / "same.mkv")):
        assert standing.lacks == [] and not standing.ahead and not standing.clearly


def patched(picture):
    picture[80:90, 100:110] = 255, 0, 255
    return picture


def captioned(picture):
    for colour, thickness in ((0, 0, 0), 2), ((255, 255, 255), 1):
        cv2.putText(picture, "good evening", (110, 160), 0, 0.3, colour, thickness, cv2.LINE_AA)
    return picture


@pytest.mark.parametrize("edit", [patched, captioned])
def test_a_mark_on_a_single_picture_is_noticed(good, tmp_path, edit):
    numbers = iter(range(99))
    marked = short(tmp_path / "marked.mp4", edit=lambda p: edit(p) if next(numbers) == 26 else p)
    assert standings(good, marked)[0].lacks == ["its picture at 0:01"]


@pytest.mark.parametrize(
    ("options", "lack"),
    [
        ({"edit": lambda p: p[..., [1, 1, 1]]}, "its colour"),
        ({"rate": 12}, "its frame rate"),
        ({"seconds": 0.6}, "its picture at 0:01"),
    ],
)
def test_a_sharper_copy_may_still_lack_something(poor, tmp_path, options, lack):
    sharper = short(tmp_path / "sharper.mp4", crf=16, **options)
    assert lack in standings(sharper, poor)[0].lacks


def test_hdr_is_never_given_up(good, tmp_path):
    with av.open(good) as old, av.open(path := tmp_path / "hdr.mkv", "w") as new:
        options = {"x264-params": "transfer=smpte2084"}
        stream = new.add_stream(
            "libx264", 25, options, width=320, height=180, pix_fmt="yuv420p10le"
        )
        for frame in [*old.decode(video=0), None]:
            if frame:
                frame.color_trc = 16
            new.mux(stream.encode(frame))
    assert {"HDR (PQ)", "10-bit colour"} <= set(standings(good, path)[0].lacks)


@pytest.mark.parametrize(
    ("kept", "own", "lacks"),
    [
        ({"sounds": [tune(1)]}, {"sounds": [tune(1)], "bit_rate": 40000}, []),
        ({"sounds": [tune(2), tune(1)]}, {"sounds": [np.roll(tune(1), 300)]}, []),
        ({}, {"sounds": [0 * tune(1)]}, []),
        ({}, {"sounds": [tune(1)]}, ["its sound"]),
        ({"sounds": [tune(1)]}, {"sounds": [tune(2)]}, ["its sound"]),
        ({"sounds": [tune(1)]}, {"sounds": [tune(1) + 0.3 * tune(2)]}, ["its sound"]),
        ({"sounds": [tune(1)]}, {"sounds": [tune(1), tune(2)]}, ["its sound"]),
        ({"sounds": [tune(1)[:9000]]}, {"sounds": [tune(1)]}, ["its sound"]),
        ({}, {"subtitle": "hello"}, ["a subtitle track"]),
        ({"subtitle": "hello"}, {"subtitle": "hello"}, []),
        ({"subtitle": "hello"}, {"subtitle": "bonjour"}, ["a subtitle track"]),
        ({}, {"tags": {"creation_time": "2019-05-01T10:00:00Z"}}, ["its capture date"]),
        ({}, {"tags": {"location": "+48.85+002.29/"}}, ["its place"]),
    ],
)
def test_sound_tracks_and_tags(good, poor, tmp_path, kept, own, lacks):
    copies = (
        dressed(good, tmp_path / "kept.mkv", **kept),
        dressed(poor, tmp_path / "own.mkv", **own),
    )
    assert standings(*copies)[0].lacks == lacks
