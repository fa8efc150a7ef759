"""Tables as programs and spreadsheets save them. Each error names the file and the line."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from reelmatch.arrays import Array
from reelmatch.errors import ReelmatchError
from reelmatch.evaluation.ids import guarded

_DELIMITERS = ",;\t"
_TITLE_LINES = 200  # how far down a header is looked for


def fault(path: Path, line: int, cause: str) -> ReelmatchError:
    return ReelmatchError(f"{path}, line {line}: {cause}")


@dataclass(frozen=True)
class Table:
    """Cells by column name, and the line on which each row ends."""

    path: Path
    columns: Mapping[str, list[str]]
    lines: Sequence[int]
    delimiter: str

    def fault(self, row: int, cause: str) -> ReelmatchError:
        return fault(self.path, self.lines[row], cause)

    def numbers(self, *names: str) -> Array:
        """An array with a row for each named column. Blank and absent cells are NaN."""
        columns = [self.columns.get(name, [""] * len(self.lines)) for name in names]
        # Spreadsheets separate by semicolons where the comma is the decimal mark.
        comma = self.delimiter == ";" and any("," in "".join(cells) for cells in columns)
        return np.array(
            [self._numbers(name, cells, comma) for name, cells in zip(names, columns, strict=True)]
        )

    def _numbers(self, name: str, cells: list[str], comma: bool) -> Array:
        # Swapping the two marks makes a point an error, since it may group thousands.
        swap = str.maketrans(",.", ".,")
        texts = [cell.translate(swap) for cell in cells] if comma else cells
        try:
            values = np.array([float(text) if text else math.nan for text in texts])
        except ValueError:
            values = np.array([_number_or_nan(text) for text in texts])
        for row in np.flatnonzero(~np.isfinite(values)).tolist():
            if cell := cells[row].strip():
                form = "12,5, as elsewhere in the file" if comma else "12.5"
                raise self.fault(row, f"{name} is {cell[:40]!r}, not a number such as {form}")
        return values


def _number_or_nan(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def read_text(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise ReelmatchError(f"{path}: {str(error.strerror).lower()}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise fault(path, line, "this is not UTF-8 text; save it as CSV UTF-8") from error


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> Table:
    """The named columns, of which there must be two or more, without the blank rows."""
    file = io.StringIO(read_text(path), newline="")
    above, delimiter, header = _find_header(path, file, required)
    names = [name for name in (*required, *optional) if name in header]
    for name in names:
        if header.count(name) > 1:
            raise fault(path, above, f"there are two columns named {name}")
    while not header[-1]:
        header.pop()
    pick, width = itemgetter(*map(header.index, names)), len(header)
    cells: list[str] = []
    lines: list[int] = []
    reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            if len(row) != width:
                if "".join(row[width:]).strip():
                    cause = f"there are {len(row)} cells under a header of {width}"
                    raise fault(path, above + reader.line_num, cause)
                row += [""] * (width - len(row))
            if row[0].strip() or "".join(row).strip():
                cells += pick(row)
                lines.append(above + reader.line_num)
    except csv.Error as error:
        line = (lines[-1] if lines else above) + 1
        raise fault(path, line, f"a quotation mark is out of place ({error})") from error
    columns = {name: cells[place :: len(names)] for place, name in enumerate(names)}
    return Table(path, columns, lines, delimiter)


def write_table(path: Path, rows: Iterable[Sequence[Any]]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        csv.writer(file).writerows([guarded(cell) for cell in row] for row in rows)


def _find_header(
    path: Path, file: Iterable[str], required: Sequence[str]
) -> tuple[int, str, list[str]]:
    """Read up to the first line that names the required columns: its number, delimiter, names."""
    nearest, missing = 1, list(required)
    for line, text in enumerate(islice(file, _TITLE_LINES), 1):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([text[:50_000]], delimiter=delimiter, skipinitialspace=True))
            header = [re.sub(r"[\s_-]+", "_", cell.strip().lower()) for cell in cells]
            absent = [name for name in required if name not in header]
            if not absent:
                return line, delimiter, header
            if len(absent) < len(missing):
                nearest, missing = line, absent
    raise fault(path, nearest, f"the header has no column {' or '.join(missing)}")


def read_records(
    path: Path, form: Sequence[str], spaces: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """The rows of a list with no header: the line's number, and a cell for each name in `form`.

    Commas, semicolons and tabs separate cells, and so may `spaces`. Further cells are dropped.
    """
    separator = r"[\s,;]+" if spaces else r"[\t,;]"
    for line, text in enumerate(read_text(path).splitlines(), 1):
        cells = [cell.strip().strip('"') for cell in re.split(separator, text.strip())]
        if not any(cells):
            continue
        if len(cells) < len(form) or not all(cells[: len(form)]):
            raise fault(path, line, f"expected {', '.join(form)}")
        yield line, cells[: len(form)]
