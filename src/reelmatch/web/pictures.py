"""Frames and previews of a video: from its file or, if that is gone, from stored thumbnails."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2

from reelmatch.arrays import Array
from reelmatch.errors import UnreadableVideo
from reelmatch.library.catalogue import Catalogue
from reelmatch.library.originals import added_content, still_holds, with_thumbnails
from reelmatch.methods.auto.reference import Reel
from reelmatch.methods.interface import Fingerprint
from reelmatch.records import VideoInfo
from reelmatch.video.files import absolute
from reelmatch.video.preview import browser_type, measure, pictures_at
from reelmatch.video.write import write_video

PART_SECONDS = 10  # previews come in parts, so a moment deep in a long film shows at once

_PREVIEW_SIDE, _PREVIEW_RATE = 640, 25


@dataclass(frozen=True)
class Source:
    """Where a video's pictures come from. A reference whose file has changed is not `online`."""

    path: Path
    online: bool = True
    stored: Fingerprint | None = None


def reference_source(catalogue: Catalogue, path: Path) -> Source:
    """The video as it was added, if it is a reference, and otherwise the file as it is."""
    content = added_content(catalogue, absolute(path))
    if content is None or still_holds(catalogue, path, content):
        return Source(path)
    return Source(path, False, with_thumbnails(catalogue, content))


def apply(make: Callable[..., Any], source: Source, arguments: Sequence[Any], _: Path) -> Any:
    """One of the functions below, as a worker's job. Here, the worker need not load FastAPI."""
    return make(source, *arguments)


def media_type(source: Source) -> str | None:
    return browser_type(source.path) if source.online else None


def describe(source: Source) -> VideoInfo | None:
    if source.online:
        return measure(source.path)
    return source.stored.info if source.stored else None


def frame(source: Source, time: float, long_side: int) -> bytes:
    """The picture on screen at that time, as a JPEG."""
    [picture] = _pictures(source, [time], long_side)
    blue_first = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", blue_first, [cv2.IMWRITE_JPEG_QUALITY, 82])[1].tobytes()


def preview(source: Source, part: int, scratch: Path) -> bytes:
    """One part as a silent MP4. Past the video's end, its last picture is held."""
    count = PART_SECONDS * _PREVIEW_RATE
    times = [(part * count + number) / _PREVIEW_RATE for number in range(count)]
    with TemporaryDirectory(dir=scratch) as folder:
        file = Path(folder, "preview.mp4")
        write_video(file, _pictures(source, times, _PREVIEW_SIDE), _PREVIEW_RATE)
        return file.read_bytes()


def _pictures(source: Source, times: Sequence[float], long_side: int) -> Iterator[Array]:
    if source.online:
        yield from pictures_at(source.path, times, long_side)
        return
    if not source.stored:
        raise UnreadableVideo(source.path, "it is offline, and no pictures of it are stored")
    info = source.stored.info
    footage = Reel(source.stored).footage(min(times[0], info.seconds), times[-1])
    scale = min(long_side, _PREVIEW_SIDE // 2) / max(info.width, info.height)
    size = max(8, round(info.width * scale)), max(8, round(info.height * scale))
    for time in times:
        thumbnail = footage.pictures[int(abs(footage.times - time).argmin())]
        enlarged = cv2.resize(thumbnail, size, interpolation=cv2.INTER_CUBIC)
        yield cv2.cvtColor(enlarged, cv2.COLOR_GRAY2RGB)
