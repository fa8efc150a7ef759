import itertools

import cv2
import numpy as np
import pytest

from reelmatch.demo import scene
from reelmatch.features.landmarks import Landmarks
from reelmatch.matching import geometry
from reelmatch.matching.align import best_runs, best_span
from reelmatch.matching.footage import footage_of
from reelmatch.matching.register import register
from reelmatch.records import WHOLE, Region


def tiny(seed, start, seconds, rate=5):
    grey = (cv2.cvtColor(p, cv2.COLOR_RGB2GRAY) for p in scene(seed, start, seconds, rate))
    return np.array([cv2.resize(p, (32, 18), interpolation=cv2.INTER_AREA) for p in grey])


@pytest.mark.parametrize("seed", range(10))
def test_best_span_agrees_with_trying_every_span(seed):
    rng = np.random.default_rng(seed)
    gains, bonuses = rng.normal(size=12), rng.random(13)
    spans = itertools.combinations(range(13), 2)
    best = max(spans, key=lambda s: gains[s[0] : s[1]].sum() + bonuses[s[0]] + bonuses[s[1]])
    assert best_span(gains, bonuses) == best


@pytest.mark.parametrize("speed", [0.5, 1, 2])
def test_the_run_has_the_copys_place_and_speed(speed):
    query = np.concatenate([tiny(2, 0, 2), tiny(1, 4, 5 * speed, 5 / speed), tiny(3, 0, 2)])
    [run] = best_runs(query, tiny(1, 0, 16), np.ones((17, 31), bool), np.ones(45, bool))
    assert (run.first, run.last) == pytest.approx((10, 34), abs=1)
    assert run.slope == pytest.approx(speed, rel=0.07)
    assert run.start == pytest.approx(20, abs=2)


@pytest.mark.parametrize("linear", [[[0.4, 0], [0, 0.4]], [[-1.3, 0], [0, 1.1]], [[0, -1], [1, 0]]])
def test_registration_finds_a_warp_among_four_times_as_many_chance_pairs(linear):
    rng, linear = np.random.default_rng(0), np.array(linear)
    codes = rng.integers(0, 2**64, (200, 2), np.uint64)
    places, frames = rng.random((200, 2)), rng.normal(0, 0.02, (200, 2, 2)) + 0.05 * np.eye(2)
    moved = places @ linear.T + [0.3, 0.1] + rng.normal(0, 0.002, (200, 2))
    moved[40:] = rng.random((160, 2))
    rest = np.zeros((200, 2, 2), np.uint8), np.zeros(200)
    reference = Landmarks(codes, rest[0], places, frames, rest[1])
    query = Landmarks(codes, rest[0], moved, linear @ frames, rest[1])

    [found] = register(query, reference, 1, 5)

    assert found.warp[:2] == pytest.approx(np.column_stack([linear, [0.3, 0.1]]), abs=0.015)


def test_a_warp_is_put_into_regions_and_words():
    inset = Region(0.5, 0.1, 0.9, 0.5)
    warp = geometry.between(WHOLE, inset, mirrored=True)
    assert geometry.shared_regions(warp) == (inset, WHOLE)
    assert geometry.shared_regions(np.linalg.inv(warp)) == (WHOLE, inset)
    assert geometry.mirror_and_turn(warp, 1.5, 1.5) == (True, pytest.approx(0))
    clockwise = np.array([[0, -1, 1], [1, 0, 0], [0, 0, 1]])
    assert geometry.mirror_and_turn(clockwise, 2, 0.5) == (False, pytest.approx(90))


def test_a_picture_that_stays_on_screen_is_repeated():
    footage = footage_of(np.array([0, 0.04, 1.04]), ["a", "b", "c"], 25, 0, 1.08, 1)
    assert footage.pictures == list("abbbbbc")
    assert footage.times == pytest.approx([0.02, 0.14, 0.34, 0.54, 0.74, 0.94, 1.06])
    assert footage.origins[1:6] == pytest.approx(0.54)
