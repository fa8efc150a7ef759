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
from concurrent.futures import ProcessPoolExecutor
from itertools import chain, repeat
from pathlib import Path

import cv2
from dupes import run_dupes

from reelmatch.demo import scene
from reelmatch.video.write import write_video

RATE, SECONDS = 10, 3
COMMON = 10**6  # the seed of the footage that files share


def make(kind: str, path: Path, number: int) -> None:
    if path.exists():
        return
    rng, draft = random.Random(number), path.with_name(f"draft-{path.name}")
    if kind == "identical" and number:
        shutil.copy(path.with_name("0.mp4"), draft)
    else:
        seeds = {"distinct": [number - (number % 50 == 1)], "intro": [COMMON, number]}
        pictures = chain(*(scene(seed, 0, SECONDS, RATE) for seed in seeds.get(kind, [COMMON])))
        size = 2 * rng.randint(120, 160), 2 * rng.randint(72, 90)
        resized = (cv2.resize(picture, size, interpolation=cv2.INTER_AREA) for picture in pictures)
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
