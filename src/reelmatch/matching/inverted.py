"""Inverted lists of 128-bit codes: only codes filed under the same word are compared."""

import numpy as np
from numba import njit

from reelmatch.arrays import Array, Arrays
from reelmatch.matching.hamming import popcount, read_only

_BLOCK, _LOTS = 64, 2**16
_MIXER = 0x2545F4914F6CDD1D  # any large odd number; products wrap around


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
    stored = (read_only(lists[name]).reshape(-1) for name in ("codes", "keyframes", "key_chapters"))
    limits = radius, most, ignored.start, ignored.stop
    count = _look_up(tasks, read_only(codes), *stored, limits, hits)
    return hits[:count, 0], hits[:count, 1], hits[:count, 2]


@njit(cache=True, nogil=True)
def _look_up(
    tasks: Array,
    codes: Array,
    entries: Array,
    keyframes: Array,
    chapters: Array,
    limits: tuple[int, int, int, int],
    hits: Array,
) -> int:
    radius, most, ignored_start, ignored_stop = limits
    distances, count = np.empty(_BLOCK, np.int64), 0
    held, near, places = np.empty((3, most), np.int64)  # chapters, nearest first
    for task in range(len(tasks)):
        row, first, stop = tasks[task, 0], tasks[task, 1], tasks[task, 2]
        low, high = codes[row, 0], codes[row, 1]
        # A rank is a distance, then a lot that is drawn for the chapter. Once `most` are held the
        # bound tightens, and most blocks of a long list are passed over.
        found, bound = 0, (radius + 1) * _LOTS
        for start in range(first, stop, _BLOCK):
            listed, length, least = entries[2 * start :], min(_BLOCK, stop - start), 128
            for i in range(length):
                distances[i] = popcount(low ^ listed[2 * i]) + popcount(high ^ listed[2 * i + 1])
                least = min(least, distances[i])
            if least * _LOTS >= bound:
                continue
            for i in range(length):
                if distances[i] * _LOTS >= bound:
                    continue
                chapter = chapters[keyframes[start + i]]
                mixed = (chapter * _MIXER + row) * _MIXER
                rank = distances[i] * _LOTS + ((mixed ^ mixed >> 32) * _MIXER >> 48) % _LOTS
                if rank >= bound or ignored_start <= chapter < ignored_stop:
                    continue
                slot = 0
                while slot < found and held[slot] != chapter:
                    slot += 1
                if slot == found:
                    slot, found = min(found, most - 1), min(found + 1, most)
                elif near[slot] <= rank:
                    continue
                while slot and near[slot - 1] > rank:
                    held[slot], near[slot] = held[slot - 1], near[slot - 1]
                    places[slot], slot = places[slot - 1], slot - 1
                held[slot], near[slot], places[slot] = chapter, rank, start + i
                if found == most:
                    bound = near[most - 1]
        for slot in range(found):
            hits[count, 0], hits[count, 1], hits[count, 2] = row, places[slot], near[slot] // _LOTS
            count += 1
    return count
