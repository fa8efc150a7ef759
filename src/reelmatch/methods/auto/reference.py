"""Reading a stretch of a reference back from its fingerprint."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from reelmatch.arrays import Array
from reelmatch.features.landmarks import Landmarks, unfold
from reelmatch.matching.footage import Footage, footage_of
from reelmatch.methods.interface import Fingerprint
from reelmatch.records import WHOLE, Region
from reelmatch.video.thumbnails import GROUP, Thumbnails


class Reel:
    """Thumbnails are decoded when first wanted. For a sketch, `read` makes them from the file."""

    def __init__(
        self,
        fingerprint: Fingerprint,
        read: Callable[[tuple[float, float]], Fingerprint] | None = None,
    ) -> None:
        self.info, self._arrays, self._read = fingerprint.info, fingerprint.arrays, read
        self.aspect = self.info.width / self.info.height
        self._depth = (0.0, 0.0) if fingerprint.sketch else (0.0, self.info.seconds)
        self._groups: dict[int, Array] = {}

    def is_deep(self, start: float, end: float) -> bool:
        """Whether this span is held in full."""
        return self._depth[0] <= max(0, start) and min(end, self.info.seconds) <= self._depth[1]

    def deepen(self, start: float, end: float) -> None:
        """Hold this span in full. Raises `UnreadableVideo` if that needs a file that is gone."""
        if self._read and not self.is_deep(start, end):
            span = max(0, start - 10), end + 60  # a copy that is found is then followed forwards
            self._arrays, self._depth, self._groups = self._read(span).arrays, span, {}

    def landmarks(self, start: float, end: float) -> Landmarks:
        arrays = self._arrays
        first, stop = np.searchsorted(arrays["key_times"], [start, end])
        counts = arrays["key_counts"][first:stop]
        offset = int(arrays["key_counts"][:first].sum())
        rows = slice(offset, offset + int(counts.sum()))
        times = np.repeat(arrays["key_times"][first:stop], counts)
        places, frames = unfold(arrays["shapes"][rows], self.aspect)
        return Landmarks(arrays["codes"][rows], arrays["words"][rows], places, frames, times)

    def content(self, start: float, end: float) -> Region:
        """The box inside the borders."""
        boxes = self._arrays["key_boxes"][
            slice(*np.searchsorted(self._arrays["key_times"], [start, end]))
        ]
        if not len(boxes):
            return WHOLE
        return Region(*boxes[:, :2].min(axis=0).tolist(), *boxes[:, 2:].max(axis=0).tolist())

    def footage(self, start: float, end: float) -> Footage:
        self.deepen(start, end)
        start, end = max(0.0, start), min(self.info.seconds, end)
        times = np.cumsum(self._arrays["thumbnail_steps"]) / 1000
        first, stop = np.searchsorted(times, [start, end]).tolist()
        rows = range(max(0, first - 1), min(len(times), stop + 1))
        thumbnails = Thumbnails(self._arrays["thumbnails"], self._arrays["thumbnail_sizes"])
        self._groups = {
            group: self._groups[group] if group in self._groups else thumbnails.group(group)
            for group in {row // GROUP for row in rows}
        }
        pictures = [self._groups[row // GROUP][row % GROUP] for row in rows]
        footage = footage_of(times[rows], pictures, self.info.frame_rate, start, end, self.aspect)
        return replace(footage, content=self.content(start, end))
