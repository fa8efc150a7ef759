"""Tables as programs and spreadsheets save them. Each error names the file and the line."""

import csv
import io
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from reelmatch.arrays import Array
from reelmatch.errors import ReelmatchError, cause_of
from reelmatch.words import guarded

_DELIMITERS = ",;\t"
_TITLE_LINES = 200  # how far down a header is looked for
_LONGEST_LINE = 50_000  # of a header or a list; the csv module refuses much longer cells
_BLOCK = 2048  # rows that are held as text at a time
_DECIMAL_COMMA = re.compile(rb'[;\r\n] *"?-?[\d.]*,\d+(?:[eE][-+]?\d+)?"? *(?:[;\r\n]|$)')
_SWAPPED_MARKS = str.maketrans(",.", ".,")


def fault(path: Path, line: int, cause: str) -> ReelmatchError:
    return ReelmatchError(f"{path}, line {line}: {cause}")


@dataclass(frozen=True)
class Column:
    """A column of texts: the distinct ones, and each row's place among them."""

    names: list[str]
    codes: Array

    def first_row(self, name: str) -> int:
        return int(np.argmax(self.codes == self.names.index(name)))

    def blank(self) -> Array:
        return np.array([not name for name in self.names], bool)[self.codes]


@dataclass(frozen=True)
class Table:
    """Columns by name, and the line on which each row ends. A blank number is NaN."""

    path: Path
    header: Sequence[str]
    texts: Mapping[str, Column]
    numbers: Mapping[str, Array]
    lines: Array

    def fault(self, row: int, cause: str) -> ReelmatchError:
        return fault(self.path, self.lines[row], cause)


def read_table(
    path: Path, texts: Sequence[str], numbers: Sequence[str], required: Sequence[str]
) -> Table:
    """The named columns, without the blank rows. One that the file lacks is blank throughout."""
    data = _read(path)
    file = _lines(data)
    above, delimiter, header = _find_header(path, file, required)
    present = [name for name in (*texts, *numbers) if name in header]
    for name in present:
        if header.count(name) > 1:
            raise fault(path, above, f"there are two columns named {name}")
    # Spreadsheets separate by semicolons where the comma is the decimal mark.
    comma = delimiter == ";" and b"," in data and bool(_DECIMAL_COMMA.search(data))
    codes: dict[str, dict[str, int]] = {name: defaultdict(count().__next__) for name in texts}
    parts: dict[str, list[Array]] = defaultdict(list)
    for lines, cells in _blocks(path, file, above, delimiter, header, present):
        parts["line"].append(np.array(lines, np.int64))
        for name in (*texts, *numbers):
            column = cells[present.index(name) :: len(present)] if name in present else None
            column = column or [""] * len(lines)
            if name in codes:
                parts[name].append(np.fromiter(map(codes[name].__getitem__, column), np.int64))
            else:
                parts[name].append(_numbers(path, lines, name, column, comma))
    whole = {name: np.concatenate(blocks) for name, blocks in parts.items()}
    columns = {name: Column(list(codes[name]), whole[name]) for name in texts}
    return Table(path, header, columns, {name: whole[name] for name in numbers}, whole["line"])


def _read(path: Path) -> bytes:
    try:
        data = path.read_bytes()
        data.decode("utf-8")
    except OSError as error:
        raise ReelmatchError(f"{path}: {cause_of(error)}") from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise fault(path, line, "this is not UTF-8 text; save it as CSV UTF-8") from error
    return data


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline="")


def _blocks(
    path: Path, file: Iterator[str], above: int, delimiter: str, header: list[str], names: list[str]
) -> Iterator[tuple[list[int], list[str]]]:
    """Some rows' line numbers, and their cells of two or more named columns in one flat list."""
    pick, width, line = itemgetter(*map(header.index, names)), len(header), above
    reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
    lines: list[int] = []
    cells: list[str] = []
    try:
        for row in reader:
            line = above + reader.line_num
            if len(row) != width:
                # Spreadsheets may drop or add blank cells at the end. A lone cell is stray text.
                if "".join(row if len(row) == 1 else row[width:]).strip():
                    cause = f"the header has {width} cells, but this row has {len(row)}"
                    raise fault(path, line, cause)
                row += [""] * (width - len(row))
            if row[0].strip() or "".join(row).strip():
                cells += pick(row)
                lines.append(line)
                if len(lines) == _BLOCK:
                    yield lines, cells
                    lines, cells = [], []
    except csv.Error as error:
        raise fault(path, line + 1, f"a quotation mark is out of place ({error})") from error
    yield lines, cells


def _numbers(path: Path, lines: list[int], name: str, cells: list[str], comma: bool) -> Array:
    if not any(cells):
        return np.full(len(cells), math.nan)
    # Swapping the two marks makes a point an error, since it may group thousands.
    texts = [cell.translate(_SWAPPED_MARKS) for cell in cells] if comma else cells
    try:
        values = np.fromiter(map(float, texts), float, len(texts))
    except ValueError:
        values = np.fromiter(map(_number_or_nan, texts), float, len(texts))
    for row in np.flatnonzero(~np.isfinite(values)).tolist():
        if cell := cells[row].strip():
            form = "12,5, as elsewhere in the file" if comma else "12.5"
            raise fault(path, lines[row], f"{name} is {cell[:40]!r}, not a number such as {form}")
    return values


def _number_or_nan(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _find_header(
    path: Path, file: Iterable[str], required: Sequence[str]
) -> tuple[int, str, list[str]]:
    """Read up to the first line that names the required columns: its number, delimiter, names."""
    nearest, missing = 1, list(required)
    for line, text in enumerate(islice(file, _TITLE_LINES), 1):
        for delimiter in _DELIMITERS:
            cells = next(
                csv.reader([text[:_LONGEST_LINE]], delimiter=delimiter, skipinitialspace=True)
            )
            header = [re.sub(r"[\s_-]+", "_", cell.strip().lower()) for cell in cells]
            absent = [name for name in required if name not in header]
            if not absent:
                while not header[-1]:
                    header.pop()
                return line, delimiter, header
            if len(absent) < len(missing):
                nearest, missing = line, absent
    raise fault(path, nearest, f"the header has no column {' or '.join(missing)}")


def read_records(
    path: Path, form: Sequence[str], *, spaces: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """The rows of a list with no header: the line's number, and a cell for each name in `form`.

    Commas, semicolons and tabs separate cells, and so may `spaces`. Further cells are dropped.
    """
    for line, text in enumerate(_lines(_read(path)), 1):
        text = text[:_LONGEST_LINE].strip()
        delimiter = next((mark for mark in "\t;," if mark in text), " " if spaces else ",")
        row = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
        cells = [cell.strip() for cell in row]
        if not any(cells):
            continue
        if len(cells) < len(form) or not all(cells[: len(form)]):
            raise fault(path, line, f"expected {', '.join(form)}")
        yield line, cells[: len(form)]


def write_table(path: Path, rows: Iterable[Sequence[Any]]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        csv.writer(file).writerows([guarded(cell) for cell in row] for row in rows)
