"""Working through a query's windows, and in each its candidates until they stop being copies."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from reelmatch import activity
from reelmatch.arrays import Array, Arrays
from reelmatch.errors import UnreadableVideo
from reelmatch.matching import geometry
from reelmatch.matching.footage import Footage
from reelmatch.matching.register import register
from reelmatch.methods.auto.copies import SURE, Copy, confirm, unclaimed
from reelmatch.methods.auto.describe import describe
from reelmatch.methods.auto.drifting import drifting_copies
from reelmatch.methods.auto.pair import Pair, chapter_span, copies_under
from reelmatch.methods.auto.propose import (
    LEAST_VOTES,
    Candidate,
    by_bareness,
    by_codes,
    by_landmarks,
)
from reelmatch.methods.auto.query import Window
from reelmatch.methods.auto.reference import Reel
from reelmatch.methods.interface import References

_LANDMARK_PATIENCE, _CODE_PATIENCE, _BARE_PATIENCE = 7, 2, 24  # false candidates in a row
_LEAST_CODE_VOTES, _LEAST_SUPPORT = 0.1, 4.5
_SKETCH_CODE_VOTES, _SKETCH_SUPPORT = 0.5, 8.0  # more, since checking these means decoding
_DRIFT_VOTES = 8.0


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
            found = [copy for some in latest.values() for copy in some]
            if window.footage.seconds_in(unclaimed(window.footage, found)) > 2:
                proposed = by_bareness(window.views, self._references)
                self._try(window, proposed, 0, _BARE_PATIENCE, latest)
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
                    copy = confirm(rough, query, self.reel(video), unclaimed(query))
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
        query, video, chapter = window.footage, candidate.video, candidate.chapter
        open_rows = _unexplained(query, known)
        if not open_rows.any() or video in self._unreachable:
            return
        pair = Pair(query, self.reel(video), chapter, self._threshold, self._tried[video, chapter])
        for warp, is_rival in _warps(window, candidate, pair.reel, open_rows):
            rows = open_rows if is_rival else open_rows & unclaimed(query, known)
            known += copies_under(warp, pair, rows)
        open_rows = _unexplained(query, known)
        is_alike = candidate.view is None and candidate.votes >= _DRIFT_VOTES
        if (
            is_alike
            and query.seconds_in(open_rows) >= 2
            and pair.reel.is_deep(*chapter_span(chapter))
        ):
            known += drifting_copies(window.landmarks_in(open_rows), pair)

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


def _unexplained(query: Footage, known: list[Copy]) -> Array:
    return unclaimed(query, [copy for copy in known if copy.score >= SURE])


def _warps(
    window: Window, candidate: Candidate, reel: Reel, open_rows: Array
) -> list[tuple[Array, bool]]:
    """Warps to try, and whether each may contest what the others have claimed.

    Under a pan, a shifted warp at another time can look almost as good as the true one.
    """
    span = chapter_span(candidate.chapter)
    if view := candidate.view:
        if not reel.is_deep(*span) and candidate.votes < _SKETCH_CODE_VOTES:
            return []
        return [(geometry.between(reel.content(*span), view.region, view.mirrored), True)]
    landmarks = window.landmarks_in(open_rows)
    if not reel.is_deep(*span):
        if not register(landmarks, reel.landmarks(*span), 1, _SKETCH_SUPPORT):
            return []
        reel.deepen(*span)
    fits = register(landmarks, reel.landmarks(*span), 3, _LEAST_SUPPORT)
    return [(fit.warp, fit.support > 0.6 * fits[0].support) for fit in fits]
