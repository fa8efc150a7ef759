"""Results on stdout, as a table, CSV or JSON."""

import csv
import io
import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from itertools import chain, groupby
from pathlib import Path
from typing import Any, cast

from reelmatch.cli.console import printable, say
from reelmatch.cli.options import Format
from reelmatch.records import MATCH_COLUMNS, Match
from reelmatch.words import describe, guarded

Row = Mapping[str, Any]


def emit(
    form: Format,
    columns: Sequence[str],
    rows: Sequence[Row],
    lines: Iterable[str],
    summary: Iterable[str] = (),
) -> None:
    """Print the `columns` of the rows as CSV, the whole rows as JSON, or the `lines` for people.

    The `summary` follows the lines. With CSV or JSON it goes to stderr.
    """
    out = cast(io.TextIOWrapper, sys.stdout)
    try:
        if form is Format.JSON:
            print(json.dumps(rows, indent=2))
        elif form is Format.CSV:
            out.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
            writer = csv.writer(out)
            writer.writerow(columns)
            writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
        else:
            out.reconfigure(errors="backslashreplace")
            for line in chain(lines, summary):
                print(printable(line))
        out.flush()
    except BrokenPipeError:
        # The command goes on, since its exit status may be a pipeline's gate.
        os.dup2(os.open(os.devnull, os.O_WRONLY), out.fileno())
    if form is not Format.TABLE:
        for line in summary:
            say(line)


def shown(path: str) -> str:
    """Shortened if it lies under the working folder."""
    return path.removeprefix(os.path.join(Path.cwd(), ""))  # noqa: PTH118


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Lines with the cells in columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def emit_matches(form: Format, matches: Sequence[Match], skipped: int = 0) -> None:
    lines = []
    for query, group in groupby(matches, lambda match: match.query_id):
        lines.append(query)
        lines += [f"  {describe(match)}  (score {match.score:.2f})" for match in group]
    emit(form, [*MATCH_COLUMNS, "speed", "mirrored"], [asdict(m) for m in matches], lines)
    if not matches:
        say("No copy found in what could be read." if skipped else "No copy found.")


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return round(value, 6)
    if isinstance(value, str) and sys.stdout.isatty():
        value = printable(value)
    return guarded(value)
