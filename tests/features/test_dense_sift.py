import cv2
import numpy as np
import pytest
from skimage import data

from reelmatch.features.dense_sift import dense_sift, grid

PICTURE = cv2.resize(data.camera(), (128, 100), interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize("cell", [4, 6, 8])
def test_descriptors_agree_with_opencv_on_the_same_grid(cell):
    points = [cv2.KeyPoint(x, y, cell / 1.5, 0) for x, y in grid(PICTURE.shape, cell) * 1.0]
    _, theirs = cv2.SIFT.create(sigma=cell * 1.6 / 6).compute(PICTURE, points)
    ours = dense_sift(PICTURE, cell, 0)
    cosines = np.sum(ours * theirs, axis=1) / np.linalg.norm(theirs, axis=1)
    assert np.linalg.norm(ours, axis=1) == pytest.approx(1, abs=1e-5)
    assert np.median(cosines) > 0.99
    assert cosines.mean() > 0.98


def test_brightness_and_contrast_do_not_matter():
    dim = PICTURE // 2
    assert dense_sift(dim * 2 + 1, 4, 0) == pytest.approx(dense_sift(dim, 4, 0), abs=2e-3)


def test_flat_areas_and_tiny_pictures_give_no_descriptors():
    half = PICTURE.copy()
    half[:, :64] = 16
    x = grid(half.shape, 4)[:, 0]
    assert np.sum(x >= 64) < len(dense_sift(half, 4, 0.25)) <= np.sum(x >= 64 - 12)
    assert dense_sift(np.full((64, 64), 16, np.uint8), 4, 0.25).shape == (0, 128)
    assert dense_sift(PICTURE[:9, :9], 4, 0).shape == (0, 128)
