from dataclasses import astuple

import cv2
import numpy as np
import pytest
from skimage import data

from reelmatch.features.views import content_box, cut_out, inset_boxes, is_blank, overlap
from reelmatch.records import WHOLE, Region


def pan(photo, width=224, height=128):
    """Twenty pictures from a camera that drifts over a photograph."""
    photo = cv2.resize(photo, (width + 40, height + 20), interpolation=cv2.INTER_AREA)
    return np.array([photo[i : i + height, 2 * i : 2 * i + width] for i in range(20)])


@pytest.mark.parametrize("size", [(27, 48), (64, 64), (144, 256)])
@pytest.mark.parametrize(("level", "noise"), [(0, 0), (16, 3), (16, 12), (235, 0)])
def test_flat_and_noisy_pictures_are_blank(size, level, noise):
    assert is_blank(
        np.random.default_rng(0).normal(level, noise, size).clip(0, 255).astype(np.uint8)
    )


def test_dark_footage_and_titles_are_not_blank():
    assert not is_blank(data.camera() // 25)
    title = cv2.putText(np.zeros((128, 224), np.uint8), "The End", (70, 70), 0, 0.6, [255])
    assert not is_blank(title)


@pytest.mark.parametrize("colour", [0, 16, 255])
@pytest.mark.parametrize("bars", [((20, 20), (0, 0)), ((0, 0), (150, 150)), ((9, 30), (12, 0))])
def test_borders_are_removed(colour, bars):
    (top, _), (left, _) = bars
    framed = np.pad(pan(data.coins()), ((0, 0), *bars), constant_values=colour)
    height, width = framed.shape[1:]
    expected = left / width, top / height, (left + 224) / width, (top + 128) / height
    assert astuple(content_box(framed)) == pytest.approx(expected, abs=0.01)


def test_plain_footage_has_no_border_and_no_inset():
    pictures = pan(data.camera())  # with a flat sky
    assert content_box(pictures) == WHOLE
    assert inset_boxes(pictures) == []


@pytest.mark.parametrize("shape", [(0, 64, 64), (1, 64, 64), (3, 8, 224)])
def test_blank_and_tiny_stacks_are_left_whole(shape):
    pictures = np.zeros(shape, np.uint8)
    assert (content_box(pictures), inset_boxes(pictures)) == (WHOLE, [])


@pytest.mark.parametrize(("left", "top"), [(12, 8), (130, 70), (0, 0)])
def test_an_inset_is_found(left, top):
    pictures = pan(data.camera())
    pictures[:, top : top + 50, left : left + 80] = pan(data.coins(), 80, 50)
    box = Region(left / 224, top / 128, (left + 80) / 224, (top + 50) / 128)
    assert overlap(inset_boxes(pictures)[0], box) > 0.95


def test_both_panes_are_found():
    pictures = np.concatenate([pan(data.camera(), 112), pan(data.coins(), 112)], axis=2)
    assert set(inset_boxes(pictures)[:2]) == {Region(right=0.5), Region(left=0.5)}


def test_a_sharp_picture_on_blurred_fill_is_found():
    pictures = np.array([cv2.GaussianBlur(p, (0, 0), 8) for p in pan(data.coins())])
    pictures[:, :, 76:148] = pan(data.coins(), 72)
    assert overlap(inset_boxes(pictures)[0], Region(76 / 224, 0, 148 / 224, 1)) > 0.95


def test_cut_out_takes_the_region_at_the_size_asked():
    picture = np.kron(np.uint8([[1, 2], [3, 4]]), np.ones((40, 60), np.uint8))
    assert np.array_equal(cut_out(picture, Region(0.5, 0, 1, 0.5), (16, 8)), np.full((8, 16), 2))
    assert cut_out(picture, Region(1, 1, 1, 1), (2, 2)).tolist() == [[4, 4], [4, 4]]
