"""The shot paper's two baselines. Both are reconstructions: the paper only summarises them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np

from reelmatch.arrays import Array, Arrays
from reelmatch.errors import ReelmatchError
from reelmatch.methods.interface import Fingerprint, References
from reelmatch.methods.likeness import most_alike
from reelmatch.records import Likeness, VideoInfo
from reelmatch.video.decode import at_most, open_video

_BLOCK_PAIRS = np.transpose(np.triu_indices(9, 1))  # the 36 comparisons within a 3 x 3 grid
# What `ConditionalEntropy.fit` picks on the footage that trained the shipped mixture.
_CHOSEN = (19, 35, 33, 1, 11, 28, 2, 23)
_SHINGLE = 3
_ROWS, _AXES, _RIDGE = 64, 4, 1.0  # with few rows for each axis, unrelated videos would correlate


@dataclass(frozen=True)
class ConditionalEntropy:
    """B_CE: a byte of grey-level comparisons a second, and a histogram of three-byte shingles."""

    model: Arrays = field(default_factory=lambda: {"comparisons": np.array(_CHOSEN)})
    name: str = "b-ce"
    kind: str = "ordinal-shingles-1"

    def with_model(self, model: Arrays) -> Self:
        return replace(self, model=model)

    def fingerprint(self, path: Path) -> Fingerprint:
        info, blocks = _block_means(path, rate=1, side=3)
        codes = np.packbits(_comparisons(blocks)[:, self.model["comparisons"]], axis=1)
        return Fingerprint(info, shingle_histogram(codes[:, 0]))

    def index(self, fingerprints: Iterable[tuple[int, Fingerprint]]) -> Arrays:
        """An inverted file: every video's entries, sorted by shingle."""
        entries = [np.zeros(0, [("shingles", "u4"), ("shares", "f4"), ("videos", "i8")])]
        for video, fingerprint in fingerprints:
            shingles, shares = fingerprint.arrays["shingles"], fingerprint.arrays["shares"]
            columns = [shingles, shares, np.full(len(shingles), video)]
            entries.append(np.rec.fromarrays(columns, dtype=entries[0].dtype))
        table = np.sort(np.concatenate(entries), order="shingles")
        return {name: table[name].copy() for name in ("shingles", "shares", "videos")}

    def rank(self, path: Path, references: References, top: int) -> list[Likeness]:
        """Scores are histogram intersections, from 0 to 1."""
        query = self.fingerprint(path).arrays
        videos = np.array(sorted(references.videos), np.int64)

        def intersections(segment: Arrays) -> Array:
            scores = np.zeros(len(videos))
            starts = np.searchsorted(segment["shingles"], query["shingles"], "left")
            stops = np.searchsorted(segment["shingles"], query["shingles"], "right")
            for start, stop, share in zip(starts, stops, query["shares"], strict=True):
                holders = segment["videos"][start:stop]
                live = np.isin(holders, videos)
                shared = np.minimum(segment["shares"][start:stop][live], share)
                scores[np.searchsorted(videos, holders[live])] += shared
            return scores

        totals = sum(references.each_segment(intersections), np.zeros(len(videos)))
        return most_alike(path, references, videos, totals, top)

    def sample(self, path: Path, count: int) -> Array:
        comparisons = _comparisons(_block_means(path, rate=1, side=3)[1])
        return comparisons[np.random.default_rng(0).permutation(len(comparisons))[:count]]

    def fit(self, samples: Array, components: int | None) -> Arrays:
        """Pick 8 comparisons, each the least predictable from those before it."""
        chosen: list[int] = []
        for _ in range(8):
            others = (other for other in range(len(_BLOCK_PAIRS)) if other not in chosen)
            chosen.append(max(others, key=lambda other: _entropy(samples[:, [*chosen, other]])))
        return {"comparisons": np.array(chosen)}


