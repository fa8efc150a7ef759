"""Proposing the chapters of references that a window of the query may copy."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reelmatch.arrays import Array, Arrays
from reelmatch.features.landmarks import Landmarks, probes, unfold
from reelmatch.matching.hamming import nearest
from reelmatch.matching.inverted import LookUp
from reelmatch.matching.register import relative_frames, vote_weight
from reelmatch.methods.auto.index import CHAPTERS
from reelmatch.methods.auto.query import View
from reelmatch.methods.interface import References

LEAST_VOTES = 2.0  # below this, landmarks say no more than chance
UNRELATED_BITS = 500  # between the frame codes of two unrelated pictures

_RADIUS = 28  # bits, of a landmark's 128
_MOST_HITS = 6  # from one list of one segment
_MOST_VOTES = 24  # of one point, however many segments there are
_MOST_WEAK = 200  # candidates, unless more have the least votes; the weak only serve to rank
_CODE_RADIUS = 330  # bits, of the frame codes' 1,016
_TURNS, _SCALES = 12, 8  # bins


@dataclass(frozen=True)
class Candidate:
    video: int
    chapter: int
    votes: float
    view: View | None = None


def by_landmarks(landmarks: Landmarks, references: References, but: int = -1) -> list[Candidate]:
    """Chapters by the votes that agree on mirroring, turn, scale and rough position, best first.

    The video numbered `but` is left out.
    """
    words, ignored = probes(landmarks.words), range(but * CHAPTERS, (but + 1) * CHAPTERS)
    look_up = LookUp(landmarks.codes, words, _RADIUS, _MOST_HITS, _MOST_VOTES, ignored)
    found = references.each_segment(partial(_hits, look_up))
    if not sum(len(hits[0]) for hits in found):
        return []
    rows, distances, chapters, shapes, aspects = map(np.concatenate, zip(*found, strict=True))
    kept = look_up.kept(rows, distances)
    rows, distances, chapters = rows[kept], distances[kept], chapters[kept]
    shapes, aspects = shapes[kept], aspects[kept]
    ids, chapter = np.unique(chapters, return_inverse=True)
    videos = references.videos
    present = np.array([video in videos for video in (ids // CHAPTERS).tolist()])[chapter]
    # One vote for each point and chapter, worth less when the point matches many chapters.
    order = np.flatnonzero(present)
    pairs = rows[order].astype(np.int64) * len(ids) + chapter[order]
    ranked = np.argsort(pairs * 128 + distances[order])
    order = order[ranked[np.diff(pairs[ranked], prepend=-1) != 0]]
    rows, chapter = rows[order], chapter[order]
    weights = vote_weight(distances[order]) / np.sqrt(np.bincount(rows)[rows])
    places, frames = unfold(shapes[order], aspects[order].astype(np.float32))
    # A point that stays in place would otherwise repeat one chance vote on every keyframe.
    cell = (places * 8).astype(np.int64) @ np.array([1, 8])
    linear = relative_frames(landmarks.frames[rows], frames)
    votes = np.zeros(len(ids))
    for phase in (0.0, 0.5):
        bins, inverse = np.unique(
            (chapter * 2**16 + _pose(linear, landmarks.places[rows], places, phase)) * 64 + cell,
            return_inverse=True,
        )
        poses, pose = np.unique(bins // 64, return_inverse=True)
        np.maximum.at(
            votes, poses // 2**16, np.bincount(pose, np.log1p(2 * np.bincount(inverse, weights)))
        )
    count = max(np.count_nonzero(votes >= LEAST_VOTES), min(np.count_nonzero(votes), _MOST_WEAK))
    best = np.argsort(-votes, kind="stable")[:count]
    columns = *np.divmod(ids[best], CHAPTERS), votes[best]
    return [*map(Candidate, *(column.tolist() for column in columns))]


def _hits(look_up: LookUp, segment: Arrays) -> tuple[Array, ...]:
    rows, entries, distances = look_up.hits(segment)
    keyframes = segment["keyframes"][entries]
    return (
        rows,
        distances,
        segment["key_chapters"][keyframes],
        segment["shapes"][entries],
        segment["key_aspects"][keyframes],
    )


def _pose(linear: Array, ours: Array, theirs: Array, phase: float) -> Array:
    """A number below 2**16 for each correspondence's rough geometry. `phase` shifts the bins."""
    (a, b), (c, d) = linear.transpose(1, 2, 0)
    determinant = a * d - b * c
    flip = np.sign(determinant)
    turn = (
        np.floor(np.arctan2(flip * c - b, flip * a + d) / (2 * np.pi) * _TURNS + 0.5 + phase / 2)
        % _TURNS
    )
    scale = np.floor(np.log2(np.abs(determinant)) / 2 + 0.5 + phase / 2) % _SCALES
    x, y = (0.5 - theirs).T
    middle = ours + np.stack([a * x + b * y, c * x + d * y], axis=1)
    across, down = (np.floor(middle * 3 + phase / 2) % 16).T
    return ((((flip > 0) * _TURNS + turn) * _SCALES + scale) * 256 + across * 16 + down).astype(
        np.int64
    )


def by_codes(
    views: list[View],
    references: References,
    count: int = 4,
    radius: int = _CODE_RADIUS,
    among: str = "key",
) -> list[Candidate]:
    """Chapters with whole pictures like those of a view, best first.

    Each picture votes for those of its `count` nearest keyframes that lie within `radius`.
    """
    codes = np.concatenate([view.codes for view in views])
    owners = np.repeat(np.arange(len(views)), [len(view.codes) for view in views])
    best: dict[tuple[int, int, int], int] = {}
    for distances, chapters in references.each_segment(
        partial(_nearest, codes, count, radius, among)
    ):
        for row, k in np.argwhere(distances < radius).tolist():
            key = int(chapters[row, k]), int(owners[row]), row
            best.setdefault(key, int(distances[row, k]))
    votes: dict[tuple[int, int], float] = {}
    for (chapter, view, _), distance in best.items():
        votes[chapter, view] = votes.get((chapter, view), 0) + (1 - distance / radius) ** 2
    candidates = [
        Candidate(*divmod(chapter, CHAPTERS), total, views[view])
        for (chapter, view), total in votes.items()
        if chapter // CHAPTERS in references.videos
    ]
    return sorted(candidates, key=lambda candidate: -candidate.votes)


def by_bareness(views: list[View], references: References) -> list[Candidate]:
    """For the plain views, the chapters with few landmarks, however distant their codes are.

    Smoke, sky or a faint title has little that an edit leaves intact but the way it moves. Such
    chapters are rare, so the nearest can simply be tried.
    """
    plain = [view for view in views if view.is_plain]
    found = by_codes(plain, references, 16, UNRELATED_BITS, among="bare") if plain else []
    return [replace(candidate, votes=0) for candidate in found]  # no reason to decode a sketch


def _nearest(
    codes: Array, count: int, radius: int, among: str, segment: Arrays
) -> tuple[Array, Array]:
    chapters, blocks = segment[f"{among}_chapters"], segment[f"{among}_blocks"]
    distances, keyframes = nearest(codes, blocks, len(chapters), count, radius)
    return distances, chapters[keyframes]
