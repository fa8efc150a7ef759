import numpy as np
import pytest

from reelmatch.matching.inverted import LookUp, invert


def filed(codes, words, chapters):
    order, lists = invert(words)
    keyframes = order.astype(np.uint32)  # one for each entry
    return lists | {"codes": codes[order], "keyframes": keyframes, "key_chapters": chapters}


@pytest.mark.parametrize("most", [1, 6, 100])
def test_a_list_gives_the_nearest_entry_of_its_nearest_chapters(most):
    rng = np.random.default_rng(most)
    codes = np.bitwise_and.reduce(rng.integers(0, 2**64, (3, 940, 2), np.uint64))
    queries, codes, words = codes[:40], codes[40:], rng.choice([0, 0, 0, 0, 2, 5], 900)
    chapters, asked = np.sort(rng.integers(0, 30, 900)), rng.integers(0, 7, (40, 1))
    lists = filed(codes, words, chapters)
    rows, entries, distances = LookUp(queries, asked, 24, most, 999, range(3, 6)).hits(lists)
    assert len(rows) >= 10
    for row, query in enumerate(queries):
        bits, nearest = np.bitwise_count(codes ^ query).sum(axis=1), {}
        for i in np.flatnonzero((words == asked[row]) & (bits <= 24) & (chapters // 3 != 1)):
            nearest[chapters[i]] = min(bits[i], nearest.get(chapters[i], 128))
        found = lists["keyframes"][entries[rows == row]]
        assert distances[rows == row].tolist() == sorted(nearest.values())[:most]
        assert distances[rows == row].tolist() == [nearest[c] for c in chapters[found]]
        assert len({*chapters[found]}) == len(found)
        assert bits[found].tolist() == distances[rows == row].tolist()


def test_no_chapter_always_loses_a_tie():
    same = np.zeros((500, 2), np.uint64)
    lists = filed(same[:50], np.zeros(50, int), np.arange(50) * 4096)
    _, entries, _ = LookUp(same, np.zeros((500, 1), int), 28, 6, 24).hits(lists)
    assert np.bincount(entries, minlength=50).min() > 30  # 60 on average


def test_the_hits_kept_do_not_depend_on_how_lists_are_shared_out():
    rng = np.random.default_rng(0)
    codes = np.bitwise_and.reduce(rng.integers(0, 2**64, (3, 9, 200, 2), np.uint64))
    segments = [filed(part, rng.integers(0, 4, 200), np.arange(200)) for part in codes[1:]]
    terms = codes[0], np.tile([1, 3], (200, 1)), 28, 6, 10
    together, outcomes, offered = LookUp(*terms), [], []
    for found in map(together.hits, segments), (LookUp(*terms).hits(s) for s in segments):
        hits = np.hstack([np.vstack([*h, np.full(len(h[0]), i)]) for i, h in enumerate(found)])
        outcomes.append(hits[:, together.kept(hits[0], hits[2])].tolist())
        offered.append(hits.shape[1])
    assert outcomes[0] == outcomes[1] and np.median(np.bincount(outcomes[0][0])) >= 10
    assert offered[0] < offered[1] / 1.5
