"""Which of two edited variants is the likelier source. This is advice: the other is for review."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from reelmatch.activity import Listener
from reelmatch.arrays import Array
from reelmatch.collection import detail
from reelmatch.collection.inventory import Item
from reelmatch.library import workers
from reelmatch.library.notes import Notes
from reelmatch.methods.auto import Auto
from reelmatch.methods.auto.reference import Reel
from reelmatch.records import Match, Region
from reelmatch.video.preview import pictures_at

_TOPIC = "sharper-1"
_MOMENTS = 0.2, 0.5, 0.8  # of the match's length
_LONGEST_SIDE = 1920
_MORE_DETAIL = 1.15  # a margin, since edited pictures never line up exactly
_STEP = 0.2  # of a picture's area; regions and borders are too rough to tell less


@dataclass(frozen=True)
class Variants:
    """Two files that show the same footage. `first` is the query of the `match`."""

    first: Item
    second: Item
    match: Match


class Merits:
    """Compares a few pictures of each pair at once, unless the library has the answer."""

    def __init__(self, notes: Notes, pairs: Iterable[Variants], listener: Listener) -> None:
        self._notes = notes
        unknown: dict[Path, dict[str, Variants]] = defaultdict(dict)
        for pair in pairs:
            if self._sharper(pair) is None:
                unknown[Path(pair.first.path)][pair.second.content] = pair
        job = partial(_compared, dict(unknown))
        for path, results in workers.run(job, [*unknown], "Weighing variants", listener):
            for pair, sharper in zip(unknown[path].values(), results, strict=True):
                notes.note(_TOPIC, pair.first.content, pair.second.content, sharper)

    def better(self, pair: Variants) -> tuple[Item, str] | None:
        """The better of the two and why, unless there is nothing to choose between them."""
        first, second = map(self._inside_borders, (pair.first, pair.second))
        match = pair.match
        # A crop is wholly shared, and so is a source in its inset. Only detail tells them apart.
        beyond = min(1, match.ref_region.area / second) - min(1, match.query_region.area / first)
        leads = {
            "has the most detail": self._sharper(pair),
            "shows the most": round(beyond / _STEP),
            "has the narrowest borders": round((first - second) / _STEP),
        }
        for merit, lead in leads.items():
            if lead:
                return pair.first if lead > 0 else pair.second, merit
        return None

    def _sharper(self, pair: Variants) -> int | None:
        return self._notes.finding(_TOPIC, pair.first.content, pair.second.content)

    def _inside_borders(self, item: Item) -> float:
        catalogue = self._notes.catalogue
        fingerprint = catalogue.fingerprint(catalogue.number(item.content, Auto.kind) or 0)
        return Reel(fingerprint).content(0, math.inf).area if fingerprint else 1.0


def _compared(pairs: Mapping[Path, Mapping[str, Variants]], path: Path) -> list[int]:
    return [_compare(pair) for pair in pairs[path].values()]


def _compare(pair: Variants) -> int:
    """1 if the first has far more detail in what the two share, -1 if the second, or else 0."""
    match, sums = pair.match, np.zeros(detail.SUMS)
    for share in _MOMENTS:
        query_time = match.query_start + share * (match.query_end - match.query_start)
        ref_time = match.ref_start + share * (match.ref_end - match.ref_start)
        first = _shared(pair.first, query_time, match.query_region)
        second = _shared(pair.second, ref_time, match.ref_region)
        first = np.rot90(first, round(match.rotation / 90))[:, :: -1 if match.mirrored else 1]
        sums += detail.measure(first, second)
    ratios, pixels = detail.ratios(sums), first.size / second.size
    return _is_sharper(ratios, pixels) - _is_sharper(ratios.swapped(), 1 / pixels)


def _is_sharper(ratios: detail.Ratios, pixels: float) -> bool:
    """Without more pixels to hold it, what looks like detail may be grain or sharpening."""
    return ratios.whole > _MORE_DETAIL and (pixels > 1.2 or ratios.clearly_ahead)


def _shared(item: Item, time: float, region: Region) -> Array:
    """A region of the picture in grey, at its own size but with the even sides of a DCT."""
    [picture] = pictures_at(Path(item.path), [time], _LONGEST_SIDE)
    height, width = picture.shape[:2]
    size = (region.right - region.left) * width, (region.bottom - region.top) * height
    centre = (region.left + region.right) / 2 * width, (region.top + region.bottom) / 2 * height
    even = [max(2, int(side) // 2 * 2) for side in size]
    # With even sides, a centre between two pixels copies them without interpolating.
    between = [round(place) - 0.5 for place in centre]
    return cv2.getRectSubPix(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), even, between)
