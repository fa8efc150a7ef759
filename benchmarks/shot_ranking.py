"""How well each method ranks a video's copies: mAP, bytes and query time.

python benchmarks/shot_ranking.py FOOTAGE WORK [--wild FOLDER] [--methods ...] [--components ...]

Each query is a programme of six shots from footage that no mixture was trained on. Its copies
have one picture edit each, and their shots kept, reordered, dropped or added to. Programmes draw
on the same files, so unrelated ones often share a scene. WORK keeps the videos and mixtures.
"""

import os

os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

import argparse
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, product
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np
from shot_footage import HEIGHT, TRAINING, UNCUT, WIDTH, excerpt, files, opening

from reelmatch import activity, train
from reelmatch.arrays import Array, unpack
from reelmatch.evaluation import baselines
from reelmatch.evaluation.retrieval import average_precision
from reelmatch.features.fisher import to_code
from reelmatch.matching.ranking import advance
from reelmatch.methods import fisher, resolve
from reelmatch.methods.interface import Fingerprint, InMemory, Ranker
from reelmatch.video.decode import open_video
from reelmatch.video.write import write_video

PROGRAMMES, SHOTS, COPIES = 24, 6, 3
ORDERS = ("kept", "reordered", "dropped", "added")
TIMED = 3  # queries


def warp(picture: Array, degrees: float, scale: float) -> Array:
    matrix = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), degrees, scale)
    return cv2.warpAffine(picture, matrix, (WIDTH, HEIGHT))


def caption(picture: Array) -> Array:
    picture = cv2.rectangle(picture.copy(), (0, HEIGHT - 36), (WIDTH, HEIGHT), (200, 20, 20), -1)
    picture = cv2.putText(picture, "BREAKING NEWS", (8, HEIGHT - 10), 0, 0.9, (255,) * 3, 2)
    return cv2.circle(picture, (WIDTH - 30, 28), 20, (255, 220, 0), 5)


