"""The frozen records that cross the public API. Times are seconds from a video's first picture."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Region:
    """A box in an upright picture, as fractions of its width and height."""

    left: float = 0.0
    top: float = 0.0
    right: float = 1.0
    bottom: float = 1.0

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top)


WHOLE = Region()

# How every table of matches begins, as in the VSC2022 benchmark.
IDS = ("query_id", "ref_id")
TIMES = ("query_start", "query_end", "ref_start", "ref_end")
MATCH_COLUMNS = (*IDS, *TIMES, "score")


@dataclass(frozen=True)
class Match:
    """One segment of the query that copies one segment of a reference.

    `speed` is 2 when the query plays twice as fast. `rotation` is how far the query's picture was
    turned clockwise, in degrees, after any mirroring. The regions show the same thing in each.
    """

    query_id: str
    ref_id: str
    query_start: float
    query_end: float
    ref_start: float
    ref_end: float
    score: float
    speed: float = 1.0
    mirrored: bool = False
    rotation: float = 0.0
    query_region: Region = WHOLE
    ref_region: Region = WHOLE

    def turned(self) -> "Match":
        """The same match, with the reference as the query."""
        return replace(
            self,
            query_id=self.ref_id,
            ref_id=self.query_id,
            query_start=self.ref_start,
            query_end=self.ref_end,
            ref_start=self.query_start,
            ref_end=self.query_end,
            speed=round(1 / self.speed, 3),
            rotation=self.rotation if self.mirrored else 0.0 - self.rotation,
            query_region=self.ref_region,
            ref_region=self.query_region,
        )


@dataclass(frozen=True)
class Likeness:
    """How much a whole reference resembles the query. A higher score is more alike."""

    query_id: str
    ref_id: str
    score: float


@dataclass(frozen=True)
class VideoInfo:
    """What reading a file showed. The size is as displayed: upright, with square pixels."""

    seconds: float
    width: int
    height: int
    frame_rate: float
    codec: str
    partial: bool = False


@dataclass(frozen=True)
class Reference:
    """A video in the library. It is offline when its file cannot be reached now."""

    path: str
    info: VideoInfo
    bytes: int
    fingerprints: tuple[str, ...]
    online: bool


@dataclass(frozen=True)
class Problem:
    """Something the user should know about one file. With `skipped`, the file was not used."""

    path: str
    cause: str
    skipped: bool = True


@dataclass(frozen=True)
class Progress:
    """How far a stage has come. `fraction` weighs files by size and counts those under way."""

    stage: str
    files_done: int
    files: int
    fraction: float


@dataclass(frozen=True)
class AddReport:
    added: tuple[str, ...]
    unchanged: tuple[str, ...]
    problems: tuple[Problem, ...]
