import weakref
from itertools import pairwise

import cv2
import numpy as np
import pytest

from reelmatch.features.rash import rash
from reelmatch.features.shots import Keyframe, split, still


def pan(seed, steps):
    """Pictures of random blobs, each `steps` pixels on from the one before."""
    noise = np.random.default_rng(seed).integers(0, 256, (6, 60), np.uint8)
    strip = cv2.resize(noise, (1200, 64), interpolation=cv2.INTER_CUBIC)
    return [
        cv2.getRectSubPix(strip, (64, 64), (32 + x % 1100, 31.5)) for x in np.cumsum(steps) * 1.0
    ]


def stills(pictures, intra=()):
    return (still(Keyframe(n / 25, n, n in intra), p) for n, p in enumerate(pictures))


def starts(pictures):
    return [shot.first.frame for shot in split(stills(pictures))]


def keyframes(shot):
    return [frame.place.frame for frame in shot.stable]


def test_rash_is_the_deviation_along_each_line():
    picture = pan(0, [0])[0]
    y, x = np.mgrid[:64, :64] - 31.5
    lines = (abs(x * np.cos(t) + y * np.sin(t)) < 0.50001 for t in np.radians(range(180)))
    expected = [picture[line & (np.hypot(x, y) <= 32)].std() for line in lines]
    assert rash(picture) == pytest.approx(expected, rel=0.01)


def test_cuts_are_found_between_short_and_long_shots():
    lengths = [1, 40, 6, 30, 8, 25]
    pictures = [p for seed, length in enumerate(lengths) for p in pan(seed, [1] * length)]
    found = list(split(stills(pictures)))
    assert [shot.last.frame - shot.first.frame + 1 for shot in found] == lengths
    assert all(s.first.frame <= k <= s.last.frame for s in found for k in keyframes(s))


def test_motion_flashes_and_repeated_frames_are_not_cuts():
    flashed = pan(0, [1] * 50)
    flashed[25] = np.full((64, 64), 255, np.uint8)
    assert starts(flashed) == [0]
    assert starts(pan(0, [8] * 50)) == [0]
    assert starts(pan(0, [12, 0, 0, 0, 0] * 20)) == [0]


def test_keyframes_are_those_of_a_plain_greedy_choice():
    pictures = pan(1, np.random.default_rng(0).uniform(0.9, 1.1, 900))
    digests = np.array([rash(picture) for picture in pictures])

    def instability(n):
        near = np.linalg.norm(digests[max(0, n - 5) : n + 6] - digests[n], axis=1)
        return near.sum() / (len(near) - 1) / np.linalg.norm(digests[n])

    expected = []
    for n in sorted(range(900), key=instability):
        if all(abs(n - other) >= 20 for other in expected):
            expected.append(n)
    (shot,) = split(stills(pictures))
    assert keyframes(shot) == sorted(expected[:10])


@pytest.mark.parametrize(("intra", "expected"), [((), 9), ((14,), 14), ((15,), 9), ((5, 11), 11)])
def test_a_keyframe_moves_to_an_i_frame_within_five(intra, expected):
    (shot,) = split(stills(pan(0, [1] * 5 + [0] * 10 + [1] * 4), intra))
    assert keyframes(shot) == [expected]


def test_moves_keep_the_spacing_and_stay_in_the_shot():
    pictures = pan(0, [0] * 100) + pan(1, [0] * 3)
    long, *_ = found = list(split(stills(pictures, intra={4, 18, 43, 100})))
    assert len(found) == 2
    assert max(keyframes(long)) < 100
    assert min(b - a for a, b in pairwise(keyframes(long))) >= 20


def test_a_blank_shot_has_no_keyframes():
    found = split(stills([np.zeros((64, 64), np.uint8)] * 30 + pan(0, [1] * 10)))
    assert [len(shot.stable) for shot in found] == [0, 1]


@pytest.mark.parametrize("length", [1, 2, 3, 50, 511, 4001])
def test_a_long_shot_is_not_held_yet_its_middle_is_known(length):
    held, most = weakref.WeakSet(), 0

    def watched():
        nonlocal most
        for frame in stills(pan(0, [0.25] * length)):
            held.add(frame)
            most = max(most, len(held))
            yield frame

    (shot,) = split(watched())
    assert abs(shot.middle.place.frame - length // 2) <= (length > 512) * length / 500
    assert most < 800
