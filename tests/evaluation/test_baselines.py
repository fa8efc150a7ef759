import numpy as np
import pytest

from reelmatch import ReelmatchError
from reelmatch.evaluation.baselines import correlations, named, shingle_histogram, whitened


def test_shingles_are_runs_of_three():
    first, second = (shingle_histogram(np.frombuffer(t, np.uint8)) for t in (b"ABCAB", b"ABCD"))
    assert [int(s).to_bytes(3) for s in first["shingles"]] == [b"ABC", b"BCA", b"CAB"]
    assert first["shares"] == pytest.approx([1 / 3] * 3)
    assert second["shares"].tolist() == [0.5, 0.5]
    assert shingle_histogram(np.uint8([7]))["shares"].tolist() == [1]


def test_conditional_entropy_passes_over_constant_and_repeated_comparisons():
    independent = np.random.default_rng(0).random((2000, 8)) < 0.5
    samples = np.hstack([np.zeros((2000, 4), bool), *[independent] * 4])
    chosen = named("b-ce").fit(samples, None)["comparisons"]
    assert chosen.min() >= 4
    assert sorted((chosen - 4) % 8) == list(range(8))


def test_canonical_correlation_of_the_worked_example():
    x, y, z = (whitened(np.c_[v], 1, 0) for v in ([1, 2, 3, 4], [1, 3, 2, 4], [8, 6, 4, 2]))
    assert correlations(x, np.array([y, z])) == pytest.approx([0.8, 1])


def test_an_unknown_baseline_is_refused():
    with pytest.raises(ReelmatchError, match="b-ce, b-cca"):
        named("b-lbp")
