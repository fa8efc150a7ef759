"""Fisher vectors over the means of a diagonal Gaussian mixture, and their one-bit codes."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from reelmatch.arrays import Array

_LEAST_LOG = -30.0  # smaller posteriors add nothing, and would be slow subnormal numbers


@dataclass(frozen=True, eq=False)
class Mixture:
    """float32 `weights` (components,), `means` and `deviations` (components, dimensions)."""

    weights: Array
    means: Array
    deviations: Array

    @cached_property
    def _log_terms(self) -> tuple[Array, Array, Array]:
        """Each component's weighted log density, as factors of x * x, x and 1."""
        precisions = self.deviations**-2
        constants = np.log(self.weights) - np.sum(
            np.log(self.deviations) + self.means**2 * precisions / 2, axis=1
        )
        return -precisions / 2, self.means * precisions, constants[:, None]

    def posteriors(self, descriptors: Array) -> Array:
        """How strongly each descriptor belongs to each component, as (components, n)."""
        square, linear, constant = self._log_terms
        logs = square @ np.square(descriptors).T
        logs += linear @ descriptors.T
        logs += constant
        logs -= logs.max(axis=0)
        posteriors = np.exp(np.maximum(logs, _LEAST_LOG, out=logs), out=logs)
        posteriors /= posteriors.sum(axis=0)
        return posteriors

    def gradient(self, descriptors: Array) -> Array:
        """The plain Fisher vector of float32 descriptors (n, dimensions), times n.

        Gradients of several sets therefore add up to the gradient of their union.
        """
        posteriors = self.posteriors(descriptors)
        residuals = posteriors @ descriptors - posteriors.sum(axis=1)[:, None] * self.means
        return (residuals / (self.deviations * np.sqrt(self.weights)[:, None])).ravel()


def improved(gradient: Array) -> Array:
    """The signed square root, at unit length."""
    return unit(np.copysign(np.sqrt(np.abs(gradient)), gradient))


def unit(vector: Array) -> Array:
    return vector / (np.linalg.norm(vector) or 1)


def to_code(vector: Array, flips: Array) -> Array:
    """One bit a dimension, as uint64 words: the signs after a random rotation.

    The rotation is `flips` (random, each 1 or -1) followed by a DCT. The share of bits in which two
    codes differ then estimates the angle between their vectors, over pi.
    """
    return np.packbits(cv2.dct((vector * flips)[None]) > 0).view(np.uint64)


def code_distances(bits: int) -> Array:
    """The Euclidean distance between unit vectors, for each Hamming distance between codes."""
    return (2 * np.sin(np.linspace(0, np.pi / 2, bits + 1))).astype(np.float32)
