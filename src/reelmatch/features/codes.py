"""A picture's two binary codes, BGIST and BPHOG."""

import numpy as np

from reelmatch.arrays import Array, Arrays
from reelmatch.features.gist import BLOCKS, FILTERS, gist, mirror_gist
from reelmatch.features.phog import BINS, REGIONS, phog
from reelmatch.features.projection import draw_pairs, project

CODE_SIDE = 64
BGIST, BPHOG = slice(0, 8), slice(8, 16)  # each code's words in a row of `frame_codes`


def projections(seed: int = 0) -> dict[str, Array]:
    """The model: 32 comparisons for each GIST block and 24 for each PHOG region."""
    rng = np.random.default_rng(seed)
    return {
        "gist_pairs": draw_pairs(rng, BLOCKS, FILTERS, 32),
        "phog_pairs": draw_pairs(rng, REGIONS, BINS, 24),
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
    return np.hstack([project(gists, model["gist_pairs"]), project(phogs, model["phog_pairs"])])
