"""Very sparse random projection to bits (Wu, Zhu and Zhang, section 3.1.1).

A row of the projection matrix holds one +1 and one -1, so it is kept as a pair of indices and the
sign of the projection is a comparison.
"""

import numpy as np

from reelmatch.arrays import Array


def draw_pairs(rng: np.random.Generator, blocks: int, dimensions: int, bits: int) -> Array:
    """`bits` distinct pairs within each block of a feature, as indices (blocks * bits, 2)."""
    possible = np.transpose(np.triu_indices(dimensions, 1))
    pairs = [rng.choice(possible, bits, replace=False) + b * dimensions for b in range(blocks)]
    return rng.permuted(np.concatenate(pairs), axis=1)


def project(features: Array, pairs: Array) -> Array:
    """Codes of features (n, dimensions): a bit is set where its pair's first value is larger."""
    return pack_bits(features[:, pairs[:, 0]] > features[:, pairs[:, 1]])


def pack_bits(bits: Array) -> Array:
    """Booleans (n, bits) as uint64 (n, words), lowest bit first and padded with zeros."""
    padded = np.zeros((len(bits), -(-bits.shape[1] // 64) * 64), bool)
    padded[:, : bits.shape[1]] = bits
    return np.packbits(padded, axis=1, bitorder="little").view("<u8")
