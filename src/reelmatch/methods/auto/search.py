"""Working through a query's windows, and in each its candidates until they stop being copies."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from reelmatch import activity
from reelmatch.arrays import Array, Arrays
from reelmatch.errors import UnreadableVideo
from reelmatch.matching import geometry
from reelmatch.matching.drift import Drift, find_drifts
from reelmatch.matching.footage import Footage
from reelmatch.matching.register import register
from reelmatch.methods.auto.describe import describe
from reelmatch.methods.auto.pair import (
    Copy,
    chapter_span,
    confirm,
    copies_along,
    copies_under,
    unclaimed,
)
from reelmatch.methods.auto.propose import LEAST_VOTES, Candidate, by_codes, by_landmarks
from reelmatch.methods.auto.query import Window
from reelmatch.methods.auto.reference import Reel
from reelmatch.methods.interface import References

_LANDMARK_PATIENCE, _CODE_PATIENCE = 7, 2  # false candidates in a row
_LEAST_CODE_VOTES, _LEAST_SUPPORT = 0.1, 4.5
_SKETCH_CODE_VOTES, _SKETCH_SUPPORT = 0.5, 8.0  # more, since checking these means decoding
_DRIFT_VOTES = 8.0
_SURE = 0.85  # a copy with this score leaves nothing to explain


class Search:
    """One query against the references."""

    def __init__(self, references: References, model: Arrays, threshold: float) -> None:
        self._references, self._model, self._threshold = references, model, threshold
        self._unreachable: set[int] = set()
        self._tried: dict[tuple[int, int], list[Array]] = defaultdict(list)  # in this window
        self.votes: dict[int, float] = defaultdict(float)  # of landmarks, by video
        self.reel = lru_cache(16)(self._load)

    def through(self, windows: Iterable[Window]) -> dict[int, list[Copy]]:
        """The copies by video, as each window saw them."""
        copies: dict[int, list[Copy]] = defaultdict(list)
        latest: dict[int, list[Copy]] = {}
        for window in windows:
            self._tried.clear()
            latest = self._followed(window.footage, latest)
            proposed = by_landmarks(window.landmarks, self._references)
            for video, votes in {c.video: c.votes for c in reversed(proposed)}.items():
                self.votes[video] += votes
            self._try(window, proposed, LEAST_VOTES, _LANDMARK_PATIENCE, latest)
            proposed = by_codes(window.views, self._references)
            self._try(window, proposed, _LEAST_CODE_VOTES, _CODE_PATIENCE, latest)
            for video in filter(latest.get, latest):
                copies[video] += latest[video]
        return copies

    def _followed(self, query: Footage, earlier: dict[int, list[Copy]]) -> dict[int, list[Copy]]:
        """The copies that go on from the window before."""
        found: dict[int, list[Copy]] = defaultdict(list)
        for video, copies in earlier.items():
            for placement in (c.placement for c in copies if c.placement.end > query.start + 3):
                rough = replace(placement, start=max(placement.start, query.start))
                with self._needing_file(video):
                    copy = confirm(rough, query, self.reel(video), unclaimed(query, []))
                    found[video] += [copy] if copy and copy.score >= self._threshold else []
        return found

    def _try(
        self,
        window: Window,
        candidates: list[Candidate],
        least: float,
        patience: int,
        found: dict[int, list[Copy]],
    ) -> None:
        misses = 0.0  # more chapters of a video that was found are cheap to try
        for candidate in candidates:
            if misses >= patience or candidate.votes < least:
                break
            activity.alive()
            known = found[candidate.video]
            count = len(known)
            with self._needing_file(candidate.video):
                self._check(window, candidate, known)
            misses = 0 if len(known) > count else misses + (0.25 if known else 1)

    def _check(self, window: Window, candidate: Candidate, known: list[Copy]) -> None:
        """Add the candidate's copies to those `known` of its video."""
        query = window.footage
        open_rows = unclaimed(query, [copy for copy in known if copy.score >= _SURE])
        if not open_rows.any() or candidate.video in self._unreachable:
            return
        tried = self._tried[candidate.video, candidate.chapter]
        for warp, is_rival in self._warps(window, candidate, open_rows):
            rows = open_rows if is_rival else open_rows & unclaimed(query, known)
            reel = self.reel(candidate.video)
            known += copies_under(
                warp, query, reel, candidate.chapter, rows, self._threshold, tried
            )
        if not candidate.view and candidate.votes >= _DRIFT_VOTES:
            known += self._drifting(window, candidate, known)

    def _drifting(self, window: Window, candidate: Candidate, known: list[Copy]) -> list[Copy]:
        """Copies under a changing warp, where much is alike but no one warp explained it."""
        query, reel = window.footage, self.reel(candidate.video)
        span = chapter_span(candidate.chapter)
        open_rows = unclaimed(query, [copy for copy in known if copy.score >= _SURE])
        if not reel.is_deep(*span) or open_rows.mean() * (query.end - query.start) < 2:
            return []
        landmarks = window.landmarks[open_rows[query.nearest(window.landmarks.times)]]
        drifts = list(find_drifts(landmarks, reel.landmarks(*span)))
        # Where the camera moves too, landmarks mislead, but a fixed warp holds for a while.
        if not known and (tried := self._tried[candidate.video, candidate.chapter]):
            fixed = geometry.affine_part(tried[0])
            drifts.append(Drift(fixed, np.zeros((3, 3)), query.start, query.end))
        along = partial(copies_along, query=query, reel=reel, chapter=candidate.chapter)
        return [copy for drift in drifts for copy in along(drift, threshold=self._threshold)]

    def _warps(
        self, window: Window, candidate: Candidate, open_rows: Array
    ) -> list[tuple[Array, bool]]:
        """Warps to try, and whether each may contest what the others have claimed.

        Under a pan, a shifted warp at another time can look almost as good as the true one.
        """
        reel, span = self.reel(candidate.video), chapter_span(candidate.chapter)
        if view := candidate.view:
            if not reel.is_deep(*span) and candidate.votes < _SKETCH_CODE_VOTES:
                return []
            return [(geometry.between(reel.content(*span), view.region, view.mirrored), True)]
        landmarks = window.landmarks
        if not open_rows.all():
            landmarks = landmarks[open_rows[window.footage.nearest(landmarks.times)]]
        if not reel.is_deep(*span):
            if not register(landmarks, reel.landmarks(*span), 1, _SKETCH_SUPPORT):
                return []
            reel.deepen(*span)
        fits = register(landmarks, reel.landmarks(*span), 3, _LEAST_SUPPORT)
        return [(fit.warp, fit.support > 0.6 * fits[0].support) for fit in fits]

    def _load(self, video: int) -> Reel:
        read = partial(describe, Path(self._references.videos[video]), self._model)
        return Reel(self._references.fingerprint(video), read)

    @contextmanager
    def _needing_file(self, video: int) -> Iterator[None]:
        try:
            yield
        except UnreadableVideo as error:
            self._unreachable.add(video)
            cause = f"unverified: a likely source, but only its sketch is at hand ({error.cause})"
            activity.warn(error.path, cause)
