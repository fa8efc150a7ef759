import numpy as np
import pytest
from skimage import data
from skimage.feature import fisher_vector
from sklearn.mixture import GaussianMixture

from reelmatch.arrays import shipped_model
from reelmatch.features.dense_sift import dense_sift
from reelmatch.features.fisher import Mixture, code_distances, improved, to_code, unit

MODEL = shipped_model("mixture")


@pytest.mark.parametrize("widening", [1, 5])  # wide components share each descriptor
def test_encoding_agrees_with_scikit_image(widening):
    mixture = Mixture(MODEL["weights"], MODEL["means"], MODEL["deviations"] * widening)
    descriptors = dense_sift(data.camera()[::4, ::4], 4, 0)
    gmm = GaussianMixture(128, covariance_type="diag")
    gmm.weights_, gmm.means_ = mixture.weights.astype(float), mixture.means.astype(float)
    gmm.covariances_ = mixture.deviations.astype(float) ** 2
    gmm.precisions_cholesky_ = gmm.covariances_**-0.5
    theirs = fisher_vector(descriptors.astype(float), gmm)[128 : 128 + 128 * 128]
    ours = mixture.gradient(descriptors) / len(descriptors)
    assert ours == pytest.approx(theirs, abs=1e-4)
    assert improved(ours) @ improved(theirs) > 0.99999


def test_worked_example():
    mixture = Mixture(np.float32([1]), np.float32([[0, 0]]), np.float32([[1, 2]]))
    gradient = mixture.gradient(np.float32([[1, 2], [7, 2]]))
    assert gradient / 2 == pytest.approx([4, 1])
    assert improved(gradient) == pytest.approx([0.894, 0.447], abs=1e-3)
    assert not improved(np.zeros(4)).any()


@pytest.mark.parametrize("noise", [0, 0.1, 1, 10])
def test_codes_keep_distances_even_between_sparse_vectors(noise):
    random, size = np.random.default_rng(0), len(MODEL["flips"])
    a, change = np.pad(random.normal(size=(2, 512)), ((0, 0), (0, size - 512))).astype(np.float32)
    a, b = unit(a), unit(a + noise * change)
    differing = np.bitwise_count(to_code(a, MODEL["flips"]) ^ to_code(b, MODEL["flips"])).sum()
    assert code_distances(size)[differing] == pytest.approx(np.linalg.norm(a - b), abs=0.03)
