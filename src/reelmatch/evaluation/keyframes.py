"""The binary paper's Figure 4: how well each feature finds a keyframe's near-duplicate."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from reelmatch.activity import Listener
from reelmatch.arrays import Array
from reelmatch.errors import ReelmatchError
from reelmatch.evaluation.datasets import Files
from reelmatch.evaluation.ids import unguarded
from reelmatch.evaluation.score import Figures
from reelmatch.evaluation.tables import fault, read_records
from reelmatch.features.codes import BGIST, BPHOG, CODE_SIDE, frame_codes, projections
from reelmatch.features.colour import hsv_histogram
from reelmatch.features.gist import gist
from reelmatch.features.phog import phog
from reelmatch.features.spectral import fit_spectral_hash, spectral_hash
from reelmatch.library import workers
from reelmatch.video.decode import open_video
from reelmatch.video.files import find_pictures

PAIR_LISTS = ("pairs.csv", "pairs.txt")
TOP = 30

Distance = Callable[[Array, Array], Array]  # from one row to each of many


def _manhattan(row: Array, rows: Array) -> Array:
    return np.abs(rows - row).sum(axis=1)


def _chi_square(row: Array, rows: Array) -> Array:
    return ((rows - row) ** 2 / (rows + row + 1e-12)).sum(axis=1)


def _euclidean(row: Array, rows: Array) -> Array:
    return np.linalg.norm(rows - row, axis=1)


def _hamming(row: Array, rows: Array) -> Array:
    return np.bitwise_count(rows ^ row).sum(axis=1)


def _hashed(feature: Callable[[Array], Array], bits: int, pictures: Array) -> Array:
    """As in the paper, the hash is trained on the very pictures that it codes."""
    values = feature(pictures)
    return spectral_hash(values, fit_spectral_hash(values, bits))


def _projected(words: slice, balanced: bool, pictures: Array) -> Array:
    return frame_codes(pictures, projections(balanced=balanced))[:, words]


_OF_GREY: dict[str, tuple[Callable[[Array], Array], Distance]] = {
    "phog": (phog, _chi_square),
    "gist": (gist, _euclidean),
    "sh-phog": (partial(_hashed, phog, 504), _hamming),
    "sh-gist": (partial(_hashed, gist, 512), _hamming),
    "bphog-raw": (partial(_projected, BPHOG, False), _hamming),
    "bgist-raw": (partial(_projected, BGIST, False), _hamming),
    "bphog": (partial(_projected, BPHOG, True), _hamming),
    "bgist": (partial(_projected, BGIST, True), _hamming),
}
FEATURES = ("ch", *_OF_GREY)


def cumulative_accuracy(rows: Array, distance: Distance, pairs: Sequence[Sequence[int]]) -> Array:
    """For k from 1 to `TOP`, the share of paired pictures with a partner among their nearest k.

    A stranger as near as the partner ranks before it.
    """
    partners: dict[int, list[int]] = {}
    for first, second in pairs:
        partners.setdefault(first, []).append(second)
        partners.setdefault(second, []).append(first)
    before = []
    for query, wanted in partners.items():
        distances = distance(rows[query], rows)
        before.append(np.sum(np.delete(distances, [query, *wanted]) <= distances[wanted].min()))
    return np.mean(np.array(before)[:, None] < np.arange(1, TOP + 1), axis=0)


def compare_features(
    pair_list: Path, features: Sequence[str], out: Path, listener: Listener
) -> Figures:
    """Over the pictures under the list's folder, but for the plots in `out`."""
    for name in features:
        if name not in FEATURES:
            raise ReelmatchError(f"there is no feature {name!r}; choose from {', '.join(FEATURES)}")
    folder = pair_list.parent
    pictures = find_pictures(folder, listener.on_problem)
    paths = sorted(path for path in pictures if path.parent.resolve() != out.resolve())
    named = _read_pairs(pair_list, Files(folder, paths))
    read = dict(sorted(workers.run(_read, paths, "Reading pictures", listener)))
    places = {path: place for place, path in enumerate(read)}
    pairs = [[places.get(folder / name, -1) for name in pair] for pair in named]
    if not (pairs := [pair for pair in pairs if -1 not in pair]):
        raise ReelmatchError(f"{pair_list}: it names no pair of readable pictures")
    colours, greys = (np.array(column) for column in zip(*read.values(), strict=True))
    methods = {}
    for name in features:
        if name == "ch":
            accuracy = cumulative_accuracy(colours, _manhattan, pairs)
        else:
            describe, distance = _OF_GREY[name]
            accuracy = cumulative_accuracy(describe(greys), distance, pairs)
        methods[name] = {f"top_{k}": float(accuracy[k - 1]) for k in (1, 5, 10, TOP)}
        methods[name] |= {"cumulative_accuracy": accuracy.tolist()}
    return {"layout": "keyframes", "pictures": len(read), "pairs": len(pairs), "methods": methods}


def _read_pairs(path: Path, files: Files) -> list[list[str]]:
    pairs = []
    form = "a picture", "its near-duplicate"
    records = read_records(path, form, spaces=path.suffix.lower() == ".txt")
    for row, (line, cells) in enumerate(records):
        found = [name for cell in cells if (name := files.find(unguarded(cell), path, line))]
        if row == 0 and not found and not any("." in cell for cell in cells):
            continue  # a header
        if len(found) < 2:
            raise fault(path, line, f"there is no picture {list(files.absent)[-1]!r}")
        if found[0] == found[1]:
            raise fault(path, line, "a picture is paired with itself")
        pairs.append(found)
    return pairs


def _read(path: Path) -> tuple[Array, Array]:
    with open_video(path) as video:
        frame = next(video.frames())
        return hsv_histogram(frame.rgb(frame.display.size(256))), frame.grey((CODE_SIDE,) * 2)
