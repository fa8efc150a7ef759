"""GIST the obvious way, with an inverse FFT for each filter, to check and time the fast one."""

from functools import cache

import numpy as np
from numpy.fft import fft2, fftfreq, ifft2

from reelmatch.features.gist import ORIENTATIONS, gabor_gain


@cache
def filters(side):
    fx, fy = np.meshgrid(fftfreq(side), fftfreq(side))
    return [gabor_gain(fx, fy, s, j) for s, count in enumerate(ORIENTATIONS) for j in range(count)]


def plain_gist(picture):
    side = len(picture)
    stretched = (picture - float(picture.min())) * 255 / np.ptp(picture)
    values = np.pad(np.log1p(stretched), 5, "symmetric")
    cycles = fftfreq(side + 10, 1 / (side + 10))
    low_pass = np.exp(-np.add.outer(cycles**2, cycles**2) * np.log(2) / 16)
    high = values - ifft2(fft2(values) * low_pass).real
    normalised = high / (0.2 + np.sqrt(np.abs(ifft2(fft2(high**2) * low_pass))))
    spectrum = fft2(np.pad(normalised[5:-5, 5:-5], 32, "symmetric"))
    moduli = [np.abs(ifft2(spectrum * gain))[32:-32, 32:-32] for gain in filters(side + 64)]
    blocks = np.reshape(moduli, (20, 4, side // 4, 4, side // 4)).mean(axis=(2, 4))
    return blocks.reshape(20, 16).T.ravel()
