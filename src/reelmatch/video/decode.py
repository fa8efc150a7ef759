"""Streaming a file's pictures in order, on a timeline that starts at the first of them."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import av
from av.container import InputContainer

from reelmatch import activity
from reelmatch.errors import UnreadableVideo
from reelmatch.records import VideoInfo
from reelmatch.video.clock import Clock
from reelmatch.video.container import main_stream, open_container
from reelmatch.video.frame import Display, Frame, display_of

MAX_PIXELS = 8192 * 8192
MAX_SECONDS = 48 * 3600

_LARGE = 700_000  # pixels from which decoding costs more than all else
_BROADCAST_FORMATS = ("mpegts", "mpeg")  # their timestamps leap where recordings were joined
_TICKS = 1_000_000  # per second, in the timestamps that the decoder carries from packet to picture


@dataclass(frozen=True)
class Sparse:
    """Decode little: the `dense` span, keyframes `spacing` apart, and enough to bound the gaps.

    Reading ends at `stop`. All are in seconds.
    """

    dense: tuple[float, float]
    spacing: float
    longest_gap: float
    stop: float = math.inf


class Video:
    """An open file. Read its frames once; `info` then describes what was really there."""

    def __init__(self, path: Path, container: InputContainer) -> None:
        self.path = path
        self._container = container
        self._stream = main_stream(container, path)
        self._codec = self._stream.codec_context
        self.is_large = self._codec.width * self._codec.height >= _LARGE
        if self._codec.width * self._codec.height > MAX_PIXELS:
            raise UnreadableVideo(path, "its pictures are larger than the limit of 8192 x 8192")
        rate = float(self._stream.average_rate or self._stream.guessed_rate or 25)
        self.frame_rate = rate if 0.01 <= rate <= 1000 else 25.0
        self.claimed_seconds = (container.duration or 0) / av.time_base
        leap = 10 if container.format.name in _BROADCAST_FORMATS else 3600
        self._clock = Clock(1 / self.frame_rate, leap)
        self._display: Display | None = None
        self._origin = self._end = 0.0
        self._damaged = False

    def frames(self, *, hurry: bool = False, only: Sparse | None = None) -> Iterator[Frame]:
        """Every picture or, in a `hurry`, only those that others depend on, roughly decoded."""
        self._configure(hurry)
        latest, packets = -math.inf, self._packets()
        for packet in chain(packets if only is None else self._thinned(packets, only), [None]):
            for frame in self._decode(packet):
                if frame.time > latest:
                    latest = frame.time
                    yield frame
        if self._display is None:
            raise UnreadableVideo(self.path, "no picture in it could be decoded")
        if self._damaged:
            activity.warn(self.path, "partial: damaged or cut short, and used as far as it goes")

    @property
    def info(self) -> VideoInfo:
        if self._display is None:
            raise UnreadableVideo(self.path, "no picture in it could be decoded")
        return VideoInfo(
            seconds=round(max(0.0, self._end - self._origin), 3),
            width=self._display.width,
            height=self._display.height,
            frame_rate=round(self.frame_rate, 3),
            codec=self._codec.codec.canonical_name,
            partial=self._damaged,
        )

    def _configure(self, hurry: bool) -> None:
        options = {"max_pixels": str(MAX_PIXELS)}
        if hurry and self.is_large:  # blocks this small do not show in the pictures we keep
            options["skip_loop_filter"] = "all"
        if hurry and self.frame_rate >= 20:
            self._codec.skip_frame = "NONREF"
        self._codec.options = options
        self._codec.thread_type = "AUTO"
        self._codec.thread_count = activity.supervisor.threads

    def _packets(self) -> Iterator[av.Packet]:
        """The stream's packets, stamped by our own clock."""
        unit = float(self._stream.time_base or 0)
        try:
            for packet in self._container.demux(self._stream):
                if not packet.size:  # Theora repeats a picture this way
                    continue
                stamp = packet.dts if packet.pts is None else packet.pts
                time = self._clock.place(None if stamp is None else stamp * unit)
                packet.pts = round(time * _TICKS)
                self._damaged |= packet.is_corrupt
                if not packet.is_discard:
                    shown = min((packet.duration or 0) * unit, self._clock.longest_gap)
                    self._end = max(self._end, time + (shown or self._clock.step))
                self._note_progress(time)
                yield packet
        except (av.FFmpegError, OSError):
            self._damaged = True

    def _thinned(self, packets: Iterable[av.Packet], only: Sparse) -> Iterator[av.Packet | None]:
        """The packets needed for a sparse reading, with None before each jump to a keyframe."""
        backlog: deque[av.Packet] = deque()  # all that lead from the decoder's state to the present
        reached, entry, jumped = 0.0, -math.inf, False

        def time_of(packet: av.Packet) -> float:
            return (packet.pts or 0) / _TICKS - self._origin

        for packet in packets:
            if self._display is None:  # the first picture sets the origin of time
                yield packet
                continue
            time = time_of(packet)
            if time > only.stop:
                return
            if packet.is_keyframe and backlog:
                backlog.clear()
                entry, jumped = time, True
            if time >= entry:  # earlier ones lean on pictures from before the jump
                backlog.append(packet)
            due = packet.is_keyframe and time - reached >= only.spacing
            due |= only.dense[0] <= time <= only.dense[1]
            while backlog and (due or time - reached > only.longest_gap):
                if jumped:
                    jumped = False
                    yield None
                reached = max(reached, time_of(backlog[0]))
                yield backlog.popleft()

    def _note_progress(self, time: float) -> None:
        seconds = time - self._origin if self._display else 0.0
        if seconds > MAX_SECONDS:
            raise UnreadableVideo(self.path, "it is longer than the limit of 48 hours")
        activity.alive(min(1.0, seconds / self.claimed_seconds) if self.claimed_seconds else None)

    def _decode(self, packet: av.Packet | None) -> list[Frame]:
        try:
            pictures = self._codec.decode(packet)
        except av.FFmpegError:
            self._damaged, pictures = True, []
        if packet is None:  # that drained the decoder; let it start afresh
            self._codec.flush_buffers()
        return [self._frame(picture) for picture in pictures]

    def _frame(self, picture: av.VideoFrame) -> Frame:
        time = (self._clock.latest or 0.0) if picture.pts is None else picture.pts / _TICKS
        if self._display is None:
            aspect = self._stream.sample_aspect_ratio or self._codec.sample_aspect_ratio or 1
            self._display = display_of(picture, min(8.0, max(0.125, float(aspect))))
            self._origin = time
        return Frame(time - self._origin, self._display, picture)


@contextmanager
def open_video(path: Path) -> Iterator[Video]:
    with open_container(path) as container:
        yield Video(path, container)


def at_most(rate: float, frames: Iterable[Frame]) -> Iterator[Frame]:
    """The first frame of each 1/rate seconds. Each keeps its own time, and none is repeated."""
    last_slot = -1
    for frame in frames:
        slot = math.floor(frame.time * rate + 0.02)
        if slot > last_slot:
            last_slot = slot
            yield frame
