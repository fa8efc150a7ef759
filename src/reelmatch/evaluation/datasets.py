"""Reading a data set's folder in its own layout."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from reelmatch.errors import ReelmatchError
from reelmatch.evaluation.ids import Names
from reelmatch.evaluation.segments import Copy, read_truth
from reelmatch.evaluation.tables import fault, read_records
from reelmatch.records import Problem
from reelmatch.video.files import find_videos

Report = Callable[[Problem], None]

_POSITIVE, _DISSIMILAR, _MISSING = frozenset("ESVML"), "X", "-1"  # CC_WEB_VIDEO's labels
_CLOCK = re.compile(r"(\d+):([0-5]?\d):([0-5]?\d(?:\.\d+)?)")


@dataclass(frozen=True)
class Dataset:
    """Videos are named by their paths under `folder`.

    `judged` holds each query's labelled references, if others were never looked at.
    Unless `finds_itself`, a query that is also a reference is not searched for in itself.
    """

    layout: str
    folder: Path
    queries: Sequence[str]
    references: Sequence[str]
    truth: Sequence[Copy]
    judged: Mapping[str, frozenset[str]] | None = None
    finds_itself: bool = True


class Files:
    """The files that a label file may name, by stem, name or path."""

    def __init__(self, root: Path, paths: Iterable[Path]) -> None:
        self.names = [path.relative_to(root).as_posix() for path in paths]
        self.absent: dict[str, None] = {}
        self._known = Names(self.names)

    def find(self, name: str, labels: Path, line: int) -> str | None:
        meant = self._known.meant_by(name)
        if len(meant) > 1:
            raise fault(labels, line, f"{name!r} may be {meant[0]} or {meant[1]}; give its path")
        if not meant:
            self.absent[name] = None
        return meant[0] if meant else None

    def note_absent(self, labels: Path, outcome: str, report: Report) -> None:
        if self.absent:
            count, first = len(self.absent), next(iter(self.absent))
            cause = f"no file was found for {count} of its ids, such as {first!r}; {outcome}"
            report(Problem(str(labels), cause, skipped=False))


def read_dataset(folder: Path, report: Report) -> Dataset:
    if child(folder, "video_list.txt"):
        dataset = _cc_web_video(folder, report)
    elif core := child(folder, "core_dataset"):
        dataset = _vcdb(folder, core, report)
    elif truth := child(folder, "truth.csv", "*matching_ground_truth.csv", "*ground_truth.csv"):
        dataset = _with_truth_table(folder, truth, report)
    else:
        raise ReelmatchError(
            f"{folder}: found no truth.csv, ground_truth.csv (VSC2022), Video_List.txt "
            "(CC_WEB_VIDEO), core_dataset (VCDB) or pairs.csv (keyframes) in it"
        )
    if not (dataset.references and any(copy.ref for copy in dataset.truth)):
        raise ReelmatchError(f"{folder}: it lacks the videos of all the labelled copies")
    return dataset


def child(folder: Path, *patterns: str) -> Path | None:
    """The entry that fits the earliest of these lower-case patterns, whatever its own case."""
    if not folder.is_dir():
        raise ReelmatchError(f"{folder}: there is no such folder")
    # macOS puts "._name" beside each file on a foreign disk, and that would sort first.
    entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    fitting = (e for pattern in patterns for e in entries if Path(e.name.lower()).match(pattern))
    return next(fitting, None)


def _needed(folder: Path, *names: str) -> Path:
    if not (found := child(folder, *map(str.lower, names))):
        raise ReelmatchError(f"{folder}: found no {' or '.join(names)} in it")
    return found


def _with_truth_table(folder: Path, path: Path, report: Report) -> Dataset:
    """Our own layout, which VSC2022 shares but for the names."""
    queries = Files(folder, find_videos(_needed(folder, "queries", "query"), report))
    refs = Files(folder, find_videos(_needed(folder, "refs", "references", "reference"), report))
    listing, truth = read_truth(path), []
    for line, copy in zip(listing.lines.tolist(), listing.rows(), strict=True):
        if query := queries.find(copy.query, path, line):
            ref = copy.ref and (refs.find(copy.ref, path, line) or copy.ref)
            truth.append(copy._replace(query=query, ref=ref))
    queries.note_absent(path, "those queries are left out", report)
    refs.note_absent(path, "their copies count as missed", report)
    layout = "truth table" if path.name.lower() == "truth.csv" else "VSC2022"
    return Dataset(layout, folder, queries.names, refs.names, truth)


def _cc_web_video(folder: Path, report: Report) -> Dataset:
    files, listed = Files(folder, find_videos(folder, report)), _needed(folder, "Video_List.txt")
    form = ("video id", "query id", "source", "file name")
    names = {cells[0]: (cells[3], line) for line, cells in read_records(listed, form)}

    def video(number: str, labels: Path, line: int) -> str:
        if number not in names:
            raise fault(labels, line, f"{listed.name} has no video {number!r}")
        name, listed_line = names[number]
        return files.find(name, listed, listed_line) or name

    seeds, labels = _needed(folder, "Seed.txt"), _needed(folder, "GT")
    present, truth, judged = set(files.names), [], {}
    # A query's number is its place in the list, whatever the first column says.
    seed_rows = read_records(seeds, ("query", "video id"), spaces=True)
    for topic, (line, (_, number)) in enumerate(seed_rows, 1):
        if (query := video(number, seeds, line)) not in present:
            del files.absent[query]
            cause = f"query {topic} is left out: its video is absent"
            report(Problem(str(seeds), cause, skipped=False))
            continue
        path, verdicts = _needed(labels, f"GT_{topic}.rst", f"GT{topic}.rst"), {}
        for line, (number, label) in read_records(path, ("video id", "label"), spaces=True):
            if label.upper() not in {*_POSITIVE, _DISSIMILAR, _MISSING}:
                raise fault(path, line, f"the label {label!r} is not E, S, V, M, L, X or -1")
            if label != _MISSING:
                verdicts[video(number, path, line)] = label.upper() in _POSITIVE
        judged[query] = frozenset(verdicts)
        truth += [Copy(query, ref) for ref, positive in verdicts.items() if positive]
    files.note_absent(listed, "copies among them count as missed", report)
    return Dataset("CC_WEB_VIDEO", folder, list(judged), files.names, truth, judged)


def _vcdb(folder: Path, core: Path, report: Report) -> Dataset:
    """Each core video is sought among all the others, so a labelled pair counts both ways."""
    labels = child(core, "annotation") or _needed(folder, "annotation")
    videos = find_videos(folder, report)
    files = Files(folder, (path for path in videos if path.is_relative_to(core)))
    truth: dict[Copy, None] = {}
    form = ("file a", "file b", "start a", "end a", "start b", "end b")
    for path in sorted(labels.glob("[!.]*.txt")):
        for line, cells in read_records(path, form):
            times = tuple(_seconds(cell, path, line) for cell in cells[2:])
            if times[1] < times[0] or times[3] < times[2]:
                raise fault(path, line, "a segment ends before it starts")
            first, second = (files.find(name, path, line) for name in cells[:2])
            if first and second and first != second:
                truth[Copy(first, second, times, path.stem)] = None
                truth[Copy(second, first, times[2:] + times[:2], path.stem)] = None
    files.note_absent(labels, "their pairs are left out", report)
    references = Files(folder, videos).names
    return Dataset("VCDB", folder, files.names, references, list(truth), finds_itself=False)


def _seconds(cell: str, path: Path, line: int) -> float:
    if not (clock := _CLOCK.fullmatch(cell)):
        raise fault(path, line, f"{cell!r} is not a time such as 00:01:30")
    return int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3])
