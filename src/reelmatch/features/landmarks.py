"""Landmarks: SIFT points whose descriptors are cut to 128 bits and filed under visual words."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from reelmatch.arrays import Array, Arrays
from reelmatch.features.sift import mirror_descriptors, sift

HALF_WORDS = 256  # in each of the two vocabularies, whose product has 65,536 words
_HALF = 24  # dimensions that each vocabulary sees
_KEPT = 64  # principal components behind the bits
_SMALLEST, _STEPS_PER_OCTAVE = 2.0**-9, 28


@dataclass(frozen=True)
class Landmarks:
    """One row each.

    `places` are fractions of the picture. `frames` are 2 x 2 matrices that take the descriptor's
    own axes to those fractions, so one form covers turned, stretched and mirrored descriptors.
    """

    codes: Array  # uint64 (n, 2)
    words: Array  # uint16 (n, probes), the likeliest first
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


def reference_landmarks(picture: Array, count: int, model: Arrays) -> tuple[Array, Array, Array]:
    """Codes, words (n,) and shapes, which are 4 bytes that `unfold` turns into place and frame."""
    points, descriptors = sift(picture, count)
    codes, words = _encode(descriptors, model, probes=1)
    x, y, scale, angle = points.T
    size = np.log2(scale / np.sqrt(picture.size) / _SMALLEST) * _STEPS_PER_OCTAVE
    turn = np.round(angle / (2 * np.pi) * 256) % 256
    shapes = np.stack([x / picture.shape[1] * 256, y / picture.shape[0] * 256, size, turn], axis=1)
    return codes, words[:, 0], shapes.clip(0, 255).astype(np.uint8)


def unfold(shapes: Array, aspect: float | Array) -> tuple[Array, Array]:
    """Places and frames from the shapes of a picture whose width is `aspect` times its height."""
    values = shapes.astype(np.float32)
    scale = _SMALLEST * 2 ** ((values[:, 2] + 0.5) / _STEPS_PER_OCTAVE)
    return (values[:, :2] + 0.5) / 256, _frames(scale, values[:, 3] * (2 * np.pi / 256), aspect)


def query_landmarks(picture: Array, time: float, count: int, model: Arrays) -> Landmarks:
    """Each point twice, as it is and as its mirror image, with four words to look under."""
    points, descriptors = sift(picture, count, turns=2)
    codes, words = _encode(np.vstack([descriptors, mirror_descriptors(descriptors)]), model, 4)
    height, width = picture.shape
    places = points[:, :2] / np.array([width, height], np.float32)
    frames = _frames(points[:, 2] / np.sqrt(picture.size), points[:, 3], width / height)
    frames = np.concatenate([frames, frames * np.array([1, -1], np.float32)])
    times = np.full(len(codes), time, np.float32)
    return Landmarks(codes, words, np.vstack([places, places]), frames, times)


def fit_vocabulary(descriptors: Array) -> dict[str, Array]:
    """The projection to bits and the two vocabularies, from RootSIFT rows."""
    from sklearn.cluster import KMeans

    descriptors = np.vstack([descriptors, mirror_descriptors(descriptors)])
    mean = descriptors.mean(axis=0)
    variances, axes = np.linalg.eigh(np.cov(descriptors - mean, rowvar=False))
    # Whitening half way lets the weaker components count, without raising noise to their level.
    whitened = (axes * np.maximum(variances, 1e-9) ** -0.25)[:, ::-1]
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(128, 128)))[0][:_KEPT]
    halves = np.stack([whitened[:, half : 2 * _HALF : 2] for half in (0, 1)])
    words = [
        KMeans(HALF_WORDS, n_init=1, max_iter=30, random_state=0).fit((descriptors - mean) @ half)
        for half in halves
    ]
    model = {
        "sift_mean": mean,
        "sift_projection": np.hstack([whitened[:, :_KEPT] @ rotation, *halves]),
        "sift_words": np.stack([found.cluster_centers_ for found in words]),
    }
    return {name: array.astype(np.float16).astype(np.float32) for name, array in model.items()}


def _frames(scale: Array, angle: Array, aspect: float | Array) -> Array:
    """`scale` is relative to the square root of the picture's area."""
    cos, sin, widen = scale * np.cos(angle), scale * np.sin(angle), np.sqrt(aspect)
    entries = np.stack([cos / widen, -sin / widen, sin * widen, cos * widen], axis=1)
    return entries.astype(np.float32).reshape(-1, 2, 2)


def _encode(descriptors: Array, model: Arrays, probes: int) -> tuple[Array, Array]:
    projected = (descriptors - model["sift_mean"]) @ model["sift_projection"]
    codes = np.packbits(projected[:, :128] > 0, axis=1).view(np.uint64)
    rows, choices = np.arange(len(projected)), []
    for half, words in zip(np.hsplit(projected[:, 128:], 2), model["sift_words"], strict=True):
        nearness = half @ words.T
        nearness -= np.square(words).sum(axis=1) / 2
        first = nearness.argmax(axis=1)
        nearness[rows, first] = -np.inf
        choices.append(np.stack([first, nearness.argmax(axis=1)], axis=1))
    pairs = choices[0][:, :, None] * HALF_WORDS + choices[1][:, None, :]
    return codes, pairs.reshape(-1, 4)[:, :probes].astype(np.uint16)
