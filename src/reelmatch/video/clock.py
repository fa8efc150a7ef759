"""One steady timeline from timestamps that may be missing, restart or leap."""

from dataclasses import dataclass

_REORDERING = 2.0  # seconds by which packets may run backwards before that counts as a restart


@dataclass
class Clock:
    """Maps packets' timestamps, taken in file order, to seconds without breaks.

    A step forward of more than `longest_gap` is a break. A shorter one is a picture held on screen.
    """

    step: float
    longest_gap: float
    shift: float = 0.0
    latest: float | None = None

    def place(self, stamp: float | None) -> float:
        if self.latest is None:
            self.latest = stamp or 0.0
            return self.latest
        time = self.latest + self.step if stamp is None else stamp + self.shift
        if not -max(_REORDERING, 8 * self.step) <= time - self.latest <= self.longest_gap:
            self.shift += self.latest + self.step - time
            time = self.latest + self.step
        self.latest = max(self.latest, time)
        return time
