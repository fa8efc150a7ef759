"""The default method, as the library sees it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from reelmatch.arrays import Array, Arrays, shipped_model
from reelmatch.errors import ReelmatchError
from reelmatch.features.codes import projections
from reelmatch.features.landmarks import HALF_WORDS, fit_vocabulary
from reelmatch.features.sift import sift
from reelmatch.matching import geometry
from reelmatch.matching.verify import THRESHOLD
from reelmatch.methods.auto.copies import Copy
from reelmatch.methods.auto.describe import KEYFRAME_AREA, describe, sketch
from reelmatch.methods.auto.index import build_index
from reelmatch.methods.auto.join import places, segments
from reelmatch.methods.auto.query import windows
from reelmatch.methods.auto.rank import rank
from reelmatch.methods.auto.reference import Reel
from reelmatch.methods.auto.search import Search
from reelmatch.methods.interface import Fingerprint, References
from reelmatch.records import Likeness, Match
from reelmatch.video.decode import at_most, open_video


@dataclass(frozen=True)
class Auto:
    """With `quick`, fingerprints are sketches."""

    quick: bool = False
    model: Arrays = field(default_factory=lambda: shipped_model("vocabulary"), repr=False)
    name = "auto"
    kind = "auto-1"
    revision = 2  # of the search. What another revision found is not taken from a cache.

    def with_model(self, model: Arrays) -> Self:
        return replace(self, model=model)

    def fingerprint(self, path: Path) -> Fingerprint:
        return (sketch if self.quick else describe)(path, self.model)

    def index(self, fingerprints: Iterable[tuple[int, Fingerprint]]) -> Arrays:
        return build_index(fingerprints)

    def find(self, path: Path, references: References, min_score: float | None) -> list[Match]:
        threshold = THRESHOLD if min_score is None else min_score
        search = Search(references, self.model, min(threshold, THRESHOLD))
        with open_video(path) as query:
            copies = search.through(windows(query, self.model))
            aspect = query.info.width / query.info.height
        matches = [
            _match(str(path), references.videos[video], copy, aspect, search.reel(video))
            for video, found in copies.items()
            for segment in segments(found)
            for copy in places(segment)
            if copy.score >= threshold
        ]
        return sorted(matches, key=lambda match: (match.query_start, -match.score, match.ref_id))

    def rank(self, path: Path, references: References, top: int) -> list[Likeness]:
        return rank(path, references, self.model, top)

    def sample(self, path: Path, count: int) -> Array:
        with open_video(path) as video:
            frames = at_most(1, video.frames(hurry=True))
            found = [sift(f.grey(f.display.size_of_area(KEYFRAME_AREA)), 100)[1] for f in frames]
        return np.random.default_rng(0).permutation(np.concatenate(found))[:count]

    def fit(self, samples: Array, components: int | None) -> Arrays:
        if components is not None:
            raise ReelmatchError("--components does not apply to the method auto")
        if len(samples) < 4 * HALF_WORDS:
            raise ReelmatchError("there is too little footage to train on; give a minute or more")
        return fit_vocabulary(samples) | projections()


def _match(query: str, reference: str, copy: Copy, query_aspect: float, reel: Reel) -> Match:
    placement = copy.placement
    in_query = np.array([placement.start, placement.end])
    in_reference = placement.to_reference(in_query).clip(0, reel.info.seconds)
    query_start, query_end, ref_start, ref_end = np.round([*in_query, *in_reference], 3).tolist()
    mirrored, turn = geometry.mirror_and_turn(placement.warp, reel.aspect, query_aspect)
    query_region, ref_region = geometry.shared_regions(placement.warp, copy.shown)
    return Match(
        query_id=query,
        ref_id=reference,
        query_start=query_start,
        query_end=query_end,
        ref_start=ref_start,
        ref_end=ref_end,
        score=round(copy.score, 3),
        speed=round(float(placement.speed), 3),
        mirrored=mirrored,
        rotation=round(turn, 1) + 0.0,  # never -0.0
        query_region=query_region,
        ref_region=ref_region,
    )
