"""Fisher vectors over the means of a diagonal Gaussian mixture, and their one-bit codes."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numba import njit

from reelmatch.arrays import Array

_LEAST_LOG = -16.0  # a posterior this far below the greatest is lost in float32's rounding


@dataclass(frozen=True, eq=False)
class Mixture:
    """float32 `weights` (components,), `means` and `deviations` (components, dimensions)."""

    weights: Array
    means: Array
    deviations: Array

    @cached_property
    def _log_terms(self) -> tuple[Array, Array]:
        """Each component's weighted log density: the factors of (x * x, x), and a constant."""
        precisions = self.deviations**-2
        constants = np.log(self.weights) - np.sum(
            np.log(self.deviations) + self.means**2 * precisions / 2, axis=1
        )
        return np.vstack([-precisions.T / 2, (self.means * precisions).T]), constants

    def gradient(self, descriptors: Array) -> Array:
        """The plain Fisher vector of float32 descriptors (n, dimensions), times n.

        Gradients of several sets therefore add up to the gradient of their union.
        """
        factors, constants = self._log_terms
        logs = _with_squares(descriptors) @ factors
        logs += constants
        residuals = _residuals(descriptors, logs, logs.argmax(axis=1), self.means)
        return (residuals / (self.deviations * np.sqrt(self.weights)[:, None])).ravel()


@njit(cache=True, nogil=True)
def _with_squares(descriptors: Array) -> Array:
    count, dimensions = descriptors.shape
    terms = np.empty((count, 2 * dimensions), np.float32)
    for row in range(count):
        squares, plain = terms[row, :dimensions], terms[row, dimensions:]
        for at in range(dimensions):
            squares[at], plain[at] = descriptors[row, at] ** 2, descriptors[row, at]
    return terms


@njit(cache=True, nogil=True, fastmath=True)
def _residuals(descriptors: Array, logs: Array, likeliest: Array, means: Array) -> Array:
    """The sum of posterior * (x - mean) for each component. Few posteriors are worth adding."""
    residuals = np.zeros(means.shape, np.float32)
    likely, shares = np.empty(len(means), np.int64), np.empty(len(means), np.float32)
    for row in range(len(descriptors)):
        peak = logs[row, likeliest[row]]
        least, count, total = peak + np.float32(_LEAST_LOG), 0, np.float32(0)
        for component in range(len(means)):
            count += logs[row, component] >= least
        likely[0] = likeliest[row]
        if count > 1:  # seldom, and far slower than counting
            count = 0
            for component in range(len(means)):
                likely[count] = component
                count += logs[row, component] >= least
        for rank in range(count):
            shares[rank] = math.exp(logs[row, likely[rank]] - peak)
            total += shares[rank]
        for rank in range(count):
            residual, mean = residuals[likely[rank]], means[likely[rank]]
            posterior = shares[rank] / total
            for at in range(len(mean)):
                residual[at] += posterior * (descriptors[row, at] - mean[at])
    return residuals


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