GAMMA = (255 * np.linspace(0, 1, 256) ** 2.2).astype(np.uint8)
EDITS = {
    "tiny": lambda picture: cv2.resize(picture, (112, 64), interpolation=cv2.INTER_AREA),
    "gamma": lambda picture: cv2.LUT(picture, GAMMA),
    "boxed": lambda picture: warp(picture, 0, 0.7),
    "caption": caption,
    "zoomed": lambda picture: warp(picture, 0, 1.5),
    "tilted": lambda picture: warp(picture, 8, 1.15),
    "square": lambda picture: picture[:, (WIDTH - HEIGHT) // 2 : (WIDTH + HEIGHT) // 2],
    "mirrored": lambda picture: cv2.flip(picture, 1),
}


def build(footage: Path, folder: Path, seed: int) -> None:
    random = np.random.default_rng(seed)
    clips = [opening(path) for path in files(footage, sorted(set(UNCUT) - set(TRAINING)))]

    def draw(count: int) -> list[Array]:
        sources = random.choice(len(clips), count, replace=False)
        return [excerpt(clips[source], random.integers(25, 76), random) for source in sources]

    folder.mkdir(parents=True, exist_ok=True)
    for number in range(PROGRAMMES):
        shots = draw(SHOTS)
        write_video(folder / f"{number}-query.mp4", chain(*shots))
        for order in ORDERS:
            for edit in random.choice(list(EDITS), COPIES, replace=False):
                copy = list(shots)
                if order == "reordered":
                    random.shuffle(copy)
                elif order == "dropped":
                    copy = [copy[i] for i in sorted(random.permutation(SHOTS)[: SHOTS // 2])]
                elif order == "added":
                    for extra in draw(SHOTS // 2):
                        copy.insert(random.integers(len(copy) + 1), extra)
                pictures = map(EDITS[edit], chain(*copy))
                write_video(folder / f"{number}-{order}-{edit}.mp4", pictures, crf=30)
    (folder / "complete").touch()


def mixtures(footage: Path, work: Path, sizes: Sequence[int]) -> dict[int, fisher.Fisher]:
    shipped, trained = fisher.named("f-av"), {}
    for size in sizes:
        file = work / f"mixture-{size}.npz"
        if size == len(shipped.model["weights"]):
            trained[size] = shipped
            continue
        if not file.exists():
            train(files(footage, TRAINING), file, method="f-av", components=size)
        trained[size] = shipped.with_model(unpack(file.read_bytes()))
    return trained


def mean_ap(scores: Array, relevant: Array) -> float:
    """Both are (queries, references). Ties count against the method."""
    ids = np.arange(scores.shape[1]).astype(str)
    rankings = ids[np.lexsort((relevant, -scores))].tolist()
    return fmean(map(average_precision, rankings, (set(ids[row]) for row in relevant)))


def exact_score(query: Array, reference: Array, ranking: str) -> float:
    """The score from float32 vectors, to show what their one-bit codes cost."""
    distances = np.sqrt(np.maximum(2 - 2 * query @ reference.T, 0)).astype(float)
    if ranking == "vote":
        return -distances.min(axis=1).sum()
    paths = np.zeros(len(reference))
    return [advance(paths, row, step == 0) for step, row in enumerate(distances)][-1]


class Exam:
    def __init__(self, folder: Path) -> None:
        self.queries = sorted(folder.glob("*-query.mp4"))
        self.copies = sorted(set(folder.glob("*.mp4")) - set(self.queries))
        families = [[p.name.split("-")[0] for p in paths] for paths in (self.queries, self.copies)]
        self.relevant = np.equal.outer(*families)
        self.orders = np.array([path.name.split("-")[1] for path in self.copies])

    def library(self, method: Ranker, fingerprints: Sequence[Fingerprint]) -> InMemory:
        return InMemory(method, [str(path) for path in self.copies], fingerprints)

    def report(self, title: str, library: InMemory, scores: Array, exact: Array | None) -> None:
        """A column of one order leaves out the query's copies in the other orders."""
        cells = [title, f"{mean_ap(scores, self.relevant):.3f}"]
        cells.append("" if exact is None else f"{mean_ap(exact, self.relevant):.3f}")
        for order in ORDERS:
            hidden = self.relevant & (self.orders != order)
            cells.append(
                f"{mean_ap(np.where(hidden, -np.inf, scores), self.relevant ^ hidden):.3f}"
            )
        size = np.mean([sum(a.nbytes for a in f.arrays.values()) for f in library.fingerprints])
        library.method.rank(self.queries[0], library, 10)
        start = time.process_time()
        for query in self.queries[:TIMED]:
            library.method.rank(query, library, 10)
        cells += [f"{size:,.0f}", f"{(time.process_time() - start) / TIMED * 1e3:.0f}"]
        print("|", " | ".join(cells), "|", flush=True)


def fisher_variants(exam: Exam, variants: Sequence[fisher.Fisher]) -> None:
    """Decodes each video once for all the variants."""
    paths, vectors, infos = exam.queries + exam.copies, defaultdict(list), []
    for path in paths:
        with open_video(path) as video:
            shots = list(fisher.read_shots(video))
            infos.append(video.info)
        for number, method in enumerate(variants):
            vectors[number].append(np.array(list(method.vectors(shots))))
    split = len(exam.queries)
    for (number, variant), ranking in product(enumerate(variants), fisher.RANKINGS):
        method, full = replace(variant, ranking=ranking), vectors[number]
        codes = [np.array([to_code(v, method.model["flips"]) for v in rows]) for rows in full]
        fingerprints = [Fingerprint(i, {"codes": c}) for i, c in zip(infos, codes, strict=True)]
        library = exam.library(method, fingerprints[split:])
        scores = np.array([method.scores(query, library)[1] for query in codes[:split]])
        exact = np.array([[exact_score(q, r, ranking) for r in full[split:]] for q in full[:split]])
        title = f"{method.name} {len(method.model['weights'])} {ranking}"
        exam.report(title, library, scores, exact)


def other_method(exam: Exam, method: Ranker) -> None:
    library = exam.library(method, [method.fingerprint(path) for path in exam.copies])

    def scores(query: Path) -> Iterator[float]:
        found = {row.ref_id: row.score for row in method.rank(query, library, len(exam.copies))}
        return (found.get(path, -1e9) for path in library.paths)

    exam.report(method.name, library, np.array([[*scores(q)] for q in exam.queries]), None)


def wild_families(method: Ranker, footage: Path, wild: Path) -> None:
    """Each file under `wild` against all other files. Its folder names its family."""
    queries = sorted(wild.glob("*/*"))
    paths = sorted(footage.iterdir()) + queries
    families = {str(p): p.parent.name if p in queries else p.stem for p in paths}
    library = InMemory(method, list(families), [method.fingerprint(path) for path in paths])
    right = 0
    for query in queries:
        others = [row.ref_id for row in method.rank(query, library, 2) if row.ref_id != str(query)]
        right += bool(others) and families[others[0]] == families[str(query)]
    print(f"{method.name}: own family first for {right} of {len(queries)} wild files")


def ranker(name: str) -> Ranker:
    return baselines.named(name) if name in baselines.BASELINES else resolve(name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--wild", type=Path, help="test on this folder of families instead")
    parser.add_argument("--methods", nargs="+", default=[*fisher.NAMES, "b-ce", "b-cca", "auto"])
    parser.add_argument("--components", nargs="+", type=int, default=[128])
    parser.add_argument("--seed", type=int, default=11)
    options = parser.parse_args()
    activity.supervisor.threads = 1
    cv2.setNumThreads(1)
    if options.wild:
        for name in options.methods:
            wild_families(ranker(name), options.footage, options.wild)
        return
    folder = options.work / f"seed-{options.seed}"
    if not (folder / "complete").exists():
        build(options.footage, folder, options.seed)
    exam = Exam(folder)
    print(f"| Method | mAP | In float32 | {' | '.join(ORDERS)} | Bytes a video | Query ms |")
    if names := [name for name in options.methods if name in fisher.NAMES]:
        trained = mixtures(options.footage, options.work, options.components).values()
        fisher_variants(exam, [replace(method, name=name) for name in names for method in trained])
    for name in options.methods:
        if name not in fisher.NAMES:
            other_method(exam, ranker(name))


if __name__ == "__main__":
    main()
