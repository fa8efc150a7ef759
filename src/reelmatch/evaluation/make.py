"""Making a seeded set of edited queries, with their truth, from any footage."""

import csv
import shutil
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from reelmatch.activity import Listener
from reelmatch.arrays import Array
from reelmatch.errors import ReelmatchError
from reelmatch.evaluation.edits import Edit, choose
from reelmatch.evaluation.edits.clip import RATE, Clip, Size, Studio, boxed, scaled
from reelmatch.evaluation.segments import IDS, TIMES
from reelmatch.library import workers
from reelmatch.records import Problem
from reelmatch.video.decode import open_video
from reelmatch.video.files import Paths, content_key, find_videos
from reelmatch.video.write import write_video

LONG_SIDE = 480
SHORTEST, LONGEST = 5.0, 12.0  # seconds of an excerpt
REACH = 120.0  # excerpts come from this much of a video's opening, so that long films cost little


@dataclass(frozen=True)
class Source:
    """A video to cut from. One with no `ref_id` is kept out of the references."""

    path: Path
    seconds: float
    size: Size
    ref_id: str = ""


@dataclass(frozen=True)
class Excerpt:
    source: Source
    start: float
    count: int
    speed: float = 1.0

    @property
    def end(self) -> float:
        return self.start + self.speed * self.count / RATE


@dataclass(frozen=True)
class Query:
    """Each track is a run of excerpts. Several tracks play at once, in a grid."""

    edit: str
    size: Size
    tracks: list[list[Excerpt]]
    seed: int


@dataclass(frozen=True)
class Made:
    references: int
    queries: int
    copies: int


