import numpy as np
import pytest

from reelmatch import ReelmatchError
from reelmatch.features.colour import hsv_histogram
from reelmatch.features.spectral import fit_spectral_hash, spectral_hash


def test_hsv_histogram_of_bright_red_beside_dark_green():
    histogram = hsv_histogram(np.uint8([[[255, 0, 0], [0, 100, 0]]]))
    expected = np.zeros(160)
    expected[[0, 21, 64 + 63, 128 + 31, 128 + 12]] = [1, 1, 2, 1, 1]
    assert histogram == pytest.approx(expected / 6)


def test_spectral_hash_by_hand():
    # Ranges of 4 and 1.5 give the modes (1, 1), (1, 2) and (2, 1).
    corners = np.array([[0, 0], [4, 0], [0, 1.5], [4, 1.5]])
    model = fit_spectral_hash(corners, 3)
    assert np.abs(model["waves"]) == pytest.approx(
        np.pi * np.array([[1 / 4, 2 / 4, 0], [0, 0, 1 / 1.5]])
    )
    # An axis may point either way, so compare the point's bits, 110, with the origin's, 111.
    point, origin = spectral_hash(np.array([[0.5, 1], [0, 0]]), model)[:, 0]
    assert point ^ origin == 0b100


def test_spectral_hash_gives_more_bits_than_dimensions_and_keeps_neighbours():
    features = np.random.default_rng(0).normal(size=(50, 320))
    model = fit_spectral_hash(features, 512)
    codes, nudged = spectral_hash(features, model), spectral_hash(features * 1.01, model)
    assert codes.shape == (50, 8)
    nearest = np.bitwise_count(codes[:, None] ^ nudged).sum(axis=2).argmin(axis=1)
    assert nearest.tolist() == list(range(50))


def test_spectral_hash_refuses_identical_features():
    with pytest.raises(ReelmatchError, match="two different"):
        fit_spectral_hash(np.ones((5, 8)), 4)
