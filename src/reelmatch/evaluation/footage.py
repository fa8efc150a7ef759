"""The videos that generated sets are cut from, and excerpts of them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from reelmatch.activity import Listener
from reelmatch.arrays import Array
from reelmatch.errors import ReelmatchError
from reelmatch.evaluation.edits.clip import RATE, Size, scaled
from reelmatch.library import workers
from reelmatch.records import Problem
from reelmatch.video.files import Paths, content_key, find_videos
from reelmatch.video.preview import frames_at, measure

LONG_SIDE = 480
SHORTEST = 5.0  # seconds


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

    @staticmethod
    def whole(source: Source) -> "Excerpt":
        return Excerpt(source, 0.0, int(source.seconds * RATE))

    @property
    def end(self) -> float:
        return self.start + self.speed * self.count / RATE


def _survey(reach: float, path: Path) -> tuple[Source, str]:
    info = measure(path, reach + 1)  # pictures are stored a little out of order
    size = scaled((info.width, info.height), LONG_SIDE / max(info.width, info.height))
    return Source(path, min(reach, info.seconds), size), content_key(path)


def gather(footage: Paths, reach: float, seed: int, listener: Listener) -> list[Source]:
    """The first `reach` seconds of each usable video. A random two thirds are references."""
    paths = find_videos(footage, listener.on_problem)
    surveys = dict(workers.run(partial(_survey, reach), paths, "Reading footage", listener))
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
    drawn = np.random.default_rng(seed).permutation(len(sources))[len(sources) // 3 :]
    for number, place in enumerate(sorted(drawn)):
        # The number keeps apart files of one name from different folders.
        stem = re.sub(r"\W+", "-", sources[place].path.stem)[:50]
        sources[place] = replace(sources[place], ref_id=f"r{number:03}-{stem}")
    return sources


def play(excerpt: Excerpt) -> Iterator[Array]:
    """The picture that a player shows at each of the excerpt's moments."""
    moments = [excerpt.start + excerpt.speed * number / RATE for number in range(excerpt.count)]
    return (frame.rgb(excerpt.source.size) for frame in frames_at(excerpt.source.path, moments))
