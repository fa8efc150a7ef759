"""The figures in docs/binary-paper.md.

python benchmarks/binary.py                     speed, on one core
python benchmarks/binary.py --unrelated FOLDER  distances between frames of different videos
python benchmarks/binary.py --exam FOLDER       accuracy on an exam's T1 to T10 queries
"""

import argparse
import csv
import runpy
import tempfile
import time
import timeit
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from reelmatch import activity
from reelmatch.evaluation.score import score
from reelmatch.features.codes import BGIST, BPHOG, CODE_SIDE, frame_codes, projections
from reelmatch.features.gist import gist
from reelmatch.matching import hamming
from reelmatch.matching.diagonals import best_diagonal, distance_strips
from reelmatch.matching.keyframe_pairs import keyframe_distances
from reelmatch.methods.binary import BinaryMethod
from reelmatch.methods.binary.method import decide
from reelmatch.methods.binary.tracks import even_pictures, query_tracks
from reelmatch.methods.interface import InMemory
from reelmatch.video.decode import open_video

FEATURES = {"bgist": BGIST, "bphog": BPHOG}
PUBLISHED = {"bgist_threshold": 170, "bphog_threshold": 170, "min_score": 0}
VARIANTS = {
    "defaults": {},
    "no minimum score": {"min_score": 0},
    "balanced, 170 bits, no minimum": PUBLISHED,
    "raw, 170 bits, no minimum": {**PUBLISHED, "balanced": False},
}


def milliseconds(job: Callable[[], object], repeats: int = 7) -> float:
    """The median CPU time, after a first run that may compile."""
    times = timeit.repeat(job, timer=time.process_time, number=1, repeat=repeats + 1)
    return 1000 * float(np.median(times[1:]))


def speed() -> None:
    plain_gist = runpy.run_path(str(Path(__file__).parents[1] / "tests/plain_gist.py"))[
        "plain_gist"
    ]
    rng, model = np.random.default_rng(0), projections()
    pictures = rng.integers(0, 256, (100, CODE_SIDE, CODE_SIDE), np.uint8)
    fast = milliseconds(lambda: gist(pictures)) / 100
    slow = milliseconds(lambda: list(map(plain_gist, pictures[:20]))) / 20
    print(
        f"both codes: {milliseconds(lambda: frame_codes(pictures, model)) / 100:.2f} ms a picture"
    )
    print(f"GIST: {fast:.2f} ms; plain FFT: {slow:.2f} ms; {slow / fast:.0f} times as fast")

    codes = rng.integers(0, 2**64, (12_000 * 50, 8), np.uint64)
    blocks, counts = hamming.to_blocks(codes), np.full(12_000, 50)
    spent = milliseconds(
        lambda: keyframe_distances(codes[:10], blocks, counts, 50, 3, 256).argsort()
    )
    print(f"shortlist over 12,000 references: {spent:.1f} ms")

    query, ref, usable = codes[:600], codes[:36_000], np.ones(36_000, bool)
    spent = milliseconds(
        lambda: best_diagonal(distance_strips(query, ref), usable[:600], usable, 115, 15)
    )
    print(f"Algorithm 1, a minute against an hour: {spent:.0f} ms")


def unrelated(folder: Path) -> None:
    for balanced in (False, True):
        samples = []
        for path in sorted(folder.iterdir()):
            arrays = BinaryMethod(balanced=balanced).fingerprint(path).arrays
            codes = arrays["codes"][arrays["usable"]]
            samples.append(codes[np.linspace(0, len(codes) - 1, min(50, len(codes))).astype(int)])
        video = np.repeat(np.arange(len(samples)), list(map(len, samples)))
        codes = np.vstack(samples)
        for feature, words in FEATURES.items():
            blocks = hamming.to_blocks(codes[:, words])
            apart = hamming.scan(codes[:, words], blocks, len(codes))[video[:, None] < video]
            print(
                f"{feature}, {balanced=}: {apart.mean():.0f} +/- {apart.std():.0f} bits; of "
                f"{len(apart)} pairs, {np.mean(apart < 170):.4%} under 170 and "
                f"{np.mean(apart < 115):.4%} under 115"
            )


def exam(folder: Path) -> None:
    with (folder / "truth.csv").open(newline="") as file:
        truth = [row for row in csv.DictReader(file) if row["edit"].startswith("T")]
    for balanced in (True, False):
        base, paths = BinaryMethod(balanced=balanced), sorted((folder / "refs").iterdir())
        references = InMemory(base, [p.stem for p in paths], list(map(base.fingerprint, paths)))
        queries = {}
        for row in truth:
            with open_video(folder / "queries" / f"{row['query_id']}.mp4") as video:
                queries[row["query_id"]] = query_tracks(even_pictures(video, base.rate), base.model)
        for label, changes in VARIANTS.items():
            method = replace(BinaryMethod(), **changes)
            if method.balanced != balanced:
                continue
            ranked = {
                feature: [
                    method.candidates(*query, references, feature) for query in queries.items()
                ]
                for feature in FEATURES
            }
            for name, features in {"bgist": ["bgist"], "bphog": ["bphog"], "bhg": FEATURES}.items():
                lists = zip(*(ranked[feature] for feature in features), strict=True)
                matches = filter(None, (decide(c, method.ratio, method.min_score) for c in lists))
                print(f"{label}, {name}: {summary(truth, map(asdict, matches))}")
        for feature in FEATURES:
            listed = [
                references.paths.index(row["ref_id"])
                in base.shortlist(queries[row["query_id"]], references, feature)
                for row in truth
                if row["ref_id"]
            ]
            print(f"{feature}, {balanced=}: {np.mean(listed):.2f} of copies shortlisted")


def summary(truth: list[dict[str, str]], matches: Iterable[dict[str, object]]) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        files = Path(scratch, "truth.csv"), Path(scratch, "found.csv")
        for path, rows in zip(files, (truth, matches), strict=True):
            with path.open("w", newline="") as file:
                writer = csv.DictWriter(file, [*truth[0], "score"], extrasaction="ignore")
                writer.writeheader()
                writer.writerows(rows)
        figures = score(*files)
    hits = " ".join(f"{edit}={part['hits']}" for edit, part in sorted(figures["by_edit"].items()))
    return (
        f"{figures['hits']} of {figures['copies']} found, {figures['false_alarms']} false alarms, "
        f"location F1 {figures['location_f1'] or 0:.3f} ({hits})"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--unrelated", type=Path)
    parser.add_argument("--exam", type=Path)
    arguments = parser.parse_args()
    activity.supervisor.threads = 1
    cv2.setNumThreads(1)
    threadpool_limits(1)
    if arguments.unrelated:
        unrelated(arguments.unrelated)
    elif arguments.exam:
        exam(arguments.exam)
    else:
        speed()
