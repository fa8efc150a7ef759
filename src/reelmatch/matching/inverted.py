"""Inverted lists of 128-bit codes: only codes filed under the same word are compared."""

import numpy as np
from numba import njit

from reelmatch.arrays import Array, Arrays
from reelmatch.matching.hamming import popcount, read_only


def invert(words: Array) -> tuple[Array, dict[str, Array]]:
    """The order in which to store the entries, and the directory of their lists."""
    order = np.argsort(words, kind="stable")
    counts = np.bincount(words)
    present = np.flatnonzero(counts)
    starts = np.concatenate([[0], np.cumsum(counts[present])])
    return order, {"list_words": present.astype(np.uint16), "list_starts": starts.astype(np.uint32)}


def look_up(
    lists: Arrays, codes: Array, words: Array, radius: int, most: int, ignored: range = range(0)
) -> tuple[Array, Array, Array]:
    """Entries within `radius` bits of each code, under its words: (code row, entry, distance).

    `lists` holds the directory, and for each entry its "codes" and its row in "keyframes", which
    belongs to one of the "key_chapters". One list gives a code only the nearest entry of each
    chapter that is not `ignored`, and only the `most` nearest of those, so a crowded list cannot
    flood the result. Ties fall differently for each code, so that no chapter is always left out.
    """
    present, starts = lists["list_words"], lists["list_starts"]
    probes = np.argsort(words, axis=None, kind="stable")  # so that each list is read once
    wanted = words.ravel()[probes]
    slots = np.searchsorted(present, wanted)
    known = slots < len(present)
    known[known] = present[slots[known]] == wanted[known]
    rows, slots = probes[known] // words.shape[1], slots[known]
    tasks = np.stack([rows, starts[slots], starts[slots + 1]], axis=1)
    lengths = tasks[:, 2] - tasks[:, 1]
    hits = np.empty((int(np.minimum(lengths, most).sum()), 3), np.int32)
    scratch = np.empty((2, int(lengths.max(initial=0))), np.int64)
    stored = (read_only(lists[name]).reshape(-1) for name in ("codes", "keyframes", "key_chapters"))
    limits = radius, most, ignored.start, ignored.stop
    count = _look_up(tasks, read_only(codes), *stored, limits, scratch, hits)
    return hits[:count, 0], hits[:count, 1], hits[:count, 2]


@njit(cache=True, nogil=True)
def _look_up(
    tasks: Array,
    codes: Array,
    entries: Array,
    keyframes: Array,
    chapters: Array,
    limits: tuple[int, int, int, int],
    scratch: Array,
    hits: Array,
) -> int:
    radius, most, ignored_start, ignored_stop = limits
    distances, near, count = scratch[0], scratch[1], 0
    for task in range(len(tasks)):
        row, first, length = tasks[task, 0], tasks[task, 1], tasks[task, 2] - tasks[task, 1]
        listed, low, high, limit = entries[2 * first :], codes[row, 0], codes[row, 1], 128
        for i in range(length):
            distances[i] = popcount(low ^ listed[2 * i]) + popcount(high ^ listed[2 * i + 1])
            limit = min(limit, distances[i])
        if limit > radius:
            continue
        found, last_chapter = 0, -1  # a chapter's entries follow each other in a list
        for i in range(length):
            if distances[i] <= radius:
                chapter = chapters[keyframes[first + i]]
                if ignored_start <= chapter < ignored_stop:
                    continue
                if chapter != last_chapter:
                    near[found], found, last_chapter = i, found + 1, chapter
                elif distances[i] < distances[near[found - 1]]:
                    near[found - 1] = i
        stop = count + min(found, most)
        while count < stop:  # take them by rising distance
            offset, next_limit = row * 7919 % found, 129
            for step in range(found):
                i = near[offset + step - found * (offset + step >= found)]
                if distances[i] == limit and count < stop:
                    hits[count, 0], hits[count, 1], hits[count, 2] = row, first + i, limit
                    count += 1
                elif distances[i] > limit:
                    next_limit = min(next_limit, distances[i])
            limit = next_limit
    return count
