"""One steady timeline from timestamps that may be missing, restart or leap."""

from dataclasses import dataclass

# Seconds by which a packet may run backwards and be merely reordered. Screen recordings, which hold
# their pictures, need this much. Keyframes are never reordered, so they show shorter restarts.
_REORDERING = 60.0


@dataclass
class Clock:
    """Maps packets' timestamps, taken in file order, to seconds without breaks.

    A step forward of more than `longest_gap` is a break. A shorter one is a picture held on screen.
    """

    step: float
    longest_gap: float
    shift: float = 0.0
    latest: float | None = None

    def place(self, stamp: float | None, keyframe: bool) -> float:
        if self.latest is None:
            self.latest = stamp or 0.0
            return self.latest
        time = self.latest + self.step if stamp is None else stamp + self.shift
        leeway = 8 * self.step if keyframe else min(_REORDERING, self.longest_gap)
        if not -leeway <= time - self.latest <= self.longest_gap:
            self.shift += self.latest + self.step - time
            time = self.latest + self.step
        self.latest = max(self.latest, time)
        return time
