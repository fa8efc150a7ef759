"""The exhaustive Hamming scan.

Codes are stored in blocks, word by word, so that the inner loop reads one word of many codes from
consecutive memory. LLVM then vectorises it with whatever population count the CPU has.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

from reelmatch import activity
from reelmatch.arrays import Array

BLOCK = 256
_PAIRS_PER_THREAD = 4_000_000  # less work than this does not repay starting a thread


@intrinsic
def popcount(typing_context: Any, word: Any) -> Any:
    """The number of set bits in a uint64, for use in compiled code."""
    return types.int64(types.uint64), lambda context, builder, _, args: builder.ctpop(args[0])


def to_blocks(codes: Array) -> Array:
    """Lay out uint64 codes (n, words) as (blocks, words, BLOCK), padded with zeros."""
    padded = np.pad(codes, ((0, -len(codes) % BLOCK), (0, 0)))
    # Starting on a cache line makes the scan 40% faster, and NumPy does not see to that.
    memory = np.empty(padded.size + 8, np.uint64)
    blocks = memory[-memory.ctypes.data % 64 // 8 :][: padded.size].reshape(
        -1, codes.shape[1], BLOCK
    )
    blocks[:] = padded.reshape(-1, BLOCK, codes.shape[1]).transpose(0, 2, 1)
    return blocks


def scan(queries: Array, blocks: Array, count: int) -> Array:
    """Distances from each query to the first `count` codes in `blocks`, as uint16 (m, count)."""
    queries, blocks = read_only(queries), read_only(blocks)
    found = np.empty((len(queries), len(blocks) * BLOCK), np.uint16)
    with ThreadPoolExecutor() as pool:
        spread = pool.map if len(shares := _shares(queries, blocks)) > 1 else map
        list(spread(lambda share: _scan(queries, blocks, *share, found), shares))
    return found[:, :count]


def nearest(
    queries: Array, blocks: Array, count: int, k: int, radius: int = 2**16
) -> tuple[Array, Array]:
    """The k nearest of the first `count` codes to each query: (distances, rows), both (m, k).

    They come nearest first, and earlier rows win ties. With fewer than k codes, all are returned.
    Places for which no code lies within `radius` hold the distance `radius + 1`.
    """
    queries, blocks, k = read_only(queries), read_only(blocks), min(k, count)
    if not k:
        return np.zeros((len(queries), 0), np.int64), np.zeros((len(queries), 0), np.int64)

    def search(share: tuple[int, int]) -> Array:
        best = np.full((len(queries), k), (radius + 1) << 40)
        _nearest(queries, blocks, *share, count, best)
        return best

    with ThreadPoolExecutor() as pool:
        spread = pool.map if len(shares := _shares(queries, blocks)) > 1 else map
        best = np.sort(np.hstack(list(spread(search, shares))), axis=1)[:, :k]
    return best >> 40, best & (2**40 - 1)


def read_only(array: Array) -> Array:
    """Give mapped files and fresh arrays one type, so that each kernel is compiled once."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def _shares(queries: Array, blocks: Array) -> list[tuple[int, int]]:
    """A range of blocks for each thread."""
    worthwhile = len(queries) * len(blocks) * BLOCK // _PAIRS_PER_THREAD
    threads = max(1, min(activity.supervisor.threads, worthwhile))
    return [(len(blocks) * i // threads, len(blocks) * (i + 1) // threads) for i in range(threads)]


@njit(inline="always")
def _block_distances(query: Array, block: Array, total: Array) -> int:
    """Fill `total` with one query's distance to each code of a block, and return the least."""
    words, least = len(query), 1 << 20
    if words == 8:  # with the count known, the eight sums stay in registers
        q0, q1, q2, q3 = query[0], query[1], query[2], query[3]
        q4, q5, q6, q7 = query[4], query[5], query[6], query[7]
        for i in range(BLOCK):
            bits = popcount(q0 ^ block[0, i]) + popcount(q1 ^ block[1, i])
            bits += popcount(q2 ^ block[2, i]) + popcount(q3 ^ block[3, i])
            bits += popcount(q4 ^ block[4, i]) + popcount(q5 ^ block[5, i])
            bits += popcount(q6 ^ block[6, i]) + popcount(q7 ^ block[7, i])
            total[i] = bits
            least = min(least, bits)
        return least
    for i in range(BLOCK):
        total[i] = popcount(query[0] ^ block[0, i]) if words > 1 else 0
    for word in range(1, words - 1):
        value = query[word]
        for i in range(BLOCK):
            total[i] += popcount(value ^ block[word, i])
    value = query[words - 1]
    for i in range(BLOCK):
        total[i] += popcount(value ^ block[words - 1, i])
        least = min(least, total[i])
    return least


@njit(cache=True, nogil=True)
def _scan(queries: Array, blocks: Array, first: int, stop: int, found: Array) -> None:
    total = np.empty(BLOCK, np.int64)
    for block in range(first, stop):
        for query in range(len(queries)):
            _block_distances(queries[query], blocks[block], total)
            row = found[query, block * BLOCK :]
            for i in range(BLOCK):
                row[i] = total[i]


@njit(cache=True, nogil=True)
def _nearest(queries: Array, blocks: Array, first: int, stop: int, count: int, best: Array) -> None:
    """Keep each row of `best` sorted. An entry is a distance shifted left by 40, plus a row."""
    total = np.empty(BLOCK, np.int64)
    last = best.shape[1] - 1
    for block in range(first, stop):
        for query in range(len(queries)):
            if _block_distances(queries[query], blocks[block], total) >= best[query, last] >> 40:
                continue
            for i in range(min(BLOCK, count - block * BLOCK)):
                entry = (total[i] << 40) + block * BLOCK + i
                if entry < best[query, last]:
                    place = last
                    while place and best[query, place - 1] > entry:
                        best[query, place] = best[query, place - 1]
                        place -= 1
                    best[query, place] = entry
