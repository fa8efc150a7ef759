"""Tables of copied segments, true or reported, as arrays."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from reelmatch.arrays import Array
from reelmatch.errors import ReelmatchError
from reelmatch.evaluation.ids import Names, rivals, unguarded
from reelmatch.evaluation.tables import Column, Table, fault, read_table, write_table
from reelmatch.records import IDS, TIMES

QUERY, REF = 0, 1  # the two axes of time


class Copy(NamedTuple):
    """One row of a truth. With no `ref`, the query copies nothing. `times` follow `TIMES`."""

    query: str
    ref: str = ""
    times: tuple[float, ...] = ()
    edit: str = ""


@dataclass(frozen=True)
class Segments:
    """Row i is a box in the times of video pair `pair[i]`.

    `start` and `end` have shape (2, rows), for the two axes. Pairs are numbered from 0 to `pairs`.
    """

    pair: Array
    start: Array
    end: Array
    score: Array
    pairs: int

    def __len__(self) -> int:
        return len(self.pair)

    def __getitem__(self, rows: Array) -> Self:
        start, end = self.start[:, rows], self.end[:, rows]
        return replace(self, pair=self.pair[rows], start=start, end=end, score=self.score[rows])

    @property
    def length(self) -> Array:
        return self.end - self.start

    def best_by_pair(self) -> Array:
        """Each pair's highest score, or minus infinity."""
        best = np.full(self.pairs, -np.inf)
        np.maximum.at(best, self.pair, self.score)
        return best


@dataclass(frozen=True)
class Listing:
    """A checked table. `times` has a row for each of `TIMES`, or is None if all are blank."""

    queries: Column
    refs: Column
    edits: Column
    times: Array | None
    scores: Array
    path: Path
    lines: Array

    def fault(self, row: int, cause: str) -> ReelmatchError:
        return fault(self.path, self.lines[row], cause)

    def rows(self) -> Iterator[Copy]:
        for row in range(len(self.lines)):
            query, ref, edit = (
                c.names[c.codes[row]] for c in (self.queries, self.refs, self.edits)
            )
            times = tuple(self.times[:, row].tolist()) if ref and self.times is not None else ()
            yield Copy(query, ref, times, edit)


def write_truth(path: Path, truth: Iterable[Copy]) -> None:
    rows = ([c.query, c.ref, *(c.times or [None] * len(TIMES)), c.edit] for c in truth)
    write_table(path, [[*IDS, *TIMES, "edit"], *rows])


def read_truth(path: Path) -> Listing:
    """A blank `ref_id` marks a query that copies nothing."""
    table = read_table(path, (*IDS, "edit"), TIMES, required=IDS)
    if not len(table.lines):
        raise ReelmatchError(f"{path}: there are no rows, so there is nothing to score against")
    return _listing(table, _tidied(table.texts["edit"], str.casefold), np.ones(len(table.lines)))


def read_matches(path: Path) -> Listing:
    table = read_table(path, IDS, (*TIMES, "score"), required=(*IDS, "score"))
    no_edits = Column([""], np.zeros(len(table.lines), np.int64))
    listing = _listing(table, no_edits, table.numbers["score"])
    _refuse(table, listing.refs.blank(), "ref_id is blank")
    _refuse(table, np.isnan(listing.scores), "score is blank")
    if listing.times is not None and len(table.lines):
        top = listing.scores == listing.scores.max()
        extents = listing.times[1::2, top] - listing.times[::2, top]
        if not extents.sum(axis=1).all():
            _refuse(table, top, "the best match has no length, so its precision is undefined")
    return listing


def _listing(table: Table, edits: Column, scores: Array) -> Listing:
    queries, refs = (_tidied(table.texts[name]) for name in IDS)
    times = np.array([table.numbers[name] for name in TIMES])
    _refuse(table, queries.blank(), "query_id is blank")
    blank, copies = np.isnan(times), ~refs.blank()
    _refuse(table, ~copies & ~blank[2:].all(axis=0), "ref_id is blank, yet it has times")
    timed = not (copies.any() and blank[:, copies].all())
    if timed:
        for name, cells in zip(TIMES, blank, strict=True):
            cause = "is blank" if name in table.header else "is missing from the header"
            _refuse(table, cells & copies, f"{name} {cause}; give all four times, or none at all")
        for side, (start, end) in (("query", times[:2]), ("ref", times[2:])):
            _refuse(table, end < start, f"{side}_end is before {side}_start")
    return Listing(queries, refs, edits, times if timed else None, scores, table.path, table.lines)


def _refuse(table: Table, wrong: Array, cause: str) -> None:
    if wrong.any():
        raise table.fault(int(wrong.argmax()), cause)


def _tidied(column: Column, fold: Callable[[str], str] = str) -> Column:
    """Cells that `fold` to the same text are one, and keep the first spelling."""
    names = [unicodedata.normalize("NFC", unguarded(cell)) for cell in column.names]
    keys = list(map(fold, names))
    if keys == column.names:
        return column
    first: dict[str, int] = {}
    places = [first.setdefault(key, place) for place, key in enumerate(keys)]
    kept, merged = np.unique(places, return_inverse=True)
    return Column([names[place] for place in kept.tolist()], merged[column.codes])


def recode(found: Column, true: Column, matches: Listing) -> Array:
    """Each match's video, numbered as in the truth. Other videos get the numbers after those."""
    names = Names(true.names)
    claims: dict[str, dict[str, int]] = defaultdict(dict)
    numbers = np.arange(len(found.names)) + len(true.names)
    for place, name in enumerate(found.names):
        meant = names.meant_by(name)
        if len(meant) > 1:
            cause = f"{name!r} may be the truth's {meant[0]!r} or {meant[1]!r}; give its path"
            raise matches.fault(found.first_row(name), cause)
        if meant:
            claims[meant[0]][name] = place
    for number, known in enumerate(true.names):
        spellings = list(claims.get(known, ()))
        if len(spellings) > 1:
            spellings, other = rivals(known, spellings)
            if other:
                cause = f"the truth's {known!r} may be {spellings[0]!r} or {other!r}; give its path"
                raise matches.fault(found.first_row(other), cause)
        for name in spellings:
            numbers[claims[known][name]] = number
    return numbers[found.codes]
