"""Landmarks: SIFT points whose descriptors are cut to 128 bits and filed under visual words.

The second half of a code, and of a word, is the first half computed on the mirrored descriptor. A
mirrored landmark is therefore the plain one with its halves swapped, even long after it was stored.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from reelmatch.arrays import Array, Arrays
from reelmatch.features.sift import mirror_descriptors, sift

HALF_WORDS = 256  # in the vocabulary; a pair of them is one of 65,536 words
_HALF = 24  # dimensions that the vocabulary sees
_KEPT = 64  # principal components behind the bits
_SMALLEST, _STEPS_PER_OCTAVE = 2.0**-9, 28


@dataclass(frozen=True)
class Landmarks:
    """One row each.

    `places` are fractions of the picture. `frames` are 2 x 2 matrices that take the descriptor's
    own axes to those fractions, so one form covers turned, stretched and mirrored descriptors.
    """

    codes: Array  # uint64 (n, 2)
    words: Array  # uint8 (n, 2, 2): the nearest and the next nearest word for each half
    places: Array  # float32 (n, 2)
    frames: Array  # float32 (n, 2, 2)
    times: Array  # float32 (n,)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Array | slice) -> "Landmarks":
        return Landmarks(*(getattr(self, field.name)[rows] for field in fields(self)))


def joined(parts: Sequence[Landmarks]) -> Landmarks:
    columns = ([getattr(part, field.name) for part in parts] for field in fields(Landmarks))
    return Landmarks(*map(np.concatenate, columns))


def with_mirrors(marks: Landmarks) -> Landmarks:
    """The landmarks, followed by those of the mirrored picture."""
    flipped = marks.frames * np.array([1, -1], np.float32)
    mirrored = Landmarks(
        marks.codes[:, ::-1], marks.words[:, ::-1], marks.places, flipped, marks.times
    )
    return joined([marks, mirrored])


def probes(words: Array) -> Array:
    """The four words to look under, as uint16 (n, 4). The first is the one to file under."""
    pairs = words[:, 0, :, None].astype(np.uint16) * HALF_WORDS + words[:, 1, None, :]
    return pairs.reshape(-1, 4)


def describe_landmarks(
    picture: Array, count: int, model: Arrays, turns: int = 1
) -> tuple[Array, Array, Array]:
    """Codes, words and shapes. A shape is 4 bytes, which `unfold` turns into place and frame."""
    points, descriptors = sift(picture, count, turns)
    x, y, scale, angle = points.T
    size = np.log2(scale / np.sqrt(picture.size) / _SMALLEST) * _STEPS_PER_OCTAVE
    turn = np.round(angle / (2 * np.pi) * 256) % 256
    shapes = np.stack([x / picture.shape[1] * 256, y / picture.shape[0] * 256, size, turn], axis=1)
    return *_encode(descriptors, model), shapes.clip(0, 255).astype(np.uint8)


def unfold(shapes: Array, aspect: float | Array) -> tuple[Array, Array]:
    """Places and frames from the shapes of a picture whose width is `aspect` times its height."""
    values = shapes.astype(np.float32)
    scale = _SMALLEST * 2 ** ((values[:, 2] + 0.5) / _STEPS_PER_OCTAVE)  # of the area's root
    angle, widen = values[:, 3] * np.float32(2 * np.pi / 256), np.sqrt(aspect, dtype=np.float32)
    cos, sin = scale * np.cos(angle), scale * np.sin(angle)
    frames = np.stack([cos / widen, -sin / widen, sin * widen, cos * widen], axis=1)
    return (values[:, :2] + 0.5) / 256, frames.reshape(-1, 2, 2)


def fit_vocabulary(descriptors: Array) -> dict[str, Array]:
    """The projection to one half's bits, and the vocabulary, from RootSIFT rows."""
    from sklearn.cluster import KMeans

    descriptors = np.vstack([descriptors, mirror_descriptors(descriptors)]).astype(np.float64)
    mean = descriptors.mean(axis=0)
    variances, axes = np.linalg.eigh(np.cov(descriptors - mean, rowvar=False))
    # Whitening half way lets the weaker components count, without raising noise to their level.
    whitened = (axes * np.maximum(variances, 1e-9) ** -0.25).T[::-1]
    # Mirroring keeps some axes and negates the others. Sums of one of each kind therefore span
    # half the space, and their mirror images the other half.
    kept = (mirror_descriptors(whitened) * whitened).sum(axis=1) > 0
    even, odd = whitened[kept], whitened[~kept]
    rng, half = np.random.default_rng(0), _KEPT // 2
    to_bits = sum(
        np.linalg.qr(rng.normal(size=(64, half)))[0] @ part[:half] for part in (even, odd)
    )
    to_words = even[:_HALF] + odd[:_HALF]
    clusters = KMeans(HALF_WORDS, n_init=1, max_iter=30, random_state=0)
    model = {
        "sift_mean": mean,
        "sift_projection": np.vstack([to_bits, to_words]).T,
        "sift_words": clusters.fit((descriptors - mean) @ to_words.T).cluster_centers_,
    }
    return {name: array.astype(np.float16).astype(np.float32) for name, array in model.items()}


def _encode(descriptors: Array, model: Arrays) -> tuple[Array, Array]:
    halves = np.stack([descriptors, mirror_descriptors(descriptors)], axis=1).reshape(-1, 128)
    projected = (halves - model["sift_mean"]) @ model["sift_projection"]
    codes = np.packbits(projected[:, :64] > 0).view(np.uint64)
    nearness = projected[:, 64:] @ model["sift_words"].T
    nearness -= np.square(model["sift_words"]).sum(axis=1) / 2
    first = nearness.argmax(axis=1)
    nearness[np.arange(len(first)), first] = -np.inf
    words = np.stack([first, nearness.argmax(axis=1)], axis=1).astype(np.uint8)
    return codes.reshape(-1, 2), words.reshape(-1, 2, 2)
