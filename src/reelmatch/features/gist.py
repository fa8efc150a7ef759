"""Oliva and Torralba's GIST: the energy of 20 Gabor filters in 4 x 4 blocks (section 3.1.3).

The original pads the picture with its mirror image and takes an inverse FFT for each filter. A
mirrored picture is a sum of cosines, so here each response is a few small real matrix products,
evaluated only on a grid as fine as its modulus needs and only over the filter's pass band.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from reelmatch.arrays import Array

ORIENTATIONS = (8, 8, 4)
FILTERS = sum(ORIENTATIONS)
BLOCKS = 16

_STRIDES = (2, 4, 4)  # pixels between the points at which each scale's response is evaluated
_BATCH = 4  # pictures whose intermediate arrays stay in the cache together
_MARGIN = 5


def gist(pictures: Array) -> Array:
    """Square grey pictures (n, side, side) as float32 (n, 320): 16 blocks of 20 filters.

    Blocks run row by row, and filters from the finest scale. The side is a multiple of 16.
    """
    side = pictures.shape[1]
    transform = _cosine_transform(side)
    found = np.empty((len(pictures), BLOCKS, FILTERS), np.float32)
    for first in range(0, len(pictures), _BATCH):
        spectra = transform @ _prefilter(pictures[first : first + _BATCH]) @ transform.T
        energies = [_block_energies(spectra, scale) for scale in _scales(side)]
        found[first : first + _BATCH] = np.concatenate(energies, axis=1).swapaxes(1, 2)
    return found.reshape(len(pictures), BLOCKS * FILTERS)


def mirror_gist(features: Array) -> Array:
    """The features that the same pictures would have with left and right exchanged."""
    firsts = np.cumsum([0, *ORIENTATIONS[:-1]])
    turned = [
        first + -j % n for first, n in zip(firsts, ORIENTATIONS, strict=True) for j in range(n)
    ]
    return features.reshape(-1, 4, 4, FILTERS)[:, :, ::-1, turned].reshape(features.shape)


def gabor_gain(fx: Array, fy: Array, scale: int, orientation: int) -> Array:
    """One filter's gain at frequencies in cycles per pixel."""
    count, centre = ORIENTATIONS[scale], 0.3 / 1.85**scale
    turn = (np.arctan2(fy, fx) + np.pi * orientation / count + np.pi) % (2 * np.pi) - np.pi
    return np.exp(-3.5 * (np.hypot(fx, fy) / centre - 1) ** 2 - np.pi * count**2 / 32 * turn**2)


def _prefilter(pictures: Array) -> Array:
    """Stretch to 0-255, take logarithms, and normalise local brightness and contrast."""
    pad, low_pass = _prefilter_tables(pictures.shape[1])
    values = pictures.take(pad, axis=1).take(pad, axis=2).astype(np.float32)
    values -= values.min(axis=(1, 2), keepdims=True)
    values *= 255 / np.maximum(values.max(axis=(1, 2), keepdims=True), 1)
    values = np.log(values + 1)
    values -= low_pass @ values @ low_pass
    inner = slice(_MARGIN, -_MARGIN)
    contrast = np.sqrt(np.abs(low_pass[inner] @ (values * values) @ low_pass[:, inner]))
    return values[:, inner, inner] / (0.2 + contrast)


@cache
def _prefilter_tables(side: int) -> tuple[Array, Array]:
    """Indices that pad a line, and the symmetric matrix that blurs a padded line."""
    pad = np.pad(np.arange(side), _MARGIN, "symmetric")
    cycles = np.fft.fftfreq(len(pad), 1 / len(pad))
    kernel = np.fft.ifft(np.exp(-(cycles**2) * np.log(2) / 16)).real
    places = np.arange(len(pad))
    return pad, kernel[places[:, None] - places].astype(np.float32)


@cache
def _cosine_transform(side: int) -> Array:
    """The matrix that gives the amplitudes of the cosines whose sum is a line."""
    matrix = np.cos(np.pi * np.outer(np.arange(side), np.arange(side) + 0.5) / side) * 2 / side
    matrix[0] /= 2
    return matrix.astype(np.float32)


@dataclass(frozen=True)
class _Scale:
    """One scale's filters, up to the vertical one. The others are their mirror images."""

    gains: Array  # (cos or sin down, cos or sin across, orientation, band, band)
    waves: Array  # (cos or sin, points, band)
    pooling: Array  # (points * points, blocks)


@cache
def _scales(side: int) -> list[_Scale]:
    scales = []
    for scale, (count, stride) in enumerate(zip(ORIENTATIONS, _STRIDES, strict=True)):
        # Beyond 2.2 times a filter's centre frequency its gain is under 1%.
        frequencies = np.arange(min(side, round(2.2 * 0.3 / 1.85**scale * 2 * side))) / (2 * side)
        fx, fy = np.meshgrid(frequencies, frequencies)
        quadrants = [
            [[gabor_gain(x * fx, y * fy, scale, j) for j in range(count // 2 + 1)] for x in (1, -1)]
            for y in (1, -1)
        ]
        even_odd = np.array([[1, 1], [1, -1]]) / 2
        gains = np.einsum("ay,bx,yxjvu->abjvu", even_odd, even_odd, quadrants)
        gains[np.abs(gains) < 1e-6] = 0  # denormal numbers are slow
        points = side // stride
        phases = 2 * np.pi * np.outer((np.arange(points) + 0.5) * stride, frequencies)
        blocks = np.repeat(np.eye(4), points // 4, axis=0) * 4 / points
        tables = gains, np.array([np.cos(phases), np.sin(phases)]), np.kron(blocks, blocks)
        scales.append(_Scale(*(np.ascontiguousarray(table, np.float32) for table in tables)))
    return scales


def _block_energies(spectra: Array, scale: _Scale) -> Array:
    """The mean modulus of each filter's response in each block, as (n, orientations, blocks)."""
    band = scale.gains.shape[-1]
    filtered = scale.gains[:, :, None] * spectra[:, None, :band, :band]
    across = np.ascontiguousarray(scale.waves.swapaxes(1, 2))[:, None, None]
    (cc, cs), (sc, ss) = scale.waves[:, None, None, None] @ filtered @ across
    plain = (cc - ss) ** 2 + (sc + cs) ** 2
    mirrored = (cc + ss) ** 2 + (sc - cs) ** 2
    modulus = np.sqrt(np.concatenate([plain, mirrored[:, -2:0:-1]], axis=1))
    return modulus.reshape(*modulus.shape[:2], -1) @ scale.pooling
