"""Arithmetic on time: how one video's clock maps to another's, and how much spans cover."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from reelmatch.records import Match

Span = tuple[float, float]


@dataclass(frozen=True)
class Line:
    slope: float = 1.0
    offset: float = 0.0

    @staticmethod
    def through(matches: Sequence[Match]) -> "Line":
        """From the query's clock to the reference's."""
        first, last = matches[0], matches[-1]
        seconds = last.query_end - first.query_start
        slope = (last.ref_end - first.ref_start) / seconds if seconds > 0 else 1.0
        # A match's ends are only known to a fraction of a second, which is no sign of drift.
        if slope <= 0 or abs(slope - 1) * seconds < 0.25:
            slope = 1.0
        middles = (first.ref_start + last.ref_end) / 2, (first.query_start + last.query_end) / 2
        return Line(slope, middles[0] - slope * middles[1])

    def at(self, time: float) -> float:
        return self.slope * time + self.offset

    def inverse(self) -> "Line":
        return Line(1 / self.slope, -self.offset / self.slope)

    def then(self, other: "Line") -> "Line":
        return Line(self.slope * other.slope, other.at(self.offset))


def gaps(spans: Iterable[Span], seconds: float) -> list[Span]:
    """The parts of 0 to `seconds` that lie in no span."""
    found, reached = [], 0.0
    for start, end in [*sorted(spans), (seconds, seconds)]:
        if min(start, seconds) > reached:
            found.append((reached, min(start, seconds)))
        reached = max(reached, end)
    return found


def covered(spans: Iterable[Span], seconds: float) -> float:
    return seconds - sum(end - start for start, end in gaps(spans, seconds))