def make(
    footage: Paths,
    out: Path,
    *,
    seed: int = 1,
    edits: Sequence[str] = (),
    per_edit: int = 6,
    listener: Listener,
) -> Made:
    """Fill `out` with refs/, queries/ and truth.csv.

    A query depends only on the footage, the seed, its edit and its number.
    """
    chosen = choose(edits)
    if out.exists() and any(out.iterdir()):
        raise ReelmatchError(f"{out}: this folder is not empty; name a new one")
    sources = _sources(footage, np.random.default_rng(seed), listener)
    references = [source for source in sources if source.ref_id]
    outsiders = [source for source in sources if not source.ref_id]
    queries = {
        out / "queries" / f"{edit.name}-{n:03}.mp4": _plan(edit, n, seed, references, outsiders)
        for edit in chosen
        for n in range(per_edit)
    }
    for folder in ("refs", "queries"):
        (out / folder).mkdir(parents=True)
    for source in references:
        _link(source.path, out / "refs" / f"{source.ref_id}{source.path.suffix}")
    job = partial(_render, queries, outsiders)
    made = {path for path, _ in workers.run(job, list(queries), "Making queries", listener)}
    for path in queries.keys() - made:
        path.unlink(missing_ok=True)
    rows = [row for path in queries if path in made for row in _truth(path.stem, queries[path])]
    with (out / "truth.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([[*IDS, *TIMES, "edit"], *rows])
    return Made(len(references), len(made), sum(bool(row[1]) for row in rows))


def _survey(path: Path) -> tuple[Source, str]:
    with open_video(path) as video:
        for frame in video.frames(hurry=True):
            if frame.time > REACH:
                break
        info = video.info
    size = scaled((info.width, info.height), LONG_SIDE / max(info.width, info.height))
    return Source(path, min(REACH, info.seconds), size), content_key(path)


def _sources(footage: Paths, dice: np.random.Generator, listener: Listener) -> list[Source]:
    """The usable videos, of which a random two thirds are references."""
    paths = find_videos(footage, listener.on_problem)
    surveys = dict(workers.run(_survey, paths, "Reading footage", listener))
    distinct: dict[str, Source] = {}
    for source, key in (surveys[path] for path in paths if path in surveys):
        if source.seconds < SHORTEST:
            cause = f"left out, being shorter than {SHORTEST:.0f} s"
        elif distinct.setdefault(key, source) is not source:
            cause = f"left out, being the same as {distinct[key].path}"
        else:
            continue
        listener.on_problem(Problem(str(source.path), cause, skipped=False))
    sources = list(distinct.values())
    if len(sources) < 3:
        need = f"at least 3 different videos of {SHORTEST:.0f} s or more"
        raise ReelmatchError(f"the footage must hold {need}, but it has {len(sources)}")
    # The number keeps apart files of one name from different folders.
    for number, place in enumerate(sorted(dice.permutation(len(sources))[len(sources) // 3 :])):
        stem = sources[place].path.stem.encode(errors="replace").decode()[:50]
        sources[place] = replace(sources[place], ref_id=f"r{number:03}-{stem}".strip())
    return sources


def _link(target: Path, link: Path) -> None:
    try:
        link.symlink_to(target.resolve())
    except OSError:  # Windows and some disks allow no links
        shutil.copyfile(target, link)


def _plan(
    edit: Edit, number: int, seed: int, references: list[Source], outsiders: list[Source]
) -> Query:
    """As in TRECVID, queries take turns: a copy alone, a copy amid other footage, and no copy."""
    dice = np.random.default_rng([seed, zlib.crc32(edit.name.encode()), number])
    padded, copied = number % 3 == 1, number % 3 != 2

    def some(sources: list[Source], count: int) -> list[Source]:
        return [sources[place] for place in dice.permutation(len(sources))[:count]]

    def excerpt(source: Source, seconds: float, speed: float = 1.0) -> Excerpt:
        count = int(min(seconds, source.seconds / speed) * RATE)
        start = dice.random() * max(0.0, source.seconds - speed * count / RATE)
        return Excerpt(source, round(start, 2), count, speed)

    def padding() -> list[Excerpt]:
        return [excerpt(some(outsiders, 1)[0], dice.uniform(1.5, 4))] if padded else []

    cast = some(references if copied else outsiders, int(dice.integers(2, 5)))
    seconds = dice.uniform(SHORTEST, LONGEST)
    if edit.layout == "grid":
        while len(cast) < 4:
            cast += some(outsiders, 4 - len(cast))
        seconds = min(seconds, *(source.seconds for source in cast))
        tracks = [[excerpt(source, seconds)] for source in some(cast, 4)]
        return Query(edit.name, cast[0].size, tracks, int(dice.integers(2**32)))
    if edit.layout == "compilation":
        body = [excerpt(source, dice.uniform(3, 6)) for source in cast]
    elif edit.layout == "recut":
        whole = excerpt(cast[0], 2 * LONGEST)
        piece = replace(whole, count=whole.count * 2 // 5)
        body = [replace(piece, start=round(whole.end - piece.count / RATE, 2)), piece]
    else:
        body = [excerpt(cast[0], seconds, float(dice.choice(edit.speeds)))]
    tracks = [[*padding(), *body, *padding()]]
    return Query(edit.name, cast[0].size, tracks, int(dice.integers(2**32)))


def _truth(name: str, query: Query) -> list[list[str]]:
    rows = []
    for track in query.tracks:
        shown = 0
        for excerpt in track:
            if excerpt.source.ref_id:
                times = shown / RATE, (shown + excerpt.count) / RATE, excerpt.start, excerpt.end
                rows.append([name, excerpt.source.ref_id, *(f"{t:.2f}" for t in times), query.edit])
            shown += excerpt.count
    return rows or [[name, "", *[""] * len(TIMES), query.edit]]


def _play(excerpt: Excerpt) -> Iterator[Array]:
    """The picture that a player shows at each of the excerpt's moments."""
    with open_video(excerpt.source.path) as video:
        frames = video.frames()
        shown, coming, picture = next(frames), next(frames, None), None
        for number in range(excerpt.count):
            moment = excerpt.start + excerpt.speed * number / RATE + 0.001
            while coming and coming.time <= moment:
                shown, coming, picture = coming, next(frames, None), None
            if picture is None:
                picture = shown.rgb(excerpt.source.size)
            yield picture


def _render(queries: dict[Path, Query], outsiders: list[Source], path: Path) -> None:
    query = queries[path]
    dice = np.random.default_rng(query.seed)

    def filler() -> Iterator[Array]:
        while True:
            source = outsiders[dice.integers(len(outsiders))]
            yield from _play(Excerpt(source, 0.0, int(source.seconds * RATE)))

    def play(track: list[Excerpt], size: Size) -> Iterator[Array]:
        return (boxed(picture, size) for picture in chain.from_iterable(map(_play, track)))

    count = sum(excerpt.count for excerpt in query.tracks[0])
    if len(query.tracks) == 1:
        clip = Clip(query.size, count, play(query.tracks[0], query.size))
    else:
        cell = scaled(query.size, 2 / 3)
        cells = zip(*(play(track, cell) for track in query.tracks), strict=True)
        grid = (np.vstack([np.hstack(four[:2]), np.hstack(four[2:])]) for four in cells)
        clip = Clip(scaled(cell, 2), count, grid)
    clip = choose([query.edit])[0].apply(clip, Studio(dice, filler))
    write_video(path, clip.pictures, RATE, clip.crf)
