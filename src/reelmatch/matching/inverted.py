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
    lists: Arrays, entries: Array, codes: Array, words: Array, radius: int, most: int
) -> tuple[Array, Array, Array]:
    """Entries within `radius` bits of each code, under its words: (code row, entry, distance).

    Each list gives a code at most `most` entries, the nearest, so crowded lists cannot flood the
    result. Ties fall differently for each code, so that no entry is always left out.
    """
    present, starts = lists["list_words"], lists["list_starts"]
    probes = np.argsort(words, axis=None, kind="stable")  # so that each list is read once
    wanted = words.ravel()[probes]
    slots = np.searchsorted(present, wanted)
    known = slots < len(present)
    known[known] = present[slots[known]] == wanted[known]
    rows, slots = probes[known] // words.shape[1], slots[known]
    first, stop = starts[slots].astype(np.int64), starts[slots + 1].astype(np.int64)
    hits = np.empty((int(np.minimum(stop - first, most).sum()), 3), np.int32)
    scratch = np.empty(int((stop - first).max(initial=0)), np.int64)
    flat = read_only(entries).reshape(-1)
    count = _look_up(flat, read_only(codes), rows, first, stop, radius, most, scratch, hits)
    return hits[:count, 0], hits[:count, 1], hits[:count, 2]


@njit(cache=True, nogil=True)
def _look_up(
    entries: Array,
    codes: Array,
    rows: Array,
    first: Array,
    stop: Array,
    radius: int,
    most: int,
    scratch: Array,
    hits: Array,
) -> int:
    count = 0
    for probe in range(len(rows)):
        row, length = rows[probe], stop[probe] - first[probe]
        listed, low, high = entries[2 * first[probe] :], codes[row, 0], codes[row, 1]
        within = 0
        for i in range(length):
            scratch[i] = popcount(low ^ listed[2 * i]) + popcount(high ^ listed[2 * i + 1])
            within += scratch[i] <= radius
        if not within:
            continue
        limit, spare = radius + 1, 0  # take all below the limit, and `spare` at it
        while within > most:
            limit, within = limit - 1, 0
            for i in range(length):
                within += scratch[i] < limit
            spare = most - within
        offset = row * 7919 % length
        for step in range(length):
            i = offset + step - length * (offset + step >= length)
            if scratch[i] < limit or (spare and scratch[i] == limit):
                spare -= scratch[i] == limit
                hits[count, 0], hits[count, 1], hits[count, 2] = row, first[probe] + i, scratch[i]
                count += 1
    return count
