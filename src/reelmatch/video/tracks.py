"""Everything that a file holds besides its pictures: tracks, tags, and how colour is stored."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from pathlib import Path

import av
from av.container import InputContainer

from reelmatch import activity
from reelmatch.arrays import Array
from reelmatch.errors import UnreadableVideo
from reelmatch.video.container import main_stream, open_container

SOUND_RATE = 8000

_TRANSFERS = {16: "HDR (PQ)", 18: "HDR (HLG)"}  # the code points of ITU-T H.273
_WIDE_PRIMARIES = (9, 11, 12)
_SIDE_DATA = {
    "MASTERING_DISPLAY_METADATA": "HDR mastering data",
    "DYNAMIC_HDR_PLUS": "HDR10+",
    "DOVI_RPU_BUFFER": "Dolby Vision",
    "A53_CC": "closed captions",
    "SPHERICAL": "360° projection",
    "STEREO3D": "3D layout",
}


@dataclass(frozen=True)
class Track:
    """A stream other than the main pictures. The digest covers its packets, in any container.

    `span` has the times of its first and last packets. `labels` are its language and title.
    """

    index: int
    kind: str
    digest: str
    bytes: int
    channels: int
    sample_rate: int
    lossless: bool
    span: tuple[float, float]
    labels: frozenset[str]


@dataclass(frozen=True)
class Contents:
    """`features` names what the pictures have, such as "HDR (PQ)". Tag names are in lower case."""

    tracks: tuple[Track, ...]
    tags: dict[str, str]
    chapters: tuple[tuple[int, str], ...]
    features: frozenset[str]
    first_picture: float


def read_contents(path: Path) -> Contents:
    """Read every packet, but decode only the first picture."""
    with open_container(path) as (container, _):
        main, first = main_stream(container, path), None
        digests: dict[int, hashlib._Hash] = defaultdict(hashlib.sha256)
        sizes: Counter[int] = Counter()
        spans: dict[int, tuple[float, float]] = {}
        for packet in _packets(container, path):
            index = packet.stream_index
            sizes[index] += packet.size
            if index != main.index:
                digests[index].update(bytes(packet))
                if packet.pts is not None:
                    time = float(packet.pts * packet.time_base)
                    spans[index] = spans.get(index, (time,))[0], time
            elif first is None:
                first = _first_picture(main, packet)
        if first is None:
            raise UnreadableVideo(path, "no picture in it could be decoded")
        tracks = []
        for stream in container.streams:
            if stream.type == "attachment":
                digests[stream.index].update(stream.data)  # type: ignore[attr-defined]
            if stream.index != main.index and (sizes[stream.index] or stream.type == "attachment"):
                codec = stream.codec_context if stream.type == "audio" else None
                sound = getattr(codec, "channels", 0), getattr(codec, "sample_rate", 0)
                lossless = bool(codec and codec.codec.lossless and not codec.codec.lossy)
                digest, size = digests[stream.index].hexdigest(), sizes[stream.index]
                facts = *sound, lossless, spans.get(stream.index, (0.0, 0.0)), _labels(stream)
                tracks.append(Track(stream.index, stream.type, digest, size, *facts))
        chapters = [
            (round(c["start"] * (c["time_base"] or 0)), c["metadata"].get("title", ""))
            for c in container.chapters()
        ]
        return Contents(
            tuple(tracks),
            {name.lower(): value for name, value in (main.metadata | container.metadata).items()},
            tuple(chapters),
            frozenset(_features(first)),
            float((first.pts or 0) * (main.time_base or 0)),
        )


def read_sound(
    path: Path, track: Track, mono: bool, rate: int = SOUND_RATE
) -> Generator[tuple[float, Array], None, None]:
    """Pieces as float32 (channels, samples) at this rate, each with the track's starting time."""
    with open_container(path) as (container, _):
        stream, start, resampler = container.streams[track.index], None, None
        try:
            for packet in container.demux(stream):
                activity.alive()
                for frame in packet.decode():
                    assert isinstance(frame, av.AudioFrame)
                    if start is None or resampler is None:
                        start = frame.time or 0.0
                        layout = "mono" if mono else frame.layout
                        resampler = av.AudioResampler("flt", layout, rate)
                    for piece in resampler.resample(frame):
                        yield start, piece.to_ndarray().reshape(piece.samples, -1).T
        except (av.FFmpegError, OSError, ValueError) as error:
            raise UnreadableVideo(path, "its sound cannot be decoded") from error
        if start is None:  # which must not pass for silence
            raise UnreadableVideo(path, "its sound cannot be decoded")


def _labels(stream: av.stream.Stream) -> frozenset[str]:
    values = (stream.metadata.get(name, "") for name in ("language", "title"))
    return frozenset(values) - {"", "und"}


def _packets(container: InputContainer, path: Path) -> Iterator[av.Packet]:
    try:
        for packet in container.demux():
            activity.alive()
            yield packet
    except (av.FFmpegError, OSError, IndexError) as error:
        raise UnreadableVideo(path, "it is damaged") from error


def _first_picture(stream: av.VideoStream, packet: av.Packet) -> av.VideoFrame | None:
    try:
        return next(iter(stream.codec_context.decode(packet if packet.size else None)), None)
    except av.FFmpegError:
        return None


def _features(picture: av.VideoFrame) -> Iterator[str]:
    if picture.color_trc in _TRANSFERS:
        yield _TRANSFERS[picture.color_trc]
    if picture.color_primaries in _WIDE_PRIMARIES:
        yield "wide colour gamut"
    layout = picture.format
    bits = max(component.bits for component in layout.components)
    yield from (f"{depth}-bit colour" for depth in (10, 12) if bits >= depth)
    if any(component.is_alpha for component in layout.components):
        yield "transparency"
    if layout.chroma_height(64) == 64 and len(layout.components) > 2:
        yield "4:2:2 colour" if layout.chroma_width(64) < 64 else "4:4:4 colour"
    if picture.interlaced_frame:
        yield "interlaced fields"
    yield from (words for name, words in _SIDE_DATA.items() if name in picture.side_data)
