"""Edits whose geometry changes over time, on footage whose camera moves too."""

from dataclasses import astuple

import cv2
import numpy as np
import pytest
from footage import clip, real_clip

from reelmatch.demo import scene
from reelmatch.methods.auto import Auto
from reelmatch.methods.interface import InMemory
from reelmatch.video.decode import open_video
from reelmatch.video.write import write_video

AUTO = Auto()
BACKDROP = next(scene(50, 0, 1))

# At each second: (turn in degrees, scale, shift across, shift down).
PATHS = {
    "zoom": lambda t: (0, 1 + t / 10, 0, 0),
    "sliding crop": lambda t: (0, 1.4, 18 * t - 54, 0),
    "swaying crop": lambda t: (0, 1.4, 50 * np.sin(t), 20 * np.cos(0.7 * t)),
    "shake": lambda t: (3 * np.sin(5 * t), 1.2, 8 * np.sin(4 * t + 1), 5 * np.sin(6 * t)),
    "bouncing inset": lambda t: (0, 0.55, 40 * abs(t - 3) - 60, 8 * t - 24),
    "turning inset": lambda t: (8 * t, 0.55, 0, 0),
}


def edited(pictures, path):
    for number, picture in enumerate(pictures):
        turn, scale, *shift = path(number / 25)
        matrix = cv2.getRotationMatrix2D((160, 90), turn, scale)
        matrix[:, 2] += shift
        soft = cv2.GaussianBlur(picture, (3, 3), 0)
        yield cv2.warpAffine(soft, matrix, (320, 180), BACKDROP.copy(), 1, cv2.BORDER_TRANSPARENT)


def shelf(path):
    return InMemory(AUTO, [str(path)], [AUTO.fingerprint(path)])


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    return shelf(clip(tmp_path_factory.mktemp("film") / "film.mp4", 1, seconds=14))


@pytest.mark.parametrize("name", PATHS)
def test_the_copy_is_followed(film, tmp_path, name):
    write_video(tmp_path / "q.mp4", edited(scene(1, 3, 6), PATHS[name]))
    [match] = AUTO.find(tmp_path / "q.mp4", film, None)
    assert astuple(match)[2:6] == pytest.approx([0, 6, 3, 9], abs=0.3)


@pytest.mark.parametrize("name", PATHS)
def test_another_moment_is_not(film, tmp_path, name):
    write_video(tmp_path / "q.mp4", edited(scene(1, 30, 6), PATHS[name]))
    assert AUTO.find(tmp_path / "q.mp4", film, None) == []


def test_a_still_of_the_scene_is_not_steered_into_a_copy(tmp_path):
    still = next(scene(1, 0, 1))
    write_video(tmp_path / "film.mp4", edited([still] * 150, PATHS["shake"]))
    write_video(tmp_path / "q.mp4", edited([still] * 150, lambda _: (0, 1.6, 0, 0)))
    assert AUTO.find(tmp_path / "q.mp4", shelf(tmp_path / "film.mp4"), None) == []


def test_a_moving_inset_of_real_footage(tmp_path):
    with open_video(source := real_clip("bigbuckbunny")) as video:
        pictures = [frame.rgb((320, 180)) for frame in video.frames()]
    write_video(tmp_path / "q.mp4", edited(pictures, lambda t: (0, 0.4, 25 * t - 80, -30)))
    [match] = AUTO.find(tmp_path / "q.mp4", shelf(source), None)
    assert astuple(match)[2:6] == pytest.approx([0, 5.28, 0, 5.28], abs=0.3)


def test_a_gentle_wobble_is_not_held_against_a_copy(tmp_path):
    with open_video(source := real_clip("bigbuckbunny")) as video:
        pictures = [frame.rgb((320, 180)) for frame in video.frames() if frame.time < 4.2]
    wobbling = edited(pictures, lambda t: (0, 0.8, 2.5 * np.sin(2 * t), 1.6 * np.sin(1.4 * t + 1)))
    write_video(tmp_path / "q.mp4", wobbling)
    [match] = AUTO.find(tmp_path / "q.mp4", shelf(source), None)
    assert match.score > 0.75
