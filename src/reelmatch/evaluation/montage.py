"""Planning one edited video from excerpts, and rendering it."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from reelmatch.arrays import Array
from reelmatch.evaluation.edits import Edit, choose
from reelmatch.evaluation.edits.clip import RATE, Clip, Size, Studio, boxed, scaled
from reelmatch.evaluation.footage import SHORTEST, Excerpt, Source, play

LONGEST = 12.0  # seconds of an excerpt


@dataclass(frozen=True)
class Montage:
    """Each track is a run of excerpts. Four tracks play at once, in a grid."""

    tracks: list[list[Excerpt]]
    size: Size
    edit: str = ""
    seed: int = 0

    @staticmethod
    def of(excerpt: Excerpt, edit: str = "", seed: int = 0) -> "Montage":
        return Montage([[excerpt]], excerpt.source.size, edit, seed)

    def copies(self) -> Iterator[tuple[str, tuple[float, float], tuple[float, float]]]:
        """Each excerpt of a reference: its id, its extent here, and its extent there."""
        for track in self.tracks:
            shown = 0
            for excerpt in track:
                if excerpt.source.ref_id:
                    here = shown / RATE, (shown + excerpt.count) / RATE
                    yield excerpt.source.ref_id, here, (excerpt.start, round(excerpt.end, 2))
                shown += excerpt.count


def dice_for(seed: int, name: str, number: int) -> np.random.Generator:
    """Dice of its own for each video, so that asking for other edits too does not change it."""
    return np.random.default_rng([seed, zlib.crc32(name.encode()), number])


def some(sources: Sequence[Source], count: int, dice: np.random.Generator) -> list[Source]:
    return [sources[place] for place in dice.permutation(len(sources))[:count]]


def plan(
    edit: Edit,
    cast: Sequence[Source],
    outsiders: Sequence[Source],
    padded: bool,
    dice: np.random.Generator,
) -> Montage:
    """Excerpts of the first of the `cast`, or of them all if the edit shows several videos."""

    def excerpt(source: Source, seconds: float, speed: float = 1.0) -> Excerpt:
        count = int(min(seconds, source.seconds / speed) * RATE)
        start = dice.random() * max(0.0, source.seconds - speed * count / RATE)
        return Excerpt(source, round(start, 2), count, speed)

    def padding() -> list[Excerpt]:
        return [excerpt(some(outsiders, 1, dice)[0], dice.uniform(1.5, 4))] if padded else []

    seconds, seed = dice.uniform(SHORTEST, LONGEST), int(dice.integers(2**32))
    if edit.layout == "grid":
        cells = list(cast)
        while len(cells) < 4:
            cells += some(outsiders, 4 - len(cells), dice)
        seconds = min(seconds, *(source.seconds for source in cells))
        tracks = [[excerpt(source, seconds)] for source in some(cells, 4, dice)]
        return Montage(tracks, cast[0].size, edit.name, seed)
    if edit.layout == "compilation":
        body = [excerpt(source, dice.uniform(3, 6)) for source in cast]
    elif edit.layout == "recut":
        whole = excerpt(cast[0], 2 * LONGEST)
        piece = replace(whole, count=whole.count * 2 // 5)
        body = [replace(piece, start=round(whole.end - piece.count / RATE, 2)), piece]
    else:
        body = [excerpt(cast[0], seconds, float(dice.choice(edit.speeds)))]
    return Montage([[*padding(), *body, *padding()]], cast[0].size, edit.name, seed)


def render(montage: Montage, outsiders: Sequence[Source]) -> Clip:
    dice = np.random.default_rng(montage.seed)

    def filler() -> Iterator[Array]:
        while True:
            yield from play(Excerpt.whole(some(outsiders, 1, dice)[0]))

    def pictures(track: list[Excerpt], size: Size) -> Iterator[Array]:
        return (boxed(picture, size) for picture in chain.from_iterable(map(play, track)))

    count = sum(excerpt.count for excerpt in montage.tracks[0])
    if len(montage.tracks) == 1:
        clip = Clip(montage.size, count, pictures(montage.tracks[0], montage.size))
    else:
        cell = scaled(montage.size, 2 / 3)
        cells = zip(*(pictures(track, cell) for track in montage.tracks), strict=True)
        grid = (np.vstack([np.hstack(four[:2]), np.hstack(four[2:])]) for four in cells)
        clip = Clip(scaled(cell, 2), count, grid)
    return choose([montage.edit])[0].apply(clip, Studio(dice, filler)) if montage.edit else clip
