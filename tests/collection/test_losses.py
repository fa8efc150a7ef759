"""What a poorer copy may have that the better one lacks."""

import shutil
from fractions import Fraction
from itertools import islice

import av
import cv2
import numpy as np
import pytest
from footage import clip, real_clip

from reelmatch import VideoInfo
from reelmatch.collection.losses import Copy, Standing, weigh
from reelmatch.collection.timeline import Line
from reelmatch.video.decode import open_video
from reelmatch.video.write import write_video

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


def dressed(source, path, sounds=(), tags=None, subtitle=None, bit_rate=64000, codec="aac"):
    """The same pictures, with sound tracks, tags and a subtitle track."""
    with av.open(source) as old, av.open(path, "w") as new:
        new.metadata.update(tags or {})
        video = new.add_stream_from_template(old.streams.video[0])
        tracks = [new.add_stream(codec, RATE, layout="mono", bit_rate=bit_rate) for _ in sounds]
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


def mp3(sound, bit_rate):
    return {"sounds": [sound], "codec": "libmp3lame", "bit_rate": bit_rate}


TREBLE = 0.01 * np.sin(2 * np.pi * 6000 * np.arange(round(1.2 * RATE)) / RATE)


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


def test_only_the_very_same_pictures_are_equal(good, tmp_path):
    for standing in standings(good, dressed(good, tmp_path / "same.mkv")):
        assert standing == Standing([], ahead=False, clearly=False, equal=True)
    assert not any(s.equal for s in standings(good, short(tmp_path / "near.mp4", crf=17)))


@pytest.fixture(scope="module")
def meadow():
    """Real texture, which generated scenes lack."""
    with open_video(real_clip("bigbuckbunny")) as video:
        return [frame.rgb((640, 360)) for frame in islice(video.frames(), 8)]


def filmed(path, pictures, edit=np.copy, crf=16):
    write_video(path, [edit(picture.copy()) for picture in pictures], 25, crf)
    return path


@pytest.mark.parametrize("sizes", [[(214, 120)], [(320, 180), (800, 450)]])
def test_a_soft_copy_is_no_look_of_its_own(meadow, tmp_path, sizes):
    soft = filmed(tmp_path / "soft.mp4", meadow, resized(*sizes), crf=32)
    ours, theirs = standings(filmed(tmp_path / "source.mp4", meadow), soft)
    assert ours.lacks == [] and ours.clearly and not theirs.ahead


@pytest.mark.parametrize(("amount", "grain", "crf"), [(1, 0, 16), (1, 6, 16), (0.6, 0, 28)])
def test_sharpening_and_grain_are_no_detail(meadow, tmp_path, amount, grain, crf):
    def edit(picture):
        sharp = (1.0 + amount) * picture - amount * cv2.GaussianBlur(picture, (0, 0), 1.2)
        noise = np.random.default_rng(1).normal(0, grain, (360, 640, 1))
        return (sharp + noise).clip(0, 255).astype(np.uint8)

    edited = filmed(tmp_path / "edited.mp4", meadow, edit, crf)
    assert not standings(edited, filmed(tmp_path / "source.mp4", meadow))[0].clearly


def test_a_sharper_copy_with_burnt_in_text_lacks_the_clean_picture(meadow, tmp_path):
    numbers = iter(range(99))

    def edit(picture):
        for colour, thickness in [((0, 0, 0), 2), ((255, 255, 255), 1)] * (next(numbers) == 4):
            cv2.putText(picture, "good evening", (250, 320), 0, 0.4, colour, thickness, cv2.LINE_AA)
        return picture

    clean = filmed(tmp_path / "clean.mp4", meadow, resized((320, 180)), crf=28)
    ours = standings(filmed(tmp_path / "text.mp4", meadow, edit), clean)[0]
    assert ours.lacks == ["its picture at 0:00"]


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
        (mp3(tune(1), 48000), mp3(tune(1), 96000), []),
        (mp3(tune(1), 48000), mp3(tune(1) + TREBLE, 96000), ["its better sound"]),
        ({"sounds": [tune(1)]}, {"sounds": [tune(1)], "codec": "flac"}, ["its better sound"]),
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


def test_a_remux_goes_unless_it_holds_more(library, good, tmp_path):
    (videos := tmp_path / "videos").mkdir()
    source, remux = shutil.copy2(good, videos), dressed(good, videos / "remux.mkv")
    assert [(r.path, r.keeper) for r in library.plan(videos).removals] == [(str(remux), source)]
    richer = dressed(good, videos / "richer.mkv", subtitle="hello")
    assert {r.keeper for r in library.plan(videos).removals} == {str(richer)}


@pytest.mark.parametrize("sound", [0 * tune(1), tune(1)])
def test_shared_sound_is_no_match(library, good, tmp_path, sound):
    other = clip(tmp_path / "other.mp4", 2, seconds=1.2)
    videos = [dressed(v, tmp_path / f"{v.stem}.mkv", [sound]) for v in (good, other)]
    assert len(library.dupes(videos).single) == 2


@pytest.mark.parametrize(
    ("delay", "language", "lacks"),
    [
        (0, "und", []),
        (0.2, "und", ["the timing of its audio track"]),
        (0, "fra", ["the language or title of its audio track"]),
    ],
)
def test_a_remux_may_have_been_made_to_mend_a_track(good, tmp_path, delay, language, lacks):
    source = dressed(good, tmp_path / "source.mp4", [tune(1)])
    with av.open(source) as old, av.open(remux := tmp_path / "remux.mkv", "w") as new:
        streams = [new.add_stream_from_template(stream) for stream in old.streams]
        streams[1].metadata["language"] = language
        for packet in (packet for packet in old.demux() if packet.size):
            if packet.stream.type == "audio":
                packet.pts = packet.dts = packet.pts + round(delay * RATE)
            packet.stream = streams[packet.stream.index]
            new.mux(packet)
    assert standings(source, remux)[0].lacks == lacks


def test_the_same_pictures_with_louder_sound_are_no_mere_remux(good, tmp_path):
    copies = [dressed(good, tmp_path / f"{gain}.mkv", [gain * tune(1)]) for gain in (1, 2)]
    assert standings(*copies)[0].lacks == ["its encoding of the sound"]
