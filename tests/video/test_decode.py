import io
import math
import os
import struct
import zlib
from fractions import Fraction

import av
import numpy as np
import pytest
from awkward import encode, number_on, numbered, silence

from reelmatch import UnreadableVideo, activity
from reelmatch.video import container
from reelmatch.video.container import open_file
from reelmatch.video.decode import Sparse, Video, at_most, open_video

OPEN_GOP = {"x264-params": "open-gop=1:keyint=25:min-keyint=25:scenecut=0:bframes=3:b-adapt=0"}
MPEG = {"gop_size": 25, "max_b_frames": 2, "bit_rate": 400_000}
KINDS = {
    "h264.mp4": {"gop_size": 25, "muxer_options": {"movflags": "frag_keyframe+empty_moov"}},
    "open-gop.mkv": {"options": OPEN_GOP},
    "open-gop.ts": {"options": OPEN_GOP},
    "h264.flv": {"gop_size": 25},
    "hevc.mkv": {"codec": "libx265", "gop_size": 25, "layout": "yuv420p10le"},
    "vp9.webm": {"codec": "libvpx-vp9", "gop_size": 25},
    "one-keyframe.webm": {"codec": "libvpx-vp9", "gop_size": 9999},
    "av1.mkv": {"codec": "libsvtav1", "gop_size": 25},
    "mpeg2.ts": {"codec": "mpeg2video", **MPEG},
    "wmv2.wmv": {"codec": "wmv2", "gop_size": 25},
    "mjpeg.avi": {"codec": "mjpeg", "layout": "yuvj420p"},
    "animated.gif": {"codec": "gif", "layout": "rgb8"},
    # These give some pictures, or all, no time for showing, only an order of decoding.
    "decode-order-mpeg2.mpg": {"codec": "mpeg2video", **MPEG},
    "decode-order-h264.avi": {"options": OPEN_GOP},
    "decode-order-mpeg4.avi": {"codec": "mpeg4", **MPEG},
    "decode-order.h264": {"options": OPEN_GOP},
}


