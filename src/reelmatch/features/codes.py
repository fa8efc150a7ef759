"""A picture's two binary codes, BGIST and BPHOG."""

import numpy as np

from reelmatch.arrays import Array, Arrays
from reelmatch.features.gist import BLOCKS, FILTERS, gist, mirror_gist
from reelmatch.features.phog import BINS, REGIONS, phog
from reelmatch.features.projection import draw_pairs, project

CODE_SIDE = 64
BGIST, BPHOG = slice(0, 8), slice(8, 16)  # each code's words in a row of `frame_codes`


def projections(seed: int = 0, *, balanced: bool = True) -> dict[str, Array]:
    """The model: 32 comparisons for each GIST block and 24 for each PHOG region.

    Unless `balanced`, they compare the raw values, as published. Most pictures then agree on many
    bits, since level and upright edges are the strongest nearly everywhere.
    """
    rng = np.random.default_rng(seed)
    return {
        "gist_pairs": draw_pairs(rng, BLOCKS, FILTERS, 32),
        "phog_pairs": draw_pairs(rng, REGIONS, BINS, 24),
        "gist_balanced": np.array(balanced),
        "phog_balanced": np.array(balanced),
    }


def frame_codes(pictures: Array, model: Arrays) -> Array:
    """uint8 (n, CODE_SIDE, CODE_SIDE) as uint64 (n, 16): 512 bits of BGIST, 504 of BPHOG."""
    return _binarise(gist(pictures), phog(pictures), model)


def frame_codes_both_ways(pictures: Array, model: Arrays) -> tuple[Array, Array]:
    """The codes of the pictures and of their mirror images, for little more than the first."""
    gists = gist(pictures)
    # Upright edges lie exactly between two PHOG bins, so mirroring is no permutation of those.
    mirrored = _binarise(mirror_gist(gists), phog(pictures[:, :, ::-1]), model)
    return _binarise(gists, phog(pictures), model), mirrored


def _binarise(gists: Array, phogs: Array, model: Arrays) -> Array:
    if model["gist_balanced"]:
        gists = _balance_gist(gists)
    if model["phog_balanced"]:
        phogs = _balance_phog(phogs)
    return np.hstack([project(gists, model["gist_pairs"]), project(phogs, model["phog_pairs"])])


def _balance_gist(features: Array) -> Array:
    """Each filter's energy in a block, relative to its energy in the whole picture."""
    blocks = features.reshape(-1, BLOCKS, FILTERS)
    return (blocks / (blocks.mean(axis=1, keepdims=True) + 1e-9)).reshape(features.shape)


def _balance_phog(features: Array) -> Array:
    """Each region's bins relative to the whole picture's, smoothed since a bin holds few pixels."""
    regions = features.reshape(-1, REGIONS, BINS)
    for step in (1, -1, 1, -1):  # the weights 1, 4, 6, 4, 1
        regions = regions + np.roll(regions, step, axis=2)
    regions[:, 1:] /= regions[:, :1] + 1e-9
    return regions.reshape(features.shape)
