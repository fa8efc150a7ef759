"""Spectral hashing (Weiss, Torralba and Fergus, 2008), for the paper's SH-PHOG and SH-GIST."""

import numpy as np

from reelmatch.arrays import Array, Arrays
from reelmatch.errors import ReelmatchError
from reelmatch.features.projection import pack_bits


def fit_spectral_hash(features: Array, bits: int) -> dict[str, Array]:
    """A model for `spectral_hash`, from training features (n, dimensions).

    Each bit is a cosine along one principal axis. The slowest waves are kept, so a long axis gives
    several bits and there may be more bits than dimensions.
    """
    if len(features) < 2 or not np.ptp(features, axis=0).any():
        raise ReelmatchError("spectral hashing needs at least two different pictures to train on")
    features = features.astype(np.float64)
    axes = np.linalg.svd(features - features.mean(axis=0), full_matrices=False)[2][:bits]
    projected = features @ axes.T
    lowest, ranges = projected.min(axis=0), np.ptp(projected, axis=0)
    modes = np.arange(1, bits + 1)
    slowest = np.argsort(-ranges[:, None] / modes, axis=None, kind="stable")[:bits]
    axis, mode = np.divmod(slowest, bits)
    frequencies = np.pi * modes[mode] / ranges[axis]
    return {"waves": axes[axis].T * frequencies, "phases": lowest[axis] * frequencies}


def spectral_hash(features: Array, model: Arrays) -> Array:
    """Codes of features (n, dimensions), as uint64 (n, words)."""
    return pack_bits(np.cos(features @ model["waves"] - model["phases"]) > 0)
