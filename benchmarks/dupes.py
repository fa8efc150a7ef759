"""The figures in docs/duplicates.md. Each run starts from an empty library.

python benchmarks/dupes.py families FOOTAGE WILD   WILD/NAME/* are versions of FOOTAGE/NAME.*
python benchmarks/dupes.py trims FOOTAGE [COUNT]   trimmed re-encodes that share 10 s
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import av

from reelmatch.collection.relations import components
from reelmatch.video.decode import open_video


def run_dupes(paths: list[Path]) -> tuple[list[dict], float, float]:
    """The whole command's rows, and its wall and CPU seconds."""
    with tempfile.TemporaryDirectory() as library:
        command = [sys.executable, "-m", "reelmatch", "dupes", "--format", "json"]
        before, start = os.times(), time.perf_counter()
        done = subprocess.run([*command, "--library", library, *paths], capture_output=True)
        wall, after = time.perf_counter() - start, os.times()
    if done.returncode:
        sys.exit(done.stderr.decode())
    return json.loads(done.stdout), wall, sum(after[2:4]) - sum(before[2:4])


def families(footage: str, wild: str) -> None:
    family = {str(path.resolve()): path.stem for path in Path(footage).iterdir()}
    family |= {str(path.resolve()): path.parent.name for path in Path(wild).glob("*/*")}
    rows, _, cpu = run_dupes([Path(footage), Path(wild)])
    pairs = {(row["query_id"], row["ref_id"]) for row in rows}
    wrong = sorted(pair for pair in pairs if family[pair[0]] != family[pair[1]])
    roots, groups = components(pairs), defaultdict(set)
    for path, name in family.items():
        groups[name].add(roots.get(path, path))
    names = {path.name for path in Path(wild).iterdir() if path.is_dir()}
    split = sorted(name for name in names if len(groups[name]) > 1)
    print(f"{len(names) - len(split)} of {len(names)} families whole; split: {split}")
    print(f"{len(wrong)} wrong pairs of {len(pairs)}: {wrong}; {cpu:.0f} CPU s")


def encode(
    source: Path, target: Path, start: float, end: float, width: int, spacing: float
) -> float:
    """Keyframes come every `spacing` seconds and nowhere else. Returns the seconds written."""
    with open_video(source) as video, av.open(target, "w") as container:
        options = {
            "preset": "veryfast",
            "crf": "26",
            "sc_threshold": "0",
            "g": str(round(25 * spacing)),
        }
        stream, count = container.add_stream("libx264", 25, options), 0
        for frame in video.frames():
            if not count:
                codec = stream.codec_context
                codec.width, codec.height = (side // 2 * 2 for side in frame.display.size(width))
            while start + count / 25 <= min(frame.time, end):
                picture = av.VideoFrame.from_ndarray(
                    frame.rgb((codec.width, codec.height)), "rgb24"
                )
                picture.pts, count = count, count + 1
                container.mux(stream.encode(picture))
            if frame.time > end:
                break
        container.mux(stream.encode())
    return count / 25


def trims(footage: str, count: str = "20") -> None:
    rng, expected = random.Random(0), {}
    sources = sorted(Path(footage).iterdir())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        for source in rng.sample(sources, len(sources)):
            with av.open(source) as container:
                seconds = min(40, (container.duration or 0) / av.time_base)
            if seconds < 18 or len(expected) == int(count):
                continue
            whole, trim = folder / f"{source.stem}.mp4", folder / f"{source.stem}-trim.mp4"
            spacings = rng.choices([0.5, 2, 10, 1000], k=2)
            start = rng.uniform(1, encode(source, whole, 0, seconds, 480, spacings[0]) - 10.2)
            encode(whole, trim, start, start + 10, 320, spacings[1])
            expected[str(trim), str(whole)] = source.stem, round(start, 1), spacings
        found = {frozenset([row["query_id"], row["ref_id"]]) for row in run_dupes([folder])[0]}
    missed = [about for pair, about in expected.items() if frozenset(pair) not in found]
    print(f"{len(expected) - len(missed)} of {len(expected)} found; missed: {missed}")


if __name__ == "__main__":
    parts = {"families": families, "trims": trims}
    if len(sys.argv) < 3 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    parts[sys.argv[1]](*sys.argv[2:])
