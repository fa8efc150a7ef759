import numpy as np
import pytest

from reelmatch import activity
from reelmatch.matching import hamming


def codes(rng, count, words):
    return rng.integers(0, 2**64, (count, words), np.uint64)


def slow_distances(a, b):
    return np.bitwise_count(a[:, None] ^ b[None]).sum(axis=2)


@pytest.mark.parametrize("words", [1, 2, 3, 8, 16])
@pytest.mark.parametrize("count", [0, 1, 255, 256, 700])
def test_the_scan_agrees_with_counting_bits(words, count):
    rng = np.random.default_rng(count + words)
    a, b = codes(rng, 9, words), codes(rng, count, words)
    assert np.array_equal(hamming.scan(a, hamming.to_blocks(b), len(b)), slow_distances(a, b))


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("words", [2, 8])
def test_nearest_agrees_with_a_stable_sort(monkeypatch, threads, words):
    monkeypatch.setattr(activity.supervisor, "threads", threads)
    monkeypatch.setattr(hamming, "_PAIRS_PER_THREAD", 100)
    rng = np.random.default_rng(words)
    a, b = codes(rng, 20, words), codes(rng, 1500, words)
    a[0] = 0  # like the padding, which must never be found
    found, rows = hamming.nearest(a, hamming.to_blocks(b), len(b), 5)
    every = slow_distances(a, b)
    assert np.array_equal(rows, np.argsort(every, axis=1, kind="stable")[:, :5])
    assert np.array_equal(found, np.sort(every, axis=1)[:, :5])


def test_nearest_marks_places_with_nothing_in_the_radius():
    stored = np.array([[0b1], [0b111], [2**64 - 1]], np.uint64)
    found, rows = hamming.nearest(np.zeros((1, 1), np.uint64), hamming.to_blocks(stored), 3, 3, 3)
    assert found.tolist() == [[1, 3, 4]]
    assert rows[0, :2].tolist() == [0, 1]
