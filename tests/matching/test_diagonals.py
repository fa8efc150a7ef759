import numpy as np
import pytest

from reelmatch.matching.diagonals import Diagonal, best_diagonal, distance_strips


def search(matrix, threshold=170, min_length=0, strips=1):
    matrix = np.asarray(matrix, np.uint16)
    usable = (np.ones(side, bool) for side in matrix.shape)
    return best_diagonal(np.array_split(matrix, strips), *usable, threshold, min_length)


def literal(matrix, threshold, min_length):
    """The paper's listing, counted from 1, with the text's length. Gives every kept segment."""
    q, r = matrix.shape
    qf, ql, rf, rl, m = ([start] * (q + r) for start in (q + 1, 0, r + 1, 0, 0))
    for i in range(1, q + 1):
        for j in range(1, r + 1):
            if matrix[i - 1, j - 1] < threshold:
                k = i - j + r
                if qf[k] > i and rf[k] > j:
                    qf[k], rf[k] = i, j
                if ql[k] < i and rl[k] < j:
                    ql[k], rl[k] = i, j
                m[k] += 1
    lengths = {k: ql[k] - qf[k] + 1 for k in range(1, q + r) if ql[k] - qf[k] >= min_length}
    return [Diagonal(m[k] / n + n / q, qf[k] - 1, rf[k] - 1, n, m[k]) for k, n in lengths.items()]


def figure_3():
    matrix = np.full((10, 20), 250)
    for i, j in (2, 7), (4, 9), (6, 11):
        matrix[i - 1, j - 1] = 169
    return matrix


def test_the_papers_example():
    assert search(figure_3()) == Diagonal(pytest.approx(3 / 5 + 5 / 10), 1, 6, length=5, matched=3)


def test_both_thresholds_are_strict():
    assert search(figure_3(), threshold=169) is None
    assert search(figure_3(), min_length=4) is not None
    assert search(figure_3(), min_length=5) is None


@pytest.mark.parametrize("seed", range(40))
def test_agrees_with_the_literal_algorithm(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.integers(0, 512, rng.integers(1, 70, 2))
    threshold, min_length = int(rng.integers(1, 300)), int(rng.integers(0, 16))
    found = search(matrix, threshold, min_length, strips=int(rng.integers(1, 5)))
    segments = literal(matrix, threshold, min_length)
    top = max((segment.score for segment in segments), default=None)
    assert found in ([segment for segment in segments if segment.score == top] or [None])


def test_the_closest_frames_win_a_tie():
    matrix = np.full((5, 30), 60)
    matrix[range(5), range(12, 17)] = 20
    assert search(matrix) == Diagonal(2, 0, 12, 5, 5)


def test_unusable_frames_match_nothing():
    strips = [np.zeros((6, 6), np.uint16)]
    found = best_diagonal(strips, np.arange(6) < 4, np.arange(6) >= 2, 170, 0)
    assert found == Diagonal(1 + 4 / 6, 0, 2, 4, 4)


def test_strips_make_up_the_whole_matrix():
    codes = np.random.default_rng(0).integers(0, 2**64, (1500, 8), np.uint64)
    strips = list(distance_strips(codes, codes[::-1]))
    assert len(strips) > 1
    expected = np.bitwise_count(codes[::100, None] ^ codes[::-1]).sum(axis=2)
    assert np.array_equal(np.vstack(strips)[::100], expected)
