"""The paper's three steps: codes, a shortlist by keyframes, then scoring and location."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np

from reelmatch import activity
from reelmatch.arrays import Array, Arrays
from reelmatch.errors import ReelmatchError
from reelmatch.features.codes import BGIST, BPHOG, projections
from reelmatch.matching import hamming
from reelmatch.matching.diagonals import best_diagonal, distance_strips
from reelmatch.matching.keyframe_pairs import keyframe_distances, keyframes
from reelmatch.methods.binary.tracks import Track, even_pictures, query_tracks, reference_track
from reelmatch.methods.interface import Fingerprint, References
from reelmatch.records import Match
from reelmatch.video.decode import open_video

_WORDS = {"bgist": BGIST, "bphog": BPHOG}
_BITS = {"bgist": 512, "bphog": 504}
_FEATURES = {"bgist": ("bgist",), "bphog": ("bphog",), "bhg": ("bgist", "bphog")}


@dataclass(frozen=True)
class BinaryMethod:
    """The paper's parameters. Those up to `ref_segments` shape the stored fingerprints."""

    name: str = "bhg"
    rate: float = 10.0  # frames a second
    seed: int = 0  # of the random projections
    balanced: bool = True  # see `features.codes.projections`
    ref_segments: int = 25  # phi
    query_segments: int = 5  # phi
    keyframe_pairs: int = 3
    shortlist_size: int = 10
    bgist_threshold: int = 115  # theta_d, in bits; the paper has 170
    bphog_threshold: int = 115
    min_length: int = 15  # theta_l, in frames
    ratio: float = 1.3
    min_score: float = 1.2  # stray matches score about 1
    stored_model: Arrays | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if self.name not in _FEATURES:
            raise ReelmatchError(f"name is {self.name!r}; choose from {', '.join(_FEATURES)}")
        if not 0 < self.rate <= 120:
            raise ReelmatchError(f"rate is {self.rate}; it must be over 0 and at most 120")
        for count in ("ref_segments", "query_segments", "keyframe_pairs", "shortlist_size"):
            if getattr(self, count) < 1:
                raise ReelmatchError(f"{count} is {getattr(self, count)}; it must be at least 1")

    @property
    def kind(self) -> str:
        bits = "balanced" if self.balanced else "raw"
        return f"binary-{self.rate:g}fps-{self.ref_segments}segments-{bits}-seed{self.seed}"

    @property
    def model(self) -> Arrays:
        return self.stored_model or projections(self.seed, balanced=self.balanced)

    def with_model(self, model: Arrays) -> Self:
        return replace(self, stored_model=model)

    def fingerprint(self, path: Path) -> Fingerprint:
        with open_video(path) as video:
            track = reference_track(even_pictures(video, self.rate), self.model)
            arrays = {"codes": track.codes, "usable": track.usable, "boxes": track.boxes}
            return Fingerprint(video.info, arrays)

    def index(self, fingerprints: Iterable[tuple[int, Fingerprint]]) -> Arrays:
        """Both codes' keyframes, in an equal number of rows for every video."""
        videos = []
        chosen: dict[str, list[Array]] = {feature: [] for feature in _WORDS}
        for video, fingerprint in fingerprints:
            videos.append(video)
            for feature, codes in chosen.items():
                codes.append(_keyframe_codes(_track(fingerprint), feature, self.ref_segments))
        index = {"videos": np.array(videos, np.int64)}
        for feature, codes in chosen.items():
            table = np.zeros((len(videos), 2 * self.ref_segments, 8), np.uint64)
            for slots, rows in zip(table, codes, strict=True):
                slots[: len(rows)] = rows
            index[f"{feature}_blocks"] = hamming.to_blocks(table.reshape(-1, 8))
            index[f"{feature}_counts"] = np.array([len(rows) for rows in codes], np.int64)
        return index

    def find(self, path: Path, references: References, min_score: float | None) -> list[Match]:
        """The one best copy, if it stands out. The paper reports at most one for a query."""
        with open_video(path) as video:
            tracks = query_tracks(even_pictures(video, self.rate), self.model)
        if len(tracks[0].codes) <= self.min_length:
            needed = (self.min_length + 1) / self.rate
            activity.warn(path, f"too short for {self.name}, which needs {needed:g} seconds")
        ranked = [self.candidates(str(path), tracks, references, f) for f in _FEATURES[self.name]]
        best = decide(ranked, self.ratio, self.min_score if min_score is None else min_score)
        return [replace(best, query_end=min(best.query_end, video.info.seconds))] if best else []

    def shortlist(self, tracks: Sequence[Track], references: References, feature: str) -> list[int]:
        """The references whose keyframes are nearest to those of any view, nearest first."""
        queries = [
            _keyframe_codes(t, feature, self.query_segments) for t in tracks if t.usable.any()
        ]
        slots, pairs, missing = 2 * self.ref_segments, self.keyframe_pairs, _BITS[feature] / 2

        def measured(segment: Arrays) -> tuple[Array, Array]:
            blocks, counts = segment[f"{feature}_blocks"], segment[f"{feature}_counts"]
            views = [keyframe_distances(q, blocks, counts, slots, pairs, missing) for q in queries]
            return segment["videos"], np.min(views, axis=0)

        if not queries or not (found := references.each_segment(measured)):
            return []
        videos, distances = map(np.concatenate, zip(*found, strict=True))
        ranked, present = videos[np.lexsort((videos, distances))], references.videos
        return list(islice(filter(present.__contains__, map(int, ranked)), self.shortlist_size))

    def candidates(
        self, query_id: str, tracks: Sequence[Track], references: References, feature: str
    ) -> list[Match]:
        """Algorithm 1's result for each shortlisted reference in its best view, best first."""
        found = []
        for video in self.shortlist(tracks, references, feature):
            ids, fingerprint = (query_id, references.videos[video]), references.fingerprint(video)
            matches = (self._locate(ids, track, fingerprint, feature) for track in tracks)
            if best := max(filter(None, matches), key=lambda match: match.score, default=None):
                found.append(best)
        return sorted(found, key=lambda match: -match.score)

    def _locate(
        self, ids: tuple[str, str], query: Track, fingerprint: Fingerprint, feature: str
    ) -> Match | None:
        ref, words = _track(fingerprint), _WORDS[feature]
        threshold = self.bgist_threshold if feature == "bgist" else self.bphog_threshold
        strips = distance_strips(query.codes[:, words], ref.codes[:, words])
        found = best_diagonal(strips, query.usable, ref.usable, threshold, self.min_length)
        if found is None:
            return None
        return Match(
            *ids,
            query_start=found.query_first / self.rate,
            query_end=(found.query_first + found.length) / self.rate,
            ref_start=found.ref_first / self.rate,
            ref_end=min((found.ref_first + found.length) / self.rate, fingerprint.info.seconds),
            score=found.score,
            mirrored=query.mirrored,
            query_region=query.region(found.query_first),
            ref_region=ref.region(found.ref_first),
        )


def named(name: str) -> BinaryMethod:
    """`bgist`, `bphog` or `bhg`, with its default parameters."""
    return BinaryMethod(name)


def decide(ranked: Iterable[Sequence[Match]], ratio: float, min_score: float) -> Match | None:
    """Put each feature's candidates, best first, to the ratio test, and take the higher score."""
    winners = [
        best
        for best, *others in filter(None, ranked)
        if best.score >= min_score and (not others or best.score > ratio * others[0].score)
    ]
    return max(winners, key=lambda match: match.score, default=None)


def _track(fingerprint: Fingerprint) -> Track:
    arrays = fingerprint.arrays
    return Track(arrays["codes"], arrays["usable"], arrays["boxes"])


def _keyframe_codes(track: Track, feature: str, segments: int) -> Array:
    codes = track.codes[track.usable, _WORDS[feature]]
    return codes[keyframes(codes, segments)]
