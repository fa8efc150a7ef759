"""What would be lost if only one of two copies were kept."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from reelmatch.collection.pictures import Viewing, view
from reelmatch.collection.sound import Sound, adds_nothing, is_heard_in, is_silent
from reelmatch.collection.timeline import Line
from reelmatch.errors import UnreadableVideo
from reelmatch.records import VideoInfo
from reelmatch.video.tracks import Contents, read_contents
from reelmatch.words import timecode

GLANCE_SECONDS = 10.0
_IN_STEP = 0.06  # seconds; containers treat an encoder's lead-in differently
FRAME_RATE, COLOUR = "its frame rate", "its colour"
_LOOK = "its look (a mark, a grade or a filter)"

# By the part of a tag's name that containers and makers have in common.
_TAGS = {
    "capture date": ("creation_time", "creationdate", "date"),
    "place": ("location", "gps"),
    "Live Photo identifier": ("content.identifier",),
    "transparency": ("alpha_mode",),
    "title or notes": ("title", "comment", "description", "artist", "keywords", "rating"),
}
_TRACKS = {"video": "a second picture track or cover", "attachment": "an attachment"}


@dataclass(frozen=True)
class Copy:
    path: Path
    info: VideoInfo


@dataclass(frozen=True)
class Standing:
    """How one copy fares against another as its keeper. `lacks` is what the keeper would lose.

    The keeper is `ahead` if its picture seems better, and `clearly` so if that is no close call.
    It is `equal` if the two have the very same pictures.
    """

    lacks: list[str]
    ahead: bool
    clearly: bool
    equal: bool = False


def weigh(first: Copy, second: Copy, line: Line, whole: bool) -> tuple[Standing, Standing]:
    """Each one's standing as the keeper. Unless `whole`, only their first seconds are played."""
    until = math.inf if whole else GLANCE_SECONDS
    viewing = view(first.path, second.path, line, first.info.seconds, until)
    if viewing.damaged:
        ratios, lacks = (viewing.detail, viewing.detail.swapped()), ["what damage may hide"]
        one, other = (
            Standing(lacks, r.ahead and not c.info.partial, False)
            for r, c in zip(ratios, (first, second), strict=True)
        )
        return one, other
    a, b = _Facts(first, read_contents(first.path)), _Facts(second, read_contents(second.path))
    return _standing(a, b, viewing, line, until), _standing(
        b, a, viewing.swapped(), line.inverse(), until
    )


@dataclass(frozen=True)
class _Facts:
    copy: Copy
    contents: Contents

    @property
    def pixels(self) -> int:
        return self.copy.info.width * self.copy.info.height

    @property
    def sounds(self) -> list[Sound]:
        tracks = (track for track in self.contents.tracks if track.kind == "audio")
        return [Sound(self.copy.path, track, self.contents.first_picture) for track in tracks]


def _standing(
    keeper: _Facts, other: _Facts, viewing: Viewing, line: Line, until: float
) -> Standing:
    lacks = [
        *_in_pictures(keeper.copy.info, other.copy.info, viewing),
        *sorted(other.contents.features - keeper.contents.features),
        *_in_sound(keeper, other, line.inverse(), until),
        *_in_tracks(keeper.contents, other.contents),
        *(_in_muxing(keeper.contents, other.contents) if viewing.exact else []),
    ]
    ratios = viewing.detail
    ahead, clearly = ratios.ahead, ratios.clearly_ahead
    if keeper.pixels > 1.2 * other.pixels:
        # Its extra pixels must carry something of their own, and it must not be a mere round trip.
        clearly &= ratios.whole > 1.04 * ratios.common
        ahead &= ratios.common > 1.01 and not ratios.amplified
    return Standing(list(dict.fromkeys(lacks)), ahead, clearly, viewing.exact)


def _in_pictures(keeper: VideoInfo, other: VideoInfo, viewing: Viewing) -> Iterator[str]:
    kept, own = viewing.first, viewing.second
    if keeper.frame_rate < 0.95 * other.frame_rate or kept.moves < 0.7 * own.moves - 1:
        yield FRAME_RATE
    elif own.unshown is not None:
        yield f"its picture at {timecode(own.unshown)}"
    elif viewing.marked or viewing.detail.amplified:
        yield _LOOK
    if kept.colour < 0.85 * own.colour - 0.3:
        yield COLOUR
    elif own.colour < 0.7 * kept.colour - 0.3:
        yield _LOOK
    if abs(math.log(keeper.width * other.height / (keeper.height * other.width))) > 0.03:
        yield "its shape"


def _in_sound(keeper: _Facts, other: _Facts, line: Line, until: float) -> Iterator[str]:
    """`line` maps the other's clock to the keeper's."""
    for own in other.sounds:
        if any(own.track.digest == kept.track.digest for kept in keeper.sounds):
            continue
        try:
            if is_silent(own, until):
                continue
            same = [kept for kept in keeper.sounds if is_heard_in(own, kept, line, until)]
        except UnreadableVideo:
            same = []
        if not same:
            yield "its sound"
        elif not any(_as_good(kept, own, line, until) for kept in same):
            yield "its better sound"


def _as_good(keeper: Sound, other: Sound, line: Line, until: float) -> bool:
    kept, own = keeper.track, other.track
    if kept.channels < own.channels or own.lossless > kept.lossless:
        return False
    if kept.sample_rate >= 0.9 * own.sample_rate and kept.bytes >= 0.7 * own.bytes:
        return True
    # Encoders give a thin track their default bit rate, which does not improve it.
    return 3 * kept.bytes >= own.bytes and adds_nothing(other, keeper, line, until)


def _in_tracks(keeper: Contents, other: Contents) -> Iterator[str]:
    own, kept = (
        Counter((track.kind, track.digest) for track in contents.tracks if track.kind != "audio")
        for contents in (other, keeper)
    )
    yield from (_TRACKS.get(kind, f"a {kind} track") for kind, _ in own - kept)
    if not set(other.chapters) <= set(keeper.chapters):
        yield "its chapters"
    for name, parts in _TAGS.items():
        if not _tagged(other, parts) <= _tagged(keeper, parts):
            yield f"its {name}"


def _in_muxing(keeper: Contents, other: Contents) -> Iterator[str]:
    """People remux a file to put its tracks in step, to label them, or to change its volume."""
    shift = keeper.first_picture - other.first_picture
    for own in (track for track in other.tracks if track.kind in ("audio", "subtitle")):
        kept = [track for track in keeper.tracks if track.digest == own.digest]
        if not kept:
            if own.kind == "audio" and any(track.kind == "audio" for track in keeper.tracks):
                yield "its encoding of the sound"
        elif not any(
            all(abs(a - b - shift) < _IN_STEP for a, b in zip(track.span, own.span, strict=True))
            for track in kept
        ):
            yield f"the timing of its {own.kind} track"
        elif not any(own.labels <= track.labels for track in kept):
            yield f"the language or title of its {own.kind} track"


def _tagged(contents: Contents, parts: tuple[str, ...]) -> set[str]:
    return {v for name, v in contents.tags.items() if v and any(part in name for part in parts)}
