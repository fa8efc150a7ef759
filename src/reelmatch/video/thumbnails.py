"""Tiny grey pictures kept as an H.264 stream, which makes them about ten times smaller."""

from dataclasses import dataclass
from fractions import Fraction
from typing import cast

import av
import numpy as np

from reelmatch.arrays import Array

GROUP = 100  # pictures from one entry point to the next

# Every picture gets nearly the same bits, so that quiet scenes keep the small changes that tell one
# moment from another. Entry points get more, or their sharpening would look like motion.
_RATE_CONTROL = "crf=31:qcomp=0.3:qpmin=10:mbtree=0:bframes=0:ipratio=5"
_X264 = {
    "preset": "faster",
    "tune": "psnr",
    "x264-params": f"{_RATE_CONTROL}:keyint={GROUP}:min-keyint={GROUP}:scenecut=0",
}


@dataclass(frozen=True)
class Thumbnails:
    """`stream` holds one packet a picture, and `sizes` their lengths."""

    stream: Array
    sizes: Array

    def group(self, number: int) -> Array:
        """The pictures from `number * GROUP` on, as uint8 (up to GROUP, height, width)."""
        start = int(self.sizes[: number * GROUP].sum())
        decoder = av.CodecContext.create("h264", "r")
        decoder.thread_count = 1
        frames = []
        for size in self.sizes[number * GROUP : (number + 1) * GROUP].tolist():
            frames += decoder.decode(av.Packet(self.stream[start : start + size].tobytes()))
            start += size
        planes = [frame.planes[0] for frame in frames + decoder.decode(None)]
        rows = np.frombuffer(b"".join(map(bytes, planes)), np.uint8)
        return rows.reshape(len(planes), planes[0].height, -1)[:, :, : planes[0].width].copy()


class ThumbnailWriter:
    def __init__(self) -> None:
        self._encoder = cast(av.VideoCodecContext, av.CodecContext.create("libx264", "w"))
        self._encoder.pix_fmt = "gray"
        self._encoder.time_base = Fraction(1, 5)
        self._encoder.thread_count = 1
        self._encoder.options = dict(_X264)
        self._packets: list[bytes] = []
        self._waiting: list[Array] = []
        self._count = 0

    def add(self, picture: Array) -> None:
        self._waiting.append(picture)
        if len(self._waiting) == GROUP:  # one at a time, the encoder would never be in the cache
            self._encode()

    def _encode(self) -> None:
        for picture in self._waiting:
            if not self._count:
                self._encoder.height, self._encoder.width = picture.shape
            frame = av.VideoFrame.from_ndarray(picture, "gray")
            frame.pts, self._count = self._count, self._count + 1
            self._packets += map(bytes, self._encoder.encode(frame))
        self._waiting.clear()

    def finish(self) -> Thumbnails:
        self._encode()
        self._packets += map(bytes, self._encoder.encode(None))
        sizes = np.array([len(packet) for packet in self._packets], np.uint16)
        return Thumbnails(np.frombuffer(b"".join(self._packets), np.uint8), sizes)
