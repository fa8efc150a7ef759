"""Generated files in the many codecs, containers and layouts that users bring."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np

_OPTIONS = {
    "libx264": {"preset": "veryfast"},
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none:pools=1:frame-threads=1"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8"},
    "libsvtav1": {"preset": "12", "svtav1-params": "lp=1"},
}


def encode(
    path,
    pictures,
    codec="libx264",
    *,
    rate=25,
    times=None,
    layout="yuv420p",
    options=None,
    muxer=None,
    muxer_options=None,
    prepare=None,
    **settings,
):
    """Write RGB pictures, at `times` in seconds if given. `settings` are the codec context's."""
    pictures = list(pictures)
    unit = Fraction(1, 1000 if times else rate)
    with (
        Path(path).open("wb") as file,
        av.open(file, "w", muxer, container_options=muxer_options or {}) as container,
    ):
        stream = container.add_stream(codec, rate, _OPTIONS.get(codec, {}) | (options or {}))
        context = stream.codec_context
        context.height, context.width = pictures[0].shape[:2]
        context.pix_fmt, context.time_base, context.thread_count = layout, unit, 1
        for name, value in settings.items():
            setattr(context, name, value)
        if prepare:
            prepare(stream)
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            frame.pts, frame.time_base = round(times[number] / unit) if times else number, unit
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return Path(path)


def numbered(count, first=0, size=(96, 64)):
    """Pictures that show their own number in binary, above a band that slides."""
    width, height = size
    for number in range(first, first + count):
        picture = np.empty((height, width, 3), np.uint8)
        picture[:] = (128 + 90 * np.sin((np.arange(width) + number) / 5))[:, None]
        bits = number >> np.arange(width) * 12 // width & 1
        picture[: height // 4] = (40 + 170 * bits)[:, None]
        yield picture


def number_on(frame):
    return int((frame.grey((48, 16))[1, 2::4] > 125) @ 2 ** np.arange(12))


def silence(path):
    """A second of sound, and no pictures."""
    with Path(path).open("wb") as file, av.open(file, "w", "mp4") as container:
        stream = container.add_stream("aac", 8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        frame.sample_rate = 8000
        container.mux(stream.encode(frame) + stream.encode())
    return Path(path)