@dataclass(frozen=True)
class CanonicalCorrelation:
    """A stand-in for B_CCA: how well two videos' grey levels correlate from start to end."""

    model: Arrays = field(default_factory=dict)
    name: str = "b-cca"
    kind: str = "whitened-course-1"

    def with_model(self, model: Arrays) -> Self:
        return self

    def fingerprint(self, path: Path) -> Fingerprint:
        info, blocks = _block_means(path, rate=5, side=8)
        edges = np.linspace(0, len(blocks), _ROWS + 1).astype(int)
        rows = [blocks[a : max(b, a + 1)].mean(axis=0) for a, b in pairwise(edges)]
        return Fingerprint(info, {"course": whitened(np.array(rows), _AXES, _RIDGE)})

    def index(self, fingerprints: Iterable[tuple[int, Fingerprint]]) -> Arrays:
        courses = {video: fingerprint.arrays["course"] for video, fingerprint in fingerprints}
        return {
            "videos": np.array(list(courses), np.int64),
            "courses": np.array(list(courses.values()), np.float32).reshape(-1, _ROWS, _AXES),
        }

    def rank(self, path: Path, references: References, top: int) -> list[Likeness]:
        """Scores are mean canonical correlations, from 0 to 1."""
        query = self.fingerprint(path).arrays["course"]

        def scored(segment: Arrays) -> tuple[Array, Array]:
            return segment["videos"], correlations(query, segment["courses"])

        found = [scored(self.index([])), *references.each_segment(scored)]
        videos, scores = map(np.concatenate, zip(*found, strict=True))
        live = np.isin(videos, list(references.videos))
        return most_alike(path, references, videos[live], scores[live], top)


BASELINES = ("b-ce", "b-cca")


def named(name: str) -> ConditionalEntropy | CanonicalCorrelation:
    if name not in BASELINES:
        raise ReelmatchError(f"there is no baseline {name!r}; choose from {', '.join(BASELINES)}")
    return ConditionalEntropy() if name == "b-ce" else CanonicalCorrelation()


def shingle_histogram(codes: Array) -> Arrays:
    """The distinct runs of three bytes, and each one's share of all the runs."""
    codes = np.pad(codes, (0, max(0, _SHINGLE - len(codes))), "edge").astype(np.uint32)
    shingles, counts = np.unique(
        codes[:-2] << 16 | codes[1:-1] << 8 | codes[2:], return_counts=True
    )
    return {"shingles": shingles, "shares": (counts / counts.sum()).astype(np.float32)}


def whitened(rows: Array, axes: int, ridge: float) -> Array:
    """The rows on their main axes, scaled so that X'Y is (Cxx + eI)^-1/2 Cxy (Cyy + eI)^-1/2."""
    directions, lengths, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    shrinkage = lengths / np.sqrt(lengths**2 + ridge * len(rows))
    return (directions * shrinkage)[:, :axes].astype(np.float32)


def correlations(course: Array, courses: Array) -> Array:
    """The mean canonical correlation between one whitened video and each of many."""
    return np.linalg.svd(course.T @ courses, compute_uv=False).mean(axis=-1)


def _block_means(path: Path, rate: float, side: int) -> tuple[VideoInfo, Array]:
    """The mean grey levels on a square grid, as (pictures, side * side)."""
    with open_video(path) as video:
        pictures = (frame.grey((side * 16, side * 16)) for frame in at_most(rate, video.frames()))
        means = [p.reshape(side, 16, side, 16).mean((1, 3), np.float32).ravel() for p in pictures]
        return video.info, np.array(means)


def _comparisons(blocks: Array) -> Array:
    return blocks[:, _BLOCK_PAIRS[:, 0]] > blocks[:, _BLOCK_PAIRS[:, 1]]


def _entropy(rows: Array) -> float:
    shares = np.unique(rows, axis=0, return_counts=True)[1] / len(rows)
    return float(-np.sum(shares * np.log2(shares)))
