import numpy as np
import pytest

from reelmatch.matching.hamming import to_blocks
from reelmatch.matching.keyframe_pairs import keyframe_distances, keyframes


def on_a_line(*places):
    """Codes whose distances are the differences between these numbers."""
    return np.array([[2**place - 1] for place in places], np.uint64)


def one_video(query, ref):
    return keyframe_distances(query, to_blocks(ref), np.array([len(ref)]), 50, 3, 256)[0]


def by_masking(query, ref, pairs):
    matrix = np.bitwise_count(query[:, None] ^ ref).sum(axis=2)
    cells, total = [(int(d), i, j) for (i, j), d in np.ndenumerate(matrix)], 0
    for _ in range(pairs):
        distance, row, column = min(cells, default=(256, 0, 0))
        cells = [(d, i, j) for d, i, j in cells if (i - row) * (j - column) > 0]
        total += distance
    return total / pairs


def test_keyframes_are_the_ends_of_the_segments_between_the_largest_jumps():
    codes = on_a_line(0, 1, 2, 20, 21, 25, 26, 50, 51, 52)
    assert keyframes(codes, 3).tolist() == [0, 2, 3, 6, 7, 9]
    assert keyframes(codes, 1).tolist() == [0, 9]


@pytest.mark.parametrize("frames", [0, 1, 4])
def test_a_short_video_is_all_keyframes(frames):
    assert keyframes(on_a_line(*range(5))[:frames], 25).tolist() == list(range(frames))


def test_pairs_keep_their_order():
    # 30 pairs with 30 first. That forbids 10 with 11, so 10 takes 14, and 50 takes 55.
    assert one_video(on_a_line(10, 30, 50), on_a_line(14, 30, 11, 55)) == (0 + 4 + 5) / 3


def test_a_pair_with_no_room_is_charged():
    assert one_video(on_a_line(10, 30), on_a_line(31, 12)) == (1 + 256 + 256) / 3


@pytest.mark.parametrize(("rows", "slots", "pairs"), [(10, 50, 3), (3, 7, 4), (1, 2, 1)])
def test_agrees_with_masking_the_matrix(rows, slots, pairs):
    rng = np.random.default_rng(rows)
    query, refs = (rng.integers(0, 2**64, (*n, 8), np.uint64) for n in [(rows,), (300, slots)])
    counts = rng.integers(0, slots + 1, 300)
    found = keyframe_distances(query, to_blocks(refs.reshape(-1, 8)), counts, slots, pairs, 256)
    expected = [by_masking(query, ref[:n], pairs) for ref, n in zip(refs, counts, strict=True)]
    assert found.tolist() == expected
