from itertools import pairwise, product

import numpy as np
import pytest

from reelmatch.matching import ranking
from reelmatch.matching.ranking import DISTANCE_WEIGHT, JUMP, NEXT, SKIP, STAY, compare, votes


def best_path(distances):
    """Equations 5 and 6, by trying every path."""
    steps, states = distances.shape
    penalties = {0: STAY, 1: NEXT, 2: SKIP}
    return max(
        -DISTANCE_WEIGHT * distances[range(steps), path].sum()
        - sum(penalties.get(b - a, JUMP) for a, b in pairwise(path))
        for path in product(range(states), repeat=steps)
    )


@pytest.mark.parametrize("seed", range(5))
def test_both_rankings_match_their_equations(seed, monkeypatch):
    monkeypatch.setattr(ranking, "_PAIRS_PER_STEP", 10)
    random = np.random.default_rng(seed)
    query, codes = (random.integers(0, 2**64, (n, 3), np.uint64) for n in (4, 14))
    spans = np.array([[0, 1], [1, 6], [8, 11], [11, 14]])
    table = np.linspace(0, 2, 193, dtype=np.float32)
    distances = table[np.bitwise_count(query[:, None] ^ codes).sum(axis=2)]
    videos = [distances[:, start:stop] for start, stop in spans]
    farthest = np.hstack(videos).max(axis=1)
    found = compare(query, codes, spans, table)
    assert votes(found.nearest, found.farthest) == pytest.approx(
        [np.sum(farthest - video.min(axis=1)) for video in videos], abs=1e-5
    )
    assert found.likelihood == pytest.approx([best_path(video) for video in videos])


def test_only_the_hmm_prefers_the_same_order():
    query = np.random.default_rng(0).integers(0, 2**64, (4, 3), np.uint64)
    codes, table = np.vstack([query, query[::-1]]), np.linspace(0, 2, 193, dtype=np.float32)
    found = compare(query, codes, np.array([[0, 4], [4, 8]]), table)
    assert found.nearest.tolist() == [0, 0]
    assert found.likelihood.tolist() == [0, -3 * JUMP]
