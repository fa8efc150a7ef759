"""Inverted lists of 128-bit codes: only codes filed under the same word are compared."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

from reelmatch.arrays import Array, Arrays
from reelmatch.matching.hamming import popcount, read_only

_BLOCK = 64  # entries, each a bit of one word
_LOTS = 2**16
_MIXER = 0x2545F4914F6CDD1D  # any large odd number; products wrap around


def invert(words: Array) -> tuple[Array, dict[str, Array]]:
    """The order in which to store the entries, and the directory of their lists."""
    order = np.argsort(words, kind="stable")
    counts = np.bincount(words)
    present = np.flatnonzero(counts)
    starts = np.concatenate([[0], np.cumsum(counts[present])])
    return order, {"list_words": present.astype(np.uint16), "list_starts": starts.astype(np.uint32)}


@dataclass(frozen=True)
class LookUp:
    """A search of several sets of lists for entries within `radius` bits of each code.

    A code is sought under each of its `words`. One list gives it only the nearest entry of each
    chapter that is not `ignored`, and only the `per_list` nearest of those, so a crowded list
    cannot flood the result. Ties fall differently for each code, so that no chapter is always left
    out. In the end a code keeps its nearest `in_all`, and any that tie with the last.
    """

    codes: Array
    words: Array
    radius: int
    per_list: int
    in_all: int
    ignored: range = range(0)

    def hits(self, lists: Arrays) -> tuple[Array, Array, Array]:
        """(code row, entry, distance), less some that earlier lists have already outdone.

        `lists` holds the directory, and for each entry its "codes" and its row in "keyframes",
        which belongs to one of the "key_chapters".
        """
        names = "list_words", "list_starts", "codes", "keyframes", "key_chapters"
        stored = (read_only(lists[name]).reshape(-1) for name in names)
        hits = np.empty((self.words.size * self.per_list, 3), np.int32)
        limits = self.per_list, self.in_all, self.ignored.start, self.ignored.stop
        count = _look_up(*self._progress, *stored, limits, hits)
        return hits[:count, 0], hits[:count, 1], hits[:count, 2]

    def kept(self, rows: Array, distances: Array) -> Array:
        """Which of all the hits count. Those are the same however the lists were shared out."""
        width = self.radius + 1
        cells = rows * width + distances
        counts = np.bincount(cells, minlength=len(self.codes) * width).reshape(-1, width)
        return np.flatnonzero((counts.cumsum(axis=1) - counts < self.in_all).ravel()[cells])

    @cached_property
    def _progress(self) -> tuple[Array, ...]:
        """The probes by word, and for each code its hits by distance and the reach still needed."""
        order = np.argsort(self.words, axis=None, kind="stable")
        probes = np.stack([self.words.ravel()[order], order // self.words.shape[1]], axis=1)
        tallies = np.zeros((len(self.codes), self.radius + 1), np.int32)
        return read_only(self.codes), probes, tallies, np.full(len(self.codes), self.radius)


@njit(cache=True, nogil=True)
def _look_up(
    codes: Array,
    probes: Array,
    tallies: Array,
    reaches: Array,
    words: Array,
    starts: Array,
    entries: Array,
    keyframes: Array,
    chapters: Array,
    limits: tuple[int, int, int, int],
    hits: Array,
) -> int:
    most, in_all, ignored_start, ignored_stop = limits
    held, near, places = np.empty((3, most), np.int64)  # chapters, nearest first
    count = at = 0
    for probe in range(len(probes)):
        word, row = probes[probe, 0], probes[probe, 1]
        while at < len(words) and words[at] < word:
            at += 1
        if at == len(words) or words[at] != word:
            continue
        first, stop = int(np.int64(starts[at])), int(np.int64(starts[at + 1]))  # signed
        low, high = codes[row, 0], codes[row, 1]
        # A rank is a distance, then a lot that is drawn for the chapter. Once `most` are held the
        # bound tightens, so that few entries of a long list need a closer look.
        found, bound = 0, (reaches[row] + 1) * _LOTS
        for start in range(first, stop, _BLOCK):
            listed, marks, within = entries[2 * start :], 0, (bound - 1) // _LOTS
            for i in range(min(_BLOCK, stop - start)):  # free of branches, so it vectorises
                bits = popcount(low ^ listed[2 * i]) + popcount(high ^ listed[2 * i + 1])
                marks |= (bits <= within) << i
            while marks:
                i, marks = popcount(np.uint64((marks & -marks) - 1)), marks & (marks - 1)
                bits = popcount(low ^ listed[2 * i]) + popcount(high ^ listed[2 * i + 1])
                chapter = chapters[keyframes[start + i]]
                mixed = (chapter * _MIXER + row) * _MIXER
                rank = bits * _LOTS + ((mixed ^ mixed >> 32) * _MIXER >> 48) % _LOTS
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
            tallies[row, near[slot] // _LOTS] += 1
            count += 1
        if found:
            total = tallies[row, : reaches[row]].sum()
            while total >= in_all:
                reaches[row] -= 1
                total -= tallies[row, reaches[row]]
    return count
