"""Turning the copies found in windows and chapters into one list of segments."""

from dataclasses import replace

import numpy as np

from reelmatch.matching.footage import Placement
from reelmatch.methods.auto.copies import SHORTEST, Copy

_LONGEST_GAP = 2.0  # seconds over which one line may be lost and found again
_OFF_LINE = 0.45  # seconds


def segments(copies: list[Copy]) -> list[Copy]:
    """One reference's copies in query order, with each moment of the query in at most one."""
    lines: list[Copy] = []
    for copy in sorted(copies, key=lambda copy: copy.placement.start):
        for i in reversed(range(max(0, len(lines) - 20), len(lines))):
            if _continues(lines[i].placement, copy.placement):
                lines[i] = _joined(lines[i], copy)
                break
        else:
            lines.append(copy)
    kept: list[Copy] = []
    for copy in sorted(lines, key=lambda copy: -copy.weight):
        start, end = copy.placement.start, copy.placement.end
        free = [(start, end)]
        for taken in (other.placement for other in kept):
            cut = (((a, min(b, taken.start)), (max(a, taken.end), b)) for a, b in free)
            free = [(a, b) for both in cut for a, b in both if b > a]
        kept += [
            replace(copy, placement=replace(copy.placement, start=a, end=b))
            for a, b in free
            if b - a >= min(SHORTEST, 0.7 * (end - start))
        ]
    return sorted(kept, key=lambda copy: copy.placement.start)


def _continues(a: Placement, b: Placement) -> bool:
    if b.start > a.end + _LONGEST_GAP or np.linalg.det(a.warp) * np.linalg.det(b.warp) < 0:
        return False
    # Both ends are fixed where the two meet; `a` has averaged its speed over all that came before.
    meeting = (b.start + min(a.end, b.end)) / 2
    on_line = abs(a.to_reference(meeting) - b.to_reference(meeting)) < _OFF_LINE
    return bool(on_line and abs(np.log(a.speed / b.speed)) < 0.12)


def _joined(a: Copy, b: Copy) -> Copy:
    first, last = a.placement, max(a.placement, b.placement, key=lambda placement: placement.end)
    better = max(a, b, key=lambda copy: copy.weight)
    length = last.end - first.start
    if length < better.placement.end - better.placement.start + 0.3:
        return better
    ref_start = float(first.to_reference(first.start))
    speed = (float(last.to_reference(last.end)) - ref_start) / length
    lengths = [copy.placement.end - copy.placement.start for copy in (a, b)]
    placement = Placement(
        better.placement.warp, ref_start - speed * first.start, speed, first.start, last.end
    )
    score = float(np.average([a.score, b.score], weights=lengths))
    repeat = a.repeat if abs(a.repeat - b.repeat) < _OFF_LINE else 0
    return replace(better, placement=placement, score=score, repeat=repeat)


def places(copy: Copy) -> list[Copy]:
    """The copy, and the same again if the reference repeats it."""
    again = replace(copy, placement=copy.placement.retimed(copy.repeat, copy.repeat))
    return [copy, again] if copy.repeat else [copy]