@pytest.fixture(scope="module", params=KINDS)
def eight_seconds(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("kinds") / request.param
    return encode(path, numbered(200), **KINDS[request.param])


def read(path, **how):
    """The numbers on the pictures, their times, and the video's info."""
    with open_video(path) as video:
        rows = [(number_on(frame), frame.time) for frame in video.frames(**how)]
        return *np.transpose(rows), video.info


def leeway(path):
    return 0.13 if "decode-order" in path.name else 0.002


def test_every_picture_comes_once_at_its_time(eight_seconds):
    numbers, times, info = read(eight_seconds)
    assert numbers.tolist() == list(range(200))
    assert times == pytest.approx(numbers / 25, abs=leeway(eight_seconds))
    assert info.seconds == pytest.approx(8, abs=0.05)
    assert (info.width, info.height, info.frame_rate, info.partial) == (96, 64, 25, False)


def test_sparse_reading_gives_true_pictures_without_long_gaps(eight_seconds):
    numbers, times, info = read(eight_seconds, hurry=True, only=Sparse((4.5, 5.5), 1.9, 2.5))
    assert times == pytest.approx(numbers / 25, abs=leeway(eight_seconds))
    assert np.diff([*times, 8]).max() <= 2.7
    assert np.diff([4.5, *times[(times > 4.5) & (times < 5.5)], 5.5]).max() <= 0.25
    assert len(numbers) < 100 or eight_seconds.name in ("one-keyframe.webm", "animated.gif")
    assert info.seconds == pytest.approx(8, abs=0.05)
    assert not info.partial


@pytest.mark.parametrize("codec", ["h263", "mpeg4"])
def test_sparse_reading_ignores_false_keyframe_marks(tmp_path, codec):
    honest = encode(tmp_path / "a.3gp", numbered(200, size=(176, 144)), codec, gop_size=600)
    with av.open(honest) as source, av.open(tmp_path / "b.3gp", "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for number, packet in zip(range(200), source.demux(), strict=False):
            packet.stream, packet.is_keyframe = stream, number % 50 == 0
            target.mux(packet)
    numbers, times, _ = read(tmp_path / "b.3gp", only=Sparse((7, 7.5), 1, math.inf))
    assert times == pytest.approx(numbers / 25, abs=0.002) and times[-1] > 7.4


def test_a_truncated_file_is_used_as_far_as_it_goes(eight_seconds, tmp_path, monkeypatch):
    heard = []
    monkeypatch.setattr(activity.supervisor, "hear", heard.append)
    data = eight_seconds.read_bytes()
    cut = tmp_path / eight_seconds.name
    end = len(data) * 2 // 3 | 1
    cut.write_bytes(data[: data.index(b"mdat", end) + 99 if cut.suffix == ".mp4" else end])
    numbers, _, info = read(cut)
    assert numbers[:50].tolist() == list(range(50))
    assert 2 < info.seconds < 7.5
    if cut.suffix not in (".h264", ".mpg"):  # nothing in these says where they should end
        assert info.partial
        assert "partial" in heard[-1].cause


def test_joined_recordings_share_one_timeline(tmp_path):
    parts = [
        encode(tmp_path / "a.ts", numbered(25)),
        encode(tmp_path / "b.ts", numbered(50, 25, size=(192, 128))),
        encode(tmp_path / "c.ts", numbered(25, 75), times=[900 + n / 25 for n in range(25)]),
    ]
    joined = tmp_path / "joined.ts"
    joined.write_bytes(b"".join(part.read_bytes() for part in parts))
    numbers, times, info = read(joined)
    assert numbers.tolist() == list(range(100))
    assert times == pytest.approx(numbers / 25, abs=0.002)
    assert not info.partial


@pytest.mark.parametrize("name", ["held.mp4", "held.mkv"])
def test_a_late_start_and_held_pictures_keep_their_times(tmp_path, name):
    expected = np.cumsum([0, *[0.04] * 40, 7, 9, *[0.02] * 41, 5, 0.1, 6, *[0.04] * 20])
    path = encode(
        tmp_path / name, numbered(len(expected)), times=list(expected + 5), options=OPEN_GOP
    )
    assert read(path)[1] == pytest.approx(expected, abs=0.002)


def test_the_rate_is_measured_where_the_header_gives_a_clock(tmp_path):
    path = encode(tmp_path / "a.flv", numbered(30), rate=1000, times=[n / 30 for n in range(30)])
    info = read(path)[2]
    assert (info.frame_rate, info.seconds) == pytest.approx((30, 1), rel=0.01)


@pytest.mark.parametrize("claimed", [0.5, 600, 100 * 3600])
def test_a_wrong_duration_is_only_a_hint(tmp_path, claimed):
    path = encode(tmp_path / "a.mkv", numbered(50))
    true, false = (b"\x44\x89\x88" + struct.pack(">d", 1000 * s) for s in (2, claimed))
    path.write_bytes(path.read_bytes().replace(true, false))
    with open_video(path) as video:
        assert video.claimed_seconds == claimed
    numbers, _, info = read(path)
    assert (len(numbers), info.seconds, info.partial) == (50, 2, False)


def test_data_after_the_last_box_is_no_damage(tmp_path):
    path = encode(tmp_path / "a.mp4", numbered(10))
    path.write_bytes(path.read_bytes() + b"a phone's own trailer")
    assert not read(path)[2].partial


def test_non_square_pixels_are_shown_square(tmp_path):
    info = read(encode(tmp_path / "a.mp4", numbered(3), sample_aspect_ratio=Fraction(3, 2)))[2]
    assert (info.width, info.height) == (144, 64)


def test_sampling_goes_by_time(tmp_path):
    with open_video(encode(tmp_path / "a.mp4", numbered(60), rate=60)) as video:
        assert [number_on(frame) for frame in at_most(5, video.frames())] == [0, 12, 24, 36, 48]


def test_a_span_can_end_the_reading(tmp_path):
    path = encode(tmp_path / "a.mp4", numbered(200), gop_size=25)
    assert read(path, only=Sparse((2, 3), math.inf, 60, stop=4))[1].max() <= 4


def test_unreadable_files_name_their_cause(tmp_path):
    whole = encode(tmp_path / "real.mp4", numbered(30)).read_bytes()
    start, end = whole.index(b"mdat") + 4, whole.index(b"moov") - 4
    encode(tmp_path / "real.ts", numbered(30))
    playlist = b"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:1,\nreal.ts\n#EXT-X-ENDLIST\n"
    contents = {
        "empty.mp4": (b"", "the file is empty"),
        "no-index.mp4": (whole[:end], "too damaged"),
        "zeroed.mp4": (whole[:start] + bytes(end - start) + whole[end:], "no picture"),
        "concat.mp4": (b"ffconcat version 1.0\nfile real.mp4\n", "not a video"),
        "playlist.m3u8": (playlist, "not a video"),
        "notes.txt": (b"Text is not footage.\n" * 500, "not a video"),
    }
    causes = {"missing.mp4": "no such file", "sound.mp4": "sound but no video"}
    for name, (data, causes[name]) in contents.items():
        (tmp_path / name).write_bytes(data)
    silence(tmp_path / "sound.mp4")
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe.mp4")
        causes["pipe.mp4"] = "not a regular file"
    for name, cause in causes.items():
        with pytest.raises(UnreadableVideo, match=f"{name}: .*{cause}"):
            read(tmp_path / name)


def test_too_long_a_video_is_refused_without_decoding(tmp_path, monkeypatch):
    path = encode(tmp_path / "a.mkv", numbered(200), times=[n * 900 for n in range(200)])
    monkeypatch.delattr(Video, "_decode")
    with pytest.raises(UnreadableVideo, match="limit of 48 hours"):
        read(path)


def test_too_large_a_picture_is_refused(tmp_path):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    side = 12_000
    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0))
    rows = chunk(b"IDAT" + zlib.compress(bytes(side * (side // 8 + 1)), 1))
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + rows + chunk(b"IEND"))
    (tmp_path / "a.y4m").write_bytes(b"YUV4MPEG2 W12000 H12000 F25:1 Cmono\nFRAME\n" + bytes(99))
    for name in ("a.png", "a.y4m"):
        with pytest.raises(UnreadableVideo, match="limit of 8192 x 8192"):
            read(tmp_path / name)


def test_a_seek_to_an_impossible_offset_fails_as_ffmpeg_expects(tmp_path):
    with open_file(encode(tmp_path / "a.mp4", numbered(1))) as file:
        assert (file.seek(-5), file.seek(4), file.read(4)) == (-1, 4, b"ftyp")


def test_a_failing_disk_is_not_taken_for_a_short_video(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(5, "Input/output error")

    noise = np.random.default_rng(0).integers(0, 256, (99, 64, 96, 3), np.uint8)
    path, failing = encode(tmp_path / "a.mkv", noise), []
    monkeypatch.setattr(
        container._File, "read", lambda f, n: (fail if failing else io.BufferedReader.read)(f, n)
    )
    with open_video(path) as video, pytest.raises(UnreadableVideo, match="input/output error"):
        failing.append(True)
        list(video.frames())


def test_what_an_edit_list_cuts_out_takes_no_time(tmp_path):
    path = encode(tmp_path / "cut.mp4", numbered(200), options={"g": "999", "bf": "0"})
    data = bytearray(path.read_bytes())
    movie_scale, media_scale = (
        struct.unpack_from(">I", data, data.rindex(box) + 16)[0] for box in (b"mvhd", b"mdhd")
    )
    # Keep seconds 0 to 1 and 6 to 7. The index comes last, so it may grow.
    kept = b"".join(struct.pack(">III", movie_scale, s * media_scale, 1 << 16) for s in (0, 6))
    entries = data.rindex(b"elst") + 8
    data[entries : entries + 16] = struct.pack(">I", 2) + kept
    for box in (b"elst", b"edts", b"trak", b"moov"):
        at = data.rindex(box) - 4
        struct.pack_into(">I", data, at, struct.unpack_from(">I", data, at)[0] + 12)
    path.write_bytes(data)

    numbers, times, info = read(path)

    assert numbers.tolist() == [*range(25), *range(150, 175)]
    assert times == pytest.approx(np.arange(50) / 25)
    assert info.seconds == pytest.approx(2)
