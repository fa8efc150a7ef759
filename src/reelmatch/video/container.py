"""Opening a file so that it can reach nothing but its own bytes."""

import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import av
from av.container import InputContainer
from av.stream import Disposition

from reelmatch.errors import UnreadableVideo, cause_of
from reelmatch.video.ending import is_cut_short

MAX_PIXELS = 8192 * 8192

# Playlists, concat lists and text are left out: they would play some other file, or no footage.
_FORMATS = (
    "mov,matroska,avi,flv,asf,ogg,mpeg,mpegts,mpegvideo,h264,hevc,vvc,m4v,h263,vc1,av1,obu,ivf,"
    "mxf,dv,rm,nut,wtv,yuv4mpegpipe,gif,apng,mjpeg,dhav,swf,bink,smk,"
    "jpeg_pipe,jpeg_mpf,png_pipe,webp_pipe,webp_anim,bmp_pipe,tiff_pipe,gif_pipe,"
    "mp3,wav,flac,aac,ac3,aiff"
)
# Version 18 fails on tags that are not UTF-8 without this, and version 19 rejects it.
_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}


class _File(io.BufferedReader):
    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        """Damage sends FFmpeg to impossible offsets. PyAV would print or misplace an exception."""
        try:
            return super().seek(offset, whence)
        except (OSError, ValueError):
            return -1


def open_file(path: Path) -> BinaryIO:
    """Open a regular file that has content. A pipe or a device would block for ever."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableVideo(path, "not a regular file")
        if not status.st_size:
            raise UnreadableVideo(path, "the file is empty")
        # Opened by descriptor, the object has no name from which FFmpeg could guess a format.
        return _File(io.FileIO(os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))))
    except OSError as error:
        raise UnreadableVideo(path, cause_of(error)) from error


@contextmanager
def open_container(path: Path) -> Iterator[tuple[InputContainer, bool]]:
    """The container, and whether the file is cut short."""
    with open_file(path) as file:
        guards = {"format_whitelist": _FORMATS, "protocol_whitelist": "none"}
        try:
            # Opening decodes a picture or two, so the limit on their size applies already.
            limit = {"max_pixels": str(MAX_PIXELS)}
            container = av.open(file, "r", options=limit, container_options=guards, **_TAGS)
        except (av.FFmpegError, OSError) as error:
            cause = "not a video, or too damaged to open"
            raise UnreadableVideo(path, f"{cause} ({error.strerror})") from error
        with container:
            yield container, is_cut_short(file, container.format.name)


def main_stream(container: InputContainer, path: Path) -> av.VideoStream:
    """The stream that a player would show. Cover art does not count."""
    streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not streams:
        cause = "it has sound but no video" if container.streams.audio else "it has no video"
        raise UnreadableVideo(path, cause)
    playable = [stream for stream in streams if stream.codec_context]
    if not playable:
        raise UnreadableVideo(path, "its video codec is not supported")
    return max(playable, key=lambda s: s.codec_context.width * s.codec_context.height)
