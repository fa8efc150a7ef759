"""Working through one window's candidates, until they stop turning out to be copies."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace

from reelmatch.matching import geometry
from reelmatch.matching.register import register
from reelmatch.methods.auto.pair import Copy, chapter_span, confirm, copies_under, unclaimed
from reelmatch.methods.auto.propose import Candidate, by_codes, by_landmarks
from reelmatch.methods.auto.query import Window
from reelmatch.methods.auto.reference import Reel
from reelmatch.methods.interface import References

_LANDMARK_PATIENCE, _CODE_PATIENCE = 12, 2  # false candidates in a row
_LEAST_VOTES, _LEAST_CODE_VOTES = 2.0, 0.1
_LEAST_SUPPORT = 6.0
_SURE = 0.6  # a copy with this score leaves nothing to explain


def search_window(
    window: Window,
    references: References,
    reel_of: Callable[[int], Reel | None],
    earlier: Mapping[int, list[Copy]],
    threshold: float,
) -> dict[int, list[Copy]]:
    """The copies in this window, by video. Those of the `earlier` window are followed on."""
    query = window.footage
    found: dict[int, list[Copy]] = defaultdict(list)
    for video, copies in earlier.items():
        for placement in (copy.placement for copy in copies):
            if placement.end > query.start + 3 and (reel := reel_of(video)):
                rough = replace(placement, start=max(placement.start, query.start))
                copy = confirm(rough, query, reel, unclaimed(query, []))
                found[video] += [copy] if copy and copy.score >= threshold else []

    def is_copy(candidate: Candidate) -> bool:
        known = found[candidate.video]
        open_rows = unclaimed(query, [copy for copy in known if copy.score >= _SURE])
        if not open_rows.any() or not (reel := reel_of(candidate.video)):
            return False
        before, span = len(known), chapter_span(candidate.chapter)
        if view := candidate.view:
            warps = [(geometry.between(reel.content(*span), view.region, view.mirrored), True)]
        else:
            landmarks = window.landmarks[open_rows[query.nearest(window.landmarks.times)]]
            fits = register(landmarks, reel.landmarks(*span), 3)
            # Under a pan, a shifted warp at another time can rival the true one: let both be scored.
            warps = [
                (fit.warp, fit.support > 0.6 * fits[0].support)
                for fit in fits
                if fit.support >= _LEAST_SUPPORT
            ]
        for warp, rival in warps:
            rows = open_rows if rival else open_rows & unclaimed(query, known)
            known += copies_under(warp, query, reel, candidate.chapter, rows, threshold)
        return len(known) > before

    for candidates, least, patience in (
        (by_landmarks(window.landmarks, references), _LEAST_VOTES, _LANDMARK_PATIENCE),
        (by_codes(window.views, references), _LEAST_CODE_VOTES, _CODE_PATIENCE),
    ):
        misses = 0
        for candidate in candidates:
            if misses == patience or candidate.votes < least:
                break
            if is_copy(candidate):
                misses = 0
            elif not found[candidate.video]:
                misses += 1
    return {video: copies for video, copies in found.items() if copies}
