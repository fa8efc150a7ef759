"""The Hamming scan beside faiss's IndexBinaryFlat: the 10 nearest of a million 512-bit codes.

pip install faiss-cpu && python benchmarks/hamming.py
"""

import os
import timeit

import faiss
import numpy as np

from reelmatch import activity
from reelmatch.matching.hamming import nearest, to_blocks

CODES, QUERIES, NEAREST = 1_000_000, 256, 10


def race(codes: np.ndarray, queries: np.ndarray, threads: int) -> str:
    activity.supervisor.threads = threads
    faiss.omp_set_num_threads(threads)
    index, blocks = faiss.IndexBinaryFlat(512), to_blocks(codes)
    index.add(codes.view(np.uint8))
    searches = (
        lambda: nearest(queries, blocks, CODES, NEAREST),
        lambda: index.search(queries.view(np.uint8), NEAREST),
    )
    assert np.array_equal(*(search()[0] for search in searches))
    ours, theirs = (CODES * QUERIES / min(timeit.repeat(s, number=1)) / 1e9 for s in searches)
    return f"{ours:.2f} billion pairs a second, faiss {theirs:.2f}: {ours / theirs:.1f} times"


if __name__ == "__main__":
    everything = np.random.default_rng(0).integers(0, 2**64, (CODES + QUERIES, 8), np.uint64)
    for count in sorted({1, os.cpu_count() or 1}):
        print(f"{count} threads: {race(everything[:CODES], everything[CODES:], count)}")
