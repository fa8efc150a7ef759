import math

import cv2
import numpy as np
import pytest
from plain_gist import plain_gist
from skimage import data

from reelmatch.features.codes import (
    BGIST,
    BPHOG,
    CODE_SIDE,
    frame_codes,
    frame_codes_both_ways,
    projections,
)
from reelmatch.features.gist import gabor_gain, gist
from reelmatch.features.phog import orientation_bins, phog
from reelmatch.features.projection import draw_pairs, project


@pytest.fixture(scope="module")
def pictures():
    photos = [data.camera(), data.coins(), data.moon(), data.page(), data.text(), data.brick()]
    size = CODE_SIDE, CODE_SIDE
    return np.array([cv2.resize(photo, size, interpolation=cv2.INTER_AREA) for photo in photos])


def bits_apart(a, b):
    return np.bitwise_count(a ^ b).sum(axis=-1)


def test_projection_is_the_sign_of_a_sparse_matrix_product():
    rng = np.random.default_rng(0)
    features, pairs = rng.random((5, 48)), draw_pairs(rng, 2, 24, 40)
    matrix = np.eye(48)[pairs[:, 0]] - np.eye(48)[pairs[:, 1]]
    bits = np.unpackbits(project(features, pairs).view(np.uint8), axis=1, bitorder="little")
    assert np.array_equal(bits[:, :80], features @ matrix.T > 0)
    assert not bits[:, 80:].any()


@pytest.mark.parametrize(
    ("name", "blocks", "size", "bits"), [("gist", 16, 20, 32), ("phog", 21, 24, 24)]
)
def test_pairs_are_distinct_and_stay_in_their_block(name, blocks, size, bits):
    pairs = projections()[f"{name}_pairs"]
    assert len({frozenset(pair) for pair in pairs.tolist() if pair[0] != pair[1]}) == blocks * bits
    assert (pairs // size == np.repeat(np.arange(blocks), bits)[:, None]).all()


def test_orientation_bins_by_hand():
    gx, gy = np.float32([[1, 1], [-1, -1], [1, 0], [-1, 0], [0, 1], [0, -1], [1, -1], [2, 1]]).T
    assert orientation_bins(gx, gy).tolist() == [18, 18, 12, 12, 0, 0, 6, 15]


def test_phog_agrees_with_a_loop_over_pixels(pictures):
    padded = np.pad(pictures[0].astype(float), 1, "reflect")
    sobel = np.outer([1, 2, 1], [-1, 0, 1])
    expected = np.zeros((21, 24))
    for y, x in np.ndindex(64, 64):
        gx, gy = ((padded[y : y + 3, x : x + 3] * kernel).sum() for kernel in (sobel, sobel.T))
        slot = math.floor(24 * math.atan(gy / gx) / math.pi + 12 + 1e-4) % 24 if gx else 0
        for region in (0, 1 + y // 32 * 2 + x // 32, 5 + y // 16 * 4 + x // 16):
            expected[region, slot] += math.hypot(gx, gy)
    assert phog(pictures[:1])[0] == pytest.approx(expected.ravel() / expected.sum(), abs=1e-6)


def test_gabor_gain_by_hand():
    turns = np.array([0, np.pi / 8])
    gains = gabor_gain(0.3 * np.cos(turns), 0.3 * np.sin(turns), 0, 0)
    assert gains == pytest.approx([1, 0.379], abs=1e-3)


def test_gist_agrees_with_the_fft_version(pictures):
    for fast, picture in zip(gist(pictures), pictures, strict=True):
        slow = plain_gist(picture)
        assert np.linalg.norm(fast - slow) < 0.03 * np.linalg.norm(slow)


def test_mirrored_codes_are_those_of_the_mirrored_pictures(pictures):
    model = projections()
    plain, mirrored = frame_codes_both_ways(pictures, model)
    assert np.array_equal(plain, frame_codes(pictures, model))
    assert bits_apart(mirrored, frame_codes(pictures[:, :, ::-1], model)).max() <= 2


def test_raw_codes_are_the_projected_features(pictures):
    model = projections(balanced=False)
    codes = frame_codes(pictures, model)
    assert np.array_equal(codes[:, BGIST], project(gist(pictures), model["gist_pairs"]))
    assert np.array_equal(codes[:, BPHOG], project(phog(pictures), model["phog_pairs"]))


@pytest.mark.parametrize("words", [BGIST, BPHOG])
def test_edited_pictures_stay_near_and_others_are_far(pictures, words):
    edited = (255 * (pictures / 255) ** 0.6).astype(np.uint8)
    codes, copies = (frame_codes(p, projections())[:, words] for p in (pictures, edited))
    distances = bits_apart(codes[:, None], copies)
    assert distances.diagonal().max() < 90
    assert distances[~np.eye(len(codes), dtype=bool)].min() > 170


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count", [0, 2])
def test_flat_pictures_give_zero_codes(count):
    codes = frame_codes(np.full((count, CODE_SIDE, CODE_SIDE), 16, np.uint8), projections())
    assert (codes.shape, codes.dtype) == ((count, 16), np.uint64)
    assert not codes.any()
