"""Writing a stream of pictures as H.264."""

import os
from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av

from reelmatch import activity
from reelmatch.arrays import Array
from reelmatch.errors import ReelmatchError


def write_video(
    path: str | os.PathLike[str], pictures: Iterable[Array], rate: float = 25, crf: int = 23
) -> None:
    """Encode uint8 RGB arrays of shape (height, width, 3), `rate` of them a second.

    The suffix chooses the container. The first picture sets the size, rounded down to even.
    """
    remaining = iter(pictures)
    first = next(remaining, None)
    if first is None:
        raise ReelmatchError(f"{path}: there are no pictures to write")
    # Given a file object, FFmpeg cannot mistake a name such as "clip:1.mp4" for a protocol.
    with Path(path).open("wb") as file, av.open(file, "w") as container:
        # Left to use the processor's fastest routines, x264 varies from run to run at some widths.
        options = {"crf": str(crf), "preset": "veryfast", "x264-params": "cpu-independent=1"}
        stream = container.add_stream("libx264", Fraction(rate).limit_denominator(1001), options)
        codec = stream.codec_context
        codec.height, codec.width = (side // 2 * 2 for side in first.shape[:2])
        codec.pix_fmt = "yuv420p"
        codec.thread_count = 1  # x264's output depends on the number of threads
        for number, picture in enumerate(chain([first], remaining)):
            frame = av.VideoFrame.from_ndarray(picture.copy(order="C"), "rgb24")
            frame = frame.reformat(codec.width, codec.height, "yuv420p", threads=1)
            frame.pts = number
            container.mux(stream.encode(frame))
            activity.alive()
        container.mux(stream.encode())
