"""The speed of the shot paper's stages, on one core.

python benchmarks/shot_speed.py VIDEO_1080P...
"""

import os

os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

import argparse
import multiprocessing
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import av
import cv2
import numpy as np
from skimage.feature import fisher_vector
from sklearn.mixture import GaussianMixture

from reelmatch import activity
from reelmatch.features.dense_sift import DIMENSIONS, dense_sift, grid
from reelmatch.features.fisher import Mixture, improved
from reelmatch.methods.fisher import CELLS, COMPONENTS, RANKINGS, named, read_shots
from reelmatch.video.decode import open_video

VIDEOS, SHOTS = 12_790, 30


def best_seconds(job: Callable[[], object], rounds: int) -> float:
    def once() -> float:
        start = time.process_time()
        job()
        return time.process_time() - start

    return min(once() for _ in range(rounds))


def report(title: str, ours: float, rival: str, theirs: float) -> None:
    print(f"{title}: {ours * 1e3:.2f} ms; {rival} {theirs * 1e3:.2f} ms; {theirs / ours:.1f} times")


def stages(path: Path) -> None:
    with open_video(path) as video:
        picture = next(frame for shot in read_shots(video) for frame in shot.stable).picture
    # OpenCV's cells are 1.5 times a point's size.
    points = [
        cv2.KeyPoint(x, y, c / 1.5, 0) for c in CELLS for x, y in grid(picture.shape, c) * 1.0
    ]
    sift = cv2.SIFT.create()
    report(
        f"Dense SIFT, {len(points)} points",
        best_seconds(lambda: [dense_sift(picture, cell, 0) for cell in CELLS], 30),
        "OpenCV",
        best_seconds(lambda: sift.compute(picture, points), 30),
    )
    descriptors = np.concatenate([dense_sift(picture, cell, 0) for cell in CELLS])
    model = named("f-av").model
    mixture = Mixture(model["weights"], model["means"], model["deviations"])
    for precision in (np.float64, np.float32):
        theirs = GaussianMixture(len(mixture.weights), covariance_type="diag")
        theirs.weights_, theirs.means_, deviations, rows = (
            array.astype(precision)
            for array in (mixture.weights, mixture.means, mixture.deviations, descriptors)
        )
        theirs.covariances_, theirs.precisions_cholesky_ = deviations**2, 1 / deviations
        report(
            "Fisher encoding",
            best_seconds(lambda: improved(mixture.gradient(descriptors)), 100),
            f"scikit-image in {precision.__name__}",
            best_seconds(partial(fisher_vector, rows, theirs, improved=True), 100),
        )


def decode(path: Path) -> None:
    with av.open(str(path)) as container:
        container.streams.video[0].codec_context.thread_count = 1
        for _ in container.decode(video=0):
            pass


def adding(paths: list[Path]) -> None:
    method = named("f-av")
    method.fingerprint(paths[0])
    decoding = describing = 0.0
    for path in paths:
        decoding += best_seconds(partial(decode, path), 1)
        describing += best_seconds(partial(method.fingerprint, path), 1)
    print(f"Full decode: {decoding:.1f} s; fingerprints: {describing / decoding:.2f} times that")
    with tempfile.TemporaryDirectory() as library:
        command = [Path(sys.executable).with_name("reelmatch"), "add", "--method", "f-av"]
        one_core = {min(os.sched_getaffinity(0))}
        before = os.times()
        subprocess.run(
            [*command, "--library", library, *paths],
            check=True,
            capture_output=True,
            preexec_fn=lambda: os.sched_setaffinity(0, one_core),
        )
        after = os.times()
    used = sum(after[2:4]) - sum(before[2:4])
    print(f"The whole `add` command: {used / decoding:.2f} times that")


def rank_library(components: int, folder: Path) -> None:
    """Runs in a process of its own, to measure its memory."""
    codes = np.load(folder / "codes.npy", mmap_mode="r")
    segment = {"videos": np.arange(VIDEOS), "starts": np.arange(VIDEOS + 1) * SHOTS, "codes": codes}
    library = SimpleNamespace(
        videos=dict.fromkeys(range(VIDEOS)), each_segment=lambda apply: [apply(segment)]
    )
    query = np.array(codes[777 * SHOTS : 778 * SHOTS])
    for ranking in RANKINGS:
        model = {"flips": np.ones(components * DIMENSIONS)}
        method = replace(named("f-av"), ranking=ranking, model=model)
        videos, scores = method.scores(query, library)
        assert videos[scores.argmax()] == 777
        seconds = best_seconds(partial(method.scores, query, library), 2)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        print(f"Ranking {VIDEOS} videos, K={components}, {ranking}: {seconds:.2f} s, {peak:.2f} GB")


def large_library(components: int) -> None:
    random, words = np.random.default_rng(0), components * DIMENSIONS // 64
    with tempfile.TemporaryDirectory() as folder:
        with (Path(folder) / "codes.npy").open("wb") as file:
            header = {"descr": "<u8", "fortran_order": False, "shape": (VIDEOS * SHOTS, words)}
            np.lib.format.write_array_header_1_0(file, header)
            for _ in range(SHOTS):
                random.bit_generator.random_raw(VIDEOS * words).tofile(file)
        spawn = multiprocessing.get_context("spawn")
        process = spawn.Process(target=rank_library, args=(components, Path(folder)))
        process.start()
        process.join()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, nargs="+")
    paths = parser.parse_args().videos
    activity.supervisor.threads = 1
    cv2.setNumThreads(1)
    stages(paths[0])
    adding(paths)
    for components in COMPONENTS:
        large_library(components)


if __name__ == "__main__":
    main()
