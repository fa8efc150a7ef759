"""How the time and the output of `dupes` grow with the number of files.

python benchmarks/many_files.py FOLDER distinct 1000 10000   one file in 50 has a re-encoded copy
python benchmarks/many_files.py FOLDER intro 100 1000        all begin with the same 3 s
python benchmarks/many_files.py FOLDER copies 100 1000       all are encodings of one video
python benchmarks/many_files.py FOLDER identical 100 1000    all have the same bytes

The videos are generated into FOLDER, and kept there for the next run.
"""

import argparse
import os
import random
import shutil
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import chain, repeat
from pathlib import Path

import cv2
import numpy as np
from dupes import run_dupes

from reelmatch.video.write import write_video

RATE, SECONDS = 5, 3
COMMON = 10**6  # the seed of the footage that files share


def scene(seed: int) -> Iterator[np.ndarray]:
    """A pan over painted shapes, with a disc crossing it. Cheap, since thousands are needed."""
    rng = np.random.default_rng(seed)
    world = cv2.resize(rng.integers(40, 216, (9, 14, 3), np.uint8), (288, 176))
    corners = rng.integers(0, (288, 176), (90, 1, 2)) + rng.integers(-18, 18, (90, 4, 2))
    for outline, colour in zip(corners, rng.integers(0, 256, (90, 3)).tolist(), strict=True):
        cv2.fillPoly(world, [outline.astype(np.int32)], colour)
    ends = rng.integers(0, (64, 50, 224, 126), (2, 4))
    for x, y, *disc in np.linspace(*ends, RATE * SECONDS).astype(int).tolist():
        yield cv2.circle(world[y : y + 126, x : x + 224].copy(), disc, 12, colour, -1)


def make(kind: str, path: Path, number: int) -> None:
    if path.exists():
        return
    rng, draft = random.Random(number), path.with_name(f"draft-{path.name}")
    if kind == "identical" and number:
        shutil.copy(path.with_name("0.mp4"), draft)
    else:
        seeds = {"distinct": [number - (number % 50 == 1)], "intro": [COMMON, number]}
        pictures = chain(*map(scene, seeds.get(kind, [COMMON])))
        size = 2 * rng.randint(80, 96), 2 * rng.randint(46, 54)
        resized = (cv2.resize(picture, size) for picture in pictures)
        write_video(draft, resized, RATE, rng.randint(20, 30))
    draft.rename(path)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("kind", choices=["distinct", "intro", "copies", "identical"])
    parser.add_argument("counts", type=int, nargs="+")
    options = parser.parse_args()
    folder = (options.folder / options.kind).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{number}.mp4" for number in range(max(options.counts))]
    make(options.kind, paths[0], 0)
    with ProcessPoolExecutor() as pool:
        list(pool.map(make, repeat(options.kind), paths, range(len(paths)), chunksize=10))
    os.chdir(folder)  # short names keep the command line within the system's limit
    for count in options.counts:
        rows, wall, cpu = run_dupes([Path(path.name) for path in paths[:count]])
        groups, relations = {row["group"] for row in rows}, Counter(row["relation"] for row in rows)
        print(
            f"{count} files: {wall:.1f} s, {cpu:.1f} CPU s, {len(groups)} groups, "
            f"{len(rows)} rows {dict(relations)}",
            flush=True,
        )


if __name__ == "__main__":
    main()
