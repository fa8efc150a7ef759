"""Turning scores into the list that a `Ranker` returns."""

from pathlib import Path

import numpy as np

from reelmatch.arrays import Array
from reelmatch.methods.interface import References
from reelmatch.records import Likeness


def most_alike(
    path: Path, references: References, videos: Array, scores: Array, top: int
) -> list[Likeness]:
    """The `top` numbered videos by falling score. Of equals, the first added comes first."""
    paths = references.videos
    order = np.lexsort((videos, -scores))[:top]
    return [Likeness(str(path), paths[int(videos[i])], float(scores[i])) for i in order]
