"""Ranking whole videos: confirmed copies first, then those that merely look alike."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from reelmatch.arrays import Arrays
from reelmatch.matching.verify import THRESHOLD
from reelmatch.methods.auto.join import segments
from reelmatch.methods.auto.propose import UNRELATED_BITS, by_codes
from reelmatch.methods.auto.query import Window, windows
from reelmatch.methods.auto.search import Search
from reelmatch.methods.interface import References
from reelmatch.methods.likeness import most_alike
from reelmatch.records import Likeness
from reelmatch.video.decode import open_video

_NEIGHBOURS = 40


def rank(path: Path, references: References, model: Arrays, top: int) -> list[Likeness]:
    """A copy scores from 0.5 to 1, by how much of both videos is shared. The rest score less."""
    search, looks = Search(references, model, THRESHOLD), dict.fromkeys(references.videos, 0.0)

    def noting_looks(stream: Iterable[Window]) -> Iterator[Window]:
        for window in stream:
            alike = by_codes(window.views, references, _NEIGHBOURS, UNRELATED_BITS)
            for video, votes in {c.video: c.votes for c in reversed(alike)}.items():
                looks[video] += votes
            yield window

    with open_video(path) as query:
        copies = search.through(noting_looks(windows(query, model)))
        seconds = max(query.info.seconds, 1e-3)
    votes = {video: 5 * look + search.votes.get(video, 0) for video, look in looks.items()}
    scores = {video: 0.5 * total / (total + 30) for video, total in votes.items()}
    for video, found in copies.items():
        spans = [(c.placement.end - c.placement.start, c.placement.speed) for c in segments(found)]
        of_query = sum(length for length, _ in spans) / seconds
        of_reference = (
            sum(length * speed for length, speed in spans) / search.reel(video).info.seconds
        )
        scores[video] = 0.5 + 0.35 * of_query + 0.1 * min(1, of_reference) + 0.1 * scores[video]
    return most_alike(path, references, np.array([*scores]), np.round([*scores.values()], 6), top)
