"""Files as users have them, each against a plain copy of itself."""

from fractions import Fraction

import cv2
import numpy as np
import pytest
from awkward import encode
from PIL import Image

from reelmatch import Library
from reelmatch.demo import scene


def part(seconds=2, rate=25):
    return list(scene(1, 2, seconds, rate))


def turned(path):
    stored = [np.rot90(picture[:, ::-1], -1) for picture in part()]
    return encode(path, stored, prepare=lambda stream: stream.set_display_rotation(90, hflip=True))


def variable(path):
    times = [0, *np.cumsum([0.02, 0.1, 0.04, 0.24] * 5)[:-1]]
    pictures = [next(scene(1, 2 + time, 1)) for time in times]
    return encode(path, pictures, times=[time + 7 for time in times])


def interlaced(path):
    fields = part(rate=50)
    for upper, lower in zip(fields[::2], fields[1::2], strict=True):
        upper[1::2] = lower[1::2]
    return encode(path, fields[::2], options={"x264-params": "tff=1"})


def anamorphic(path):
    squeezed = [cv2.resize(picture, (160, 180)) for picture in part()]
    return encode(path, squeezed, sample_aspect_ratio=Fraction(2))


def hdr(path):
    light = ((np.arange(256) / 255) ** 2.4 * 203 / 10_000) ** 0.1593  # SMPTE ST 2084
    curve = (255 * ((0.8359 + 18.8516 * light) / (1 + 18.6875 * light)) ** 78.84).astype(np.uint8)
    pictures = [curve[picture] for picture in part()]
    return encode(path, pictures, "libx265", layout="yuv420p10le", color_trc=16, color_primaries=9)


def resized_midway(path):
    pictures = part()
    first = encode(path, [cv2.resize(p, (160, 90)) for p in pictures[:25]]).read_bytes()
    path.write_bytes(first + encode(path, pictures[25:]).read_bytes())
    return path


COPIES = {
    "turned.mov": turned,
    "variable.mkv": variable,
    "interlaced.ts": interlaced,
    "anamorphic.mp4": anamorphic,
    "hdr.mp4": hdr,
    "resized.ts": resized_midway,
    "dark.mp4": lambda path: encode(path, [picture // 10 for picture in part()]),
    "animated.gif": lambda path: encode(path, part(rate=10), "gif", rate=10, layout="rgb8"),
    "fast.mp4": lambda path: encode(path, part(rate=60), rate=60),
    "b-frames.avi": lambda path: encode(path, part()),
}


@pytest.fixture(scope="module")
def library(films, tmp_path_factory):
    with Library(tmp_path_factory.mktemp("library")) as opened:
        opened.add(films)
        yield opened


@pytest.mark.parametrize("name", COPIES)
def test_a_copy_matches_with_the_right_times(library, films, tmp_path, name):
    [match] = library.find(COPIES[name](tmp_path / name))
    assert (match.ref_id, match.mirrored) == (str(films / "1.mp4"), False)
    assert match.rotation == pytest.approx(0, abs=3)
    times = match.query_start, match.query_end, match.ref_start, match.ref_end
    assert times == pytest.approx((0, 2, 2, 4), abs=0.35)


@pytest.mark.parametrize("name", ["still.jpg", "still.png", "still.webp"])
def test_a_still_gives_the_video_and_the_moment(library, films, tmp_path, name):
    Image.fromarray(part()[25]).save(tmp_path / name)
    [match] = library.find(tmp_path)
    assert match.ref_id == str(films / "1.mp4")
    assert (match.ref_start, match.ref_end) == pytest.approx((3, 3), abs=0.3)
