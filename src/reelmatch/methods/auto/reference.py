"""Reading a stretch of a reference back from its fingerprint."""

from functools import cached_property

import numpy as np

from reelmatch.arrays import Array
from reelmatch.features.landmarks import Landmarks, unfold
from reelmatch.matching.footage import Footage
from reelmatch.methods.interface import Fingerprint
from reelmatch.records import WHOLE, Region
from reelmatch.video.thumbnails import GROUP, Thumbnails


class Reel:
    """Thumbnails are decoded when first wanted, and only those."""

    def __init__(self, fingerprint: Fingerprint) -> None:
        self.info, self._arrays = fingerprint.info, fingerprint.arrays
        self.aspect = self.info.width / self.info.height
        self._groups: dict[int, Array] = {}

    def landmarks(self, start: float, end: float) -> Landmarks:
        arrays = self._arrays
        first, stop = np.searchsorted(arrays["key_times"], [start, end])
        counts = arrays["key_counts"][first:stop]
        offset = int(arrays["key_counts"][:first].sum())
        rows = slice(offset, offset + int(counts.sum()))
        times = np.repeat(arrays["key_times"][first:stop], counts)
        places, frames = unfold(arrays["shapes"][rows], self.aspect)
        return Landmarks(arrays["codes"][rows], arrays["words"][rows, None], places, frames, times)

    def content(self, start: float, end: float) -> Region:
        """The box inside the borders."""
        boxes = self._arrays["key_boxes"][
            slice(*np.searchsorted(self._arrays["key_times"], [start, end]))
        ]
        if not len(boxes):
            return WHOLE
        return Region(*boxes[:, :2].min(axis=0).tolist(), *boxes[:, 2:].max(axis=0).tolist())

    def footage(self, start: float, end: float) -> Footage:
        start, end = max(0.0, start), min(self.info.seconds, end)
        first, stop = np.searchsorted(self._times, [start, end])
        rows = range(max(0, first - 1), min(len(self._times), stop + 1))
        thumbnails = Thumbnails(self._arrays["thumbnails"], self._arrays["thumbnail_sizes"])
        self._groups = {
            group: self._groups[group] if group in self._groups else thumbnails.group(group)
            for group in {row // GROUP for row in rows}
        }
        pictures = [self._groups[row // GROUP][row % GROUP] for row in rows]
        return Footage(
            self._times[rows], pictures, start, end, self.aspect, self.content(start, end)
        )

    @cached_property
    def _times(self) -> Array:
        return np.cumsum(self._arrays["thumbnail_steps"]) / 1000 + half_frame(self.info.frame_rate)


def half_frame(frame_rate: float) -> float:
    return min(0.5, 0.5 / frame_rate)
