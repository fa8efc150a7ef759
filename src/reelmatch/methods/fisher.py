"""The shot paper's methods: rank videos by the Fisher vectors of their shots."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from reelmatch import activity
from reelmatch.arrays import Array, Arrays, shipped_model
from reelmatch.errors import ReelmatchError
from reelmatch.features.dense_sift import DIMENSIONS, dense_sift
from reelmatch.features.fisher import Mixture, code_distances, improved, to_code, unit
from reelmatch.features.shots import Keyframe, Shot, ShotStills, Still, split, still
from reelmatch.features.views import content_box, cut_out
from reelmatch.matching import ranking
from reelmatch.methods.interface import Fingerprint, References
from reelmatch.methods.likeness import most_alike
from reelmatch.records import Likeness
from reelmatch.video.decode import Video, open_video
from reelmatch.video.files import PathLike, as_paths

NAMES = ("f-av", "s-agg", "a-kf", "c-sh")
RANKINGS = ("vote", "hmm")
COMPONENTS = (64, 128, 256)

SIDE = 128  # pictures are squeezed into a square, which undoes any change of aspect ratio
CELLS = (4, 6, 8)  # the sides of a descriptor's cells at each scale, in pixels
_LEAST_CONTRAST = 0.25  # grey levels a pixel
_DEFAULT_COMPONENTS = 128
_SAMPLES_PER_COMPONENT = 10


@dataclass(frozen=True)
class Fisher:
    """`name` chooses what is stored for a shot, and `ranking` how stored vectors are scored."""

    name: str
    ranking: str = "vote"
    model: Arrays = field(default_factory=lambda: shipped_model("mixture"), repr=False)

    def __post_init__(self) -> None:
        for option, choices in (("name", NAMES), ("ranking", RANKINGS)):
            if (value := getattr(self, option)) not in choices:
                raise ReelmatchError(f"{option} is {value!r}; choose from {', '.join(choices)}")

    @property
    def kind(self) -> str:
        return f"fisher-1-{self.name}"

    def with_model(self, model: Arrays) -> Self:
        if not _is_mixture(model):
            raise ReelmatchError(
                f"the model is not a mixture: make one with `reelmatch train --method {self.name}`"
            )
        return replace(self, model=model)

    def fingerprint(self, path: Path) -> Fingerprint:
        """Its `codes` are uint64 (vectors, words), in the order of the video."""
        with open_video(path) as video:
            codes = [to_code(v, self.model["flips"]) for v in self.vectors(read_shots(video))]
            if not codes:
                activity.warn(path, "its pictures are blank, so it resembles no other video")
            return Fingerprint(video.info, {"codes": self._stacked(codes)})

    def vectors(self, shots: Iterable[ShotStills]) -> Iterator[Array]:
        """Unit Fisher vectors: one for each shot or, with a-kf, each keyframe. Blanks give none."""
        mixture = Mixture(self.model["weights"], self.model["means"], self.model["deviations"])
        for shot in shots:
            frames = describe([shot.middle] if self.name == "c-sh" else shot.stable)
            yield from aggregate(self.name, [mixture.gradient(found) for found in frames])

    def index(self, fingerprints: Iterable[tuple[int, Fingerprint]]) -> Arrays:
        codes = {video: fingerprint.arrays["codes"] for video, fingerprint in fingerprints}
        return {
            "videos": np.array(list(codes), np.int64),
            "starts": np.cumsum([0, *map(len, codes.values())]),
            "codes": self._stacked(codes.values()),
        }

    def rank(self, path: Path, references: References, top: int) -> list[Likeness]:
        query = self.fingerprint(path).arrays["codes"]
        return most_alike(path, references, *self.scores(query, references), top)

    def scores(self, query: Array, references: References) -> tuple[Array, Array]:
        """The references' numbers, and their votes or log-likelihoods per code of the query."""
        distances, live = code_distances(len(self.model["flips"])), list(references.videos)

        def compared(segment: Arrays) -> tuple[Array, ranking.Comparison]:
            spans = np.column_stack([segment["starts"][:-1], segment["starts"][1:]])
            wanted = np.isin(segment["videos"], live) & (spans[:, 1] > spans[:, 0])
            part = ranking.compare(query, segment["codes"], spans[wanted], distances)
            return segment["videos"][wanted], part

        if not len(query) or not (found := references.each_segment(compared)):
            return np.zeros(0, np.int64), np.zeros(0)
        videos, parts = zip(*found, strict=True)
        if self.ranking == "hmm":
            totals = np.concatenate([part.likelihood for part in parts])
        else:
            farthest = np.max([part.farthest for part in parts], axis=0)
            totals = ranking.votes(np.concatenate([part.nearest for part in parts]), farthest)
        return np.concatenate(videos), totals / len(query)

    def sample(self, path: Path, count: int) -> Array:
        """Descriptors drawn evenly from all the keyframes: those that draw the lowest lots."""
        random = np.random.default_rng(0)
        kept, lots = np.zeros((0, DIMENSIONS), np.float32), np.zeros(0)
        with open_video(path) as video:
            for shot in read_shots(video):
                kept = np.concatenate([kept, *describe(shot.stable)])
                lots = np.concatenate([lots, random.random(len(kept) - len(lots))])
                winners = np.argsort(lots)[:count]
                kept, lots = kept[winners], lots[winners]
        return kept

    def fit(self, samples: Array, components: int | None) -> Arrays:
        components = _DEFAULT_COMPONENTS if components is None else components
        if components not in COMPONENTS:
            raise ReelmatchError(f"a mixture has 64, 128 or 256 components, not {components}")
        needed = components * _SAMPLES_PER_COMPONENT
        if (distinct := len(np.unique(samples, axis=0))) < needed:
            raise ReelmatchError(
                f"too little footage: {components} components need {needed} different descriptors, "
                f"and it gave {distinct}"
            )
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.mixture import GaussianMixture

        mixture = GaussianMixture(
            components,
            covariance_type="diag",
            reg_covar=1e-4,
            max_iter=30,  # further rounds hardly move the means
            init_params="k-means++",
            random_state=0,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            mixture.fit(samples.astype(np.float64))
        return {
            "weights": mixture.weights_.astype(np.float32),
            "means": mixture.means_.astype(np.float32),
            "deviations": np.sqrt(mixture.covariances_).astype(np.float32),
            "flips": np.random.default_rng(0).choice([-1, 1], mixture.means_.size).astype(np.int8),
        }

    def _stacked(self, codes: Iterable[Array]) -> Array:
        return np.vstack([np.zeros((0, len(self.model["flips"]) // 64), np.uint64), *codes])


def named(name: str) -> Fisher:
    return Fisher(name)


def shots(path: PathLike) -> list[Shot]:
    """A video's shots in order, each with its keyframes."""
    with open_video(*as_paths(path)) as video:
        found = [(s.first, s.last, tuple(k.place for k in s.stable)) for s in read_shots(video)]
        ends = [*(first.time for first, _, _ in found[1:]), video.info.seconds]
    return [
        Shot(first.time, end, first.frame, last.frame, keyframes)
        for (first, last, keyframes), end in zip(found, ends, strict=True)
    ]


def read_shots(video: Video) -> Iterator[ShotStills]:
    return split(
        still(Keyframe(frame.time, number, frame.intra), frame.grey((SIDE, SIDE)))
        for number, frame in enumerate(video.frames(rough=True))
    )


def describe(frames: Sequence[Still]) -> Iterator[Array]:
    """Dense SIFT inside the borders of one shot's frames, for each frame that has any detail."""
    box = content_box(np.array([frame.picture for frame in frames]))
    for frame in frames:
        picture = cut_out(frame.picture, box, (SIDE, SIDE))
        descriptors = np.concatenate([dense_sift(picture, c, _LEAST_CONTRAST) for c in CELLS])
        if len(descriptors):
            yield descriptors


def aggregate(name: str, gradients: Sequence[Array]) -> list[Array]:
    """A shot's vectors, from the gradient of each of its frames."""
    if gradients and name == "s-agg":  # equation 2
        return [improved(np.sum(gradients, axis=0))]
    vectors = [improved(gradient) for gradient in gradients]
    if gradients and name == "f-av":  # equation 3
        return [unit(np.mean(vectors, axis=0))]
    return vectors


def _is_mixture(model: Arrays) -> bool:
    count = np.size(model.get("weights", ()))
    table = ((count, DIMENSIONS), np.float32)
    layout = {
        "weights": ((count,), np.float32),
        "means": table,
        "deviations": table,
        "flips": ((count * DIMENSIONS,), np.int8),
    }
    return (
        count in COMPONENTS
        and {name: (array.shape, array.dtype) for name, array in model.items()} == layout
        and all(np.isfinite(array).all() for array in model.values())
        and all(np.all(model[name] > 0) for name in ("weights", "deviations"))
    )
