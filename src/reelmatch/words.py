"""Matches, times and sizes in words."""

from reelmatch.records import Match

_NEARLY_WHOLE = 0.88  # of a picture's area


def timecode(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def file_size(size: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:.1f} TB"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def guarded(cell: object) -> object:
    """With an apostrophe before text that a spreadsheet would run as a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def edits(match: Match) -> list[str]:
    """How the query differs from the reference, such as ["mirrored", "1.25x", "cropped"]."""
    turn = round(match.rotation)
    found = {
        "mirrored": match.mirrored,
        f"{round(match.speed, 2):g}x": abs(match.speed - 1) >= 0.02,
        f"turned {abs(turn)}° {'right' if turn > 0 else 'left'}": abs(turn) >= 3,
        "cropped": match.ref_region.area < _NEARLY_WHOLE,
        "inset": match.query_region.area < _NEARLY_WHOLE,
    }
    return [edit for edit, present in found.items() if present]


def describe(match: Match) -> str:
    """Such as "0:12-0:31 is film.mkv 41:07-41:31, mirrored, 1.25x, cropped"."""
    query = _span(match.query_start, match.query_end)
    reference = _span(match.ref_start, match.ref_end)
    return ", ".join([f"{query} is {match.ref_id} {reference}", *edits(match)])


def _span(start: float, end: float) -> str:
    return "-".join(dict.fromkeys([timecode(start), timecode(end)]))
