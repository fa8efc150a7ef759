"""Streaming a file's pictures in order, on a timeline that starts at the first of them."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise
from pathlib import Path
from statistics import fmean, median_low

import av
from av.container import InputContainer

from reelmatch import activity
from reelmatch.errors import UnreadableVideo, cause_of
from reelmatch.records import VideoInfo
from reelmatch.video.clock import Clock
from reelmatch.video.container import MAX_PIXELS, main_stream, open_container
from reelmatch.video.files import JPEG_SUFFIXES
from reelmatch.video.frame import Display, Frame, display_of
from reelmatch.video.sync import SyncMarks

MAX_SECONDS = 48 * 3600

_LARGE = 700_000  # pixels from which decoding costs more than all else
_PIXELS_IN_FLIGHT = 60_000_000  # each decoding thread holds pictures of its own
_BROADCAST_FORMATS = ("mpegts", "mpeg")  # their timestamps leap where recordings were joined
_TICKS = 1_000_000  # per second, in the timestamps that the decoder carries from packet to picture
_MOST_REORDERED = 18  # pictures
_TOO_LARGE = "larger than the limit of 8192 x 8192"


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

    def __init__(self, path: Path, container: InputContainer, cut_short: bool) -> None:
        self.path = path
        self._container = container
        self._stream = main_stream(container, path)
        self._codec = self._stream.codec_context
        self._pixels = self._codec.width * self._codec.height
        self.is_large = self._pixels >= _LARGE
        if self._pixels > MAX_PIXELS:
            raise UnreadableVideo(path, f"its pictures are {_TOO_LARGE}")
        self._damaged = cut_short
        self._unit = float(self._stream.time_base or 0)
        self._demuxed = self._demux()
        rate = float(self._stream.average_rate or 0)
        self.frame_rate = rate if 0.01 <= rate < 1000 else self._measured_rate()
        self.claimed_seconds = (container.duration or 0) / av.time_base
        leap = 10 if container.format.name in _BROADCAST_FORMATS else 3600
        self._clock = Clock(1 / self.frame_rate, leap)
        self._display: Display | None = None
        self._origin = self._end = 0.0
        self._jumped = False

    def frames(
        self, *, rough: bool = False, hurry: bool = False, only: Sparse | None = None
    ) -> Iterator[Frame]:
        """Every picture. Large `rough` ones are not deblocked, which does not show once shrunk.

        In a `hurry` they are rough too, and only those that others depend on are decoded.
        """
        self._configure(rough or hurry, hurry)
        latest, step, packets = -math.inf, self._clock.step, self._packets()
        for packet in chain(packets if only is None else self._thinned(packets, only), [None]):
            for frame in self._decode(packet):
                # AVI and raw streams stamp pictures in the order of decoding, not of showing.
                # Spacing those a little under a step apart lets the stamps catch up.
                if 0 <= latest - frame.time < _MOST_REORDERED * step:
                    frame = replace(frame, time=latest + 0.9 * step)
                if frame.time > latest:
                    latest = frame.time
                    yield frame
        if self._display is None:
            # FFmpeg forgets a size that it refuses, so that looks the same as a broken header.
            cause = "" if self._pixels else f": it is damaged, or {_TOO_LARGE}"
            raise UnreadableVideo(self.path, f"no picture in it could be decoded{cause}")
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

    def _configure(self, rough: bool, hurry: bool) -> None:
        unfiltered = "all" if rough and self.is_large else "default"
        self._codec.options = {"max_pixels": str(MAX_PIXELS), "skip_loop_filter": unfiltered}
        if hurry and self.frame_rate >= 20:
            self._codec.skip_frame = "NONREF"
        self._codec.thread_type = "AUTO"
        # Threads take packets in turn, and most of them hold one that is skipped or has to wait.
        cores, most = activity.supervisor.threads, _PIXELS_IN_FLIGHT // max(1, self._pixels)
        self._codec.thread_count = max(1, min(3 * cores, most, 24)) if cores > 1 else 1

    def _demux(self) -> Iterator[av.Packet]:
        name = self._container.format.name
        # A photograph may be followed by a gain map, a preview or a motion clip.
        is_photo = name in ("jpeg_pipe", "mjpeg") and self.path.suffix.lower() in JPEG_SUFFIXES
        # A transport stream flags every join as corrupt, so there the decoder has the last word.
        trusted = name != "mpegts"
        try:
            for packet in islice(self._container.demux(self._stream), 1 if is_photo else None):
                if packet.size:  # Theora repeats a picture with an empty one
                    self._damaged |= trusted and packet.is_corrupt
                    yield packet
        except av.FFmpegError:
            self._damaged = True
        except OSError as error:  # the disk's fault and not the file's, so nothing may be stored
            raise UnreadableVideo(self.path, cause_of(error)) from error

    def _measured_rate(self) -> float:
        """The usual rate of the first pictures, for headers that give none or a clock's instead."""
        first = list(islice(self._demuxed, 24))
        self._demuxed = chain(first, self._demuxed)
        stamps = sorted({packet.pts * self._unit for packet in first if packet.pts is not None})
        guess = float(self._stream.guessed_rate or 25)
        if steps := [later - earlier for earlier, later in pairwise(stamps)]:
            usual = median_low(steps)
            rate = 1 / fmean(step for step in steps if 0.8 <= step / usual <= 1.25)
            guess = guess if math.isclose(guess, rate, rel_tol=0.02) else rate
        return guess if 0.01 <= guess <= 1000 else 25.0

    def _packets(self) -> Iterator[av.Packet]:
        """The stream's packets, stamped by our own clock."""
        unit, clock, start, time = self._unit, self._clock, None, 0.0
        for packet in self._demuxed:
            # What an edit list leaves out is decoded but never shown, so its stamps mean nothing.
            if not packet.is_discard:
                stamp = packet.dts if packet.pts is None else packet.pts
                time = clock.place(None if stamp is None else stamp * unit, packet.is_keyframe)
                start = time if start is None else start
                time -= start
                shown = min((packet.duration or 0) * unit, clock.longest_gap)
                self._end = max(self._end, time + (shown if shown > 0.001 else clock.step))
            packet.pts = round(time * _TICKS)
            self._note_progress(time)
            yield packet

    def _thinned(self, packets: Iterable[av.Packet], only: Sparse) -> Iterator[av.Packet | None]:
        """The packets needed for a sparse reading, with None before each jump to a keyframe."""
        backlog: deque[av.Packet] = deque()  # all that lead from the decoder's state to the present
        reached, entry, jumped, marks = 0.0, -math.inf, False, SyncMarks(self._codec)

        def time_of(packet: av.Packet) -> float:
            return (packet.pts or 0) / _TICKS - self._origin

        for packet in packets:
            if self._display is None:  # the first picture sets the origin of time
                yield packet
                continue
            time = time_of(packet)
            if time > only.stop:
                return
            is_keyframe = marks.can_start_at(packet, backlog)
            if is_keyframe and backlog:
                backlog.clear()
                entry, jumped = time, True
            if time >= entry:  # earlier ones lean on pictures from before the jump
                backlog.append(packet)
            due = is_keyframe and time - reached >= only.spacing
            due |= only.dense[0] <= time <= only.dense[1]
            while backlog and (due or time - reached > only.longest_gap):
                if jumped:
                    jumped, self._jumped = False, True
                    yield None
                reached = max(reached, time_of(backlog[0]))
                yield backlog.popleft()

    def _note_progress(self, seconds: float) -> None:
        if seconds > MAX_SECONDS:
            raise UnreadableVideo(self.path, "it is longer than the limit of 48 hours")
        claimed = self.claimed_seconds
        activity.alive(min(1.0, seconds / claimed) if claimed > 0 else None)

    def _decode(self, packet: av.Packet | None) -> list[Frame]:
        try:
            pictures = self._codec.decode(packet)
        except av.FFmpegError:
            pictures = []
            self._damaged |= not self._jumped  # after a jump, the pictures we left out are missed
        if packet is None:  # that drained the decoder; let it start afresh
            self._codec.flush_buffers()
        return [self._frame(picture) for picture in pictures]

    def _frame(self, picture: av.VideoFrame) -> Frame:
        time = self._end if picture.pts is None else picture.pts / _TICKS
        self._damaged |= picture.is_corrupt and not self._jumped
        if self._display is None:
            aspect = self._stream.sample_aspect_ratio or self._codec.sample_aspect_ratio or 1
            self._display = display_of(picture, min(8.0, max(0.125, float(aspect))))
            self._origin = time
        return Frame(time - self._origin, self._display, picture)


@contextmanager
def open_video(path: Path) -> Iterator[Video]:
    with open_container(path) as opened:
        video = Video(path, *opened)
        if video.claimed_seconds <= MAX_SECONDS:
            yield video
            return
        # The header may be wrong. Going through the packets undecoded settles that quickly.
        deque(video._packets(), maxlen=0)
    with open_container(path) as opened:
        yield Video(path, *opened)


def at_most(rate: float, frames: Iterable[Frame]) -> Iterator[Frame]:
    """The first frame of each 1/rate seconds. Each keeps its own time, and none is repeated."""
    last_slot = -1
    for frame in frames:
        if (slot := slot_of(frame, rate)) > last_slot:
            last_slot = slot
            yield frame


def slot_of(frame: Frame, rate: float) -> int:
    """Which 1/rate seconds a frame falls in. Stamps may fall just short of a slot's start."""
    return math.floor(frame.time * rate + 0.02)
