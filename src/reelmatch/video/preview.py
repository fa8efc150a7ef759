"""Pictures for people to look at, on the same timeline as a match's times."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import av

from reelmatch.arrays import Array
from reelmatch.records import VideoInfo
from reelmatch.video.container import main_stream, open_container
from reelmatch.video.decode import Sparse, open_video
from reelmatch.video.frame import Frame

_BROWSER_CONTAINERS = {"mov": "video/mp4", "matroska": "video/webm"}
_BROWSER_CODECS = ("h264", "hevc", "vp8", "vp9", "av1")
_ROUNDING = 0.002  # seconds by which a picture may be late and still count as on screen


def measure(path: Path, reach: float = math.inf) -> VideoInfo:
    """A video's size and its length, as far as `reach` seconds. Only the opening is decoded."""
    with open_video(path) as video:
        deque(video.frames(only=Sparse((0, 0), math.inf, math.inf, stop=reach)), maxlen=0)
        return video.info


def browser_type(path: Path) -> str | None:
    """The media type, if browsers may play the file and their clock would agree with ours."""
    with open_container(path) as (container, cut_short):
        stream = main_stream(container, path)
        start = (stream.start_time or 0) * float(stream.time_base or 0)
        plain = len(container.streams.video) == 1 and not cut_short and abs(start) < 0.1
        seekable = (container.duration or 0) / av.time_base > 0
        if plain and seekable and stream.codec_context.codec.canonical_name in _BROWSER_CODECS:
            return _BROWSER_CONTAINERS.get(container.format.name.partition(",")[0])
    return None


def pictures_at(path: Path, times: Sequence[float], long_side: int) -> Iterator[Array]:
    """Upright and in RGB, and never enlarged."""
    for frame in frames_at(path, times):
        display = frame.display
        yield frame.rgb(display.size(min(long_side, max(display.width, display.height))))


def frames_at(path: Path, times: Sequence[float]) -> Iterator[Frame]:
    """The frame on screen at each of these rising times. All between them are decoded."""
    # A slide may have been on screen for minutes, so look further back until one is found.
    for lead in (0.5, 30.0, math.inf):
        first, last = times[0] - lead, times[-1] + 1
        with open_video(path) as video:
            frames = video.frames(only=Sparse((first, last), math.inf, math.inf, stop=last))
            shown, coming = next(frames), None
            for coming in chain(frames, [None]):
                if coming is None or coming.time > times[0] + _ROUNDING:
                    break
                shown = coming
            if shown.time < first:
                continue
            for time in times:
                while coming and coming.time <= time + _ROUNDING:
                    shown, coming = coming, next(frames, None)
                yield shown
            return
