"""How much real detail two pictures of the same moment hold, whatever their stated sizes.

Detail is counted as the bits needed to tell local contrast from faint noise, so weak texture, which
compression and scaling remove first, counts for as much as strong edges.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from reelmatch.arrays import Array

SUMS = 10
_APART = 40  # grey levels
_FAINT = 2.0  # the variance, in grey levels, of contrast that cannot be seen


@dataclass(frozen=True)
class Ratios:
    """The first video's over the second's: detail at the smaller size, at the larger, and edges.

    An upscale cannot lead at the smaller size, where it only returns to its source, less losses.
    `agreement` is the correlation of the two videos' edges, and `fine_agreement` of their grain.
    """

    common: float
    whole: float
    edges: float
    agreement: float
    fine_agreement: float

    def swapped(self) -> "Ratios":
        return replace(self, common=1 / self.common, whole=1 / self.whole, edges=1 / self.edges)

    @property
    def amplified(self) -> bool:
        """Compression drops some edges and leaves the rest, but a filter scales them all."""
        if self.edges < 1:
            return self.swapped().amplified
        # Softening scales edges too. But a filter can only enlarge what the weaker picture holds,
        # whereas a source has much fine detail of which its soft copy shows no trace.
        # So has a copy with added grain, but out of all proportion to its edges.
        richer = 0.2 < self.common - 1 < 6 * (self.edges - 1)
        if richer and self.agreement < 0.96 and self.fine_agreement < 0.73:
            return False
        # Between two sizes, where the two ratios of detail differ, it may be a sharpened upscale.
        upscale = self.common != self.whole and (self.common < 1.15 or self.agreement > 0.98)
        return self.edges * self.agreement > (1.045 if upscale else 1.08)

    @property
    def ahead(self) -> bool:
        """Whether the first is the likelier to be the better, however narrowly."""
        return self.edges**4 * self.common**0.5 > 1.005

    @property
    def clearly_ahead(self) -> bool:
        """Noise and blocks also pass for detail, but they come without stronger edges.

        Sharpening and then compressing does the reverse: the edges gain as much as the detail.
        """
        in_proportion = 1.25 * (self.edges - 1) < self.common - 1 < 12 * (self.edges - 1)
        leads = min(self.common, self.whole) > 1.02 and self.edges > 1.01
        return leads and in_proportion and not self.amplified


def measure(first: Array, second: Array) -> Array:
    """Sums that add up over many pairs, for `ratios`. The pictures are grey, of any sizes."""
    smaller, larger = sorted([first, second], key=np.size)
    small = [_resampled(picture, smaller.shape) for picture in (first, second)]
    large = [_resampled(picture, larger.shape) for picture in (first, second)]
    # A logo or a caption is no detail of the footage, so leave out where the two plainly differ.
    apart = (np.abs(_blur(small[0] - small[1], 1.0)) > _APART).astype(np.uint8)
    alike = 1 - cv2.dilate(apart, np.ones((15, 15)))
    a, b = (alike * (_blur(picture, 1.0) - _blur(picture, 2.0)) for picture in small)
    bits = [_bits(picture, alike) for picture in small + large]
    c, d = (alike * (picture - _blur(picture, 0.7)) for picture in small)
    return np.array([*bits, *_products(a, b), *_products(c, d)])


def ratios(sums: Array) -> Ratios:
    sums = sums + 1e-3
    common, whole, energy = (sums[:6:2] / sums[1:6:2]).tolist()
    return Ratios(common, whole, energy**0.5, _correlation(*sums[4:7]), _correlation(*sums[7:]))


def _products(first: Array, second: Array) -> list[float]:
    return [(first * first).sum(), (second * second).sum(), (first * second).sum()]


def _correlation(first: float, second: float, both: float) -> float:
    return float(both / np.sqrt(first * second))


def _resampled(picture: Array, shape: tuple[int, ...]) -> Array:
    """By cutting or padding the cosine transform, which neither softens nor sharpens."""
    if picture.shape == shape:
        return picture.astype(np.float32)
    spectrum = np.zeros(shape, np.float32)
    rows, columns = np.minimum(picture.shape, shape)
    spectrum[:rows, :columns] = cv2.dct(picture.astype(np.float32))[:rows, :columns]
    return cv2.idct(spectrum) * np.float32(np.sqrt(spectrum.size / picture.size))


def _bits(picture: Array, mask: Array) -> float:
    fine = picture - _blur(picture, 1.0)
    mask = cv2.resize(mask, picture.shape[::-1], interpolation=cv2.INTER_NEAREST)
    return float((mask * np.log2(1 + _blur(fine * fine, 1.5) / _FAINT)).mean())


def _blur(picture: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(picture, (0, 0), sigma)
