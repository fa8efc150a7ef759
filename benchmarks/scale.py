"""Search and upkeep as a library grows: an exam's references among synthetic fingerprints.

python benchmarks/scale.py EXAM FOLDER [--hours 4 40 400] [--queries 60]

EXAM holds refs/, queries/ and truth.csv. The libraries are made in FOLDER and kept for the next
run; 400 hours take 4 GB. Memory is read from Linux's /proc.
"""

import argparse
import csv
import io
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path

import numpy as np
from synthetic import Studio, harvest

from reelmatch import Library
from reelmatch.demo import scene
from reelmatch.features.landmarks import probes
from reelmatch.library.catalogue import File, Packed
from reelmatch.library.index import Index
from reelmatch.library.ingest import with_library_model
from reelmatch.methods.auto import Auto
from reelmatch.video.decode import at_most, open_video
from reelmatch.video.write import write_video

REPEATS = 3
STEP = 10  # videos indexed at once in `regrow`, which ends much like 1 but sooner


@dataclass(frozen=True)
class Run:
    output: str
    seconds: float
    cpu_seconds: float
    private_bytes: int


def run(library: Path, *arguments: object) -> Run:
    """One command in a new process. Its workers' time and memory count too."""
    command = [sys.executable, "-m", "reelmatch", *map(str, arguments), "--library", library]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        before, start, peak = os.times(), time.perf_counter(), 0
        process = subprocess.Popen([*command, "--format", "csv"], stdout=output, stderr=errors)
        while process.poll() is None:
            peak = max(peak, private_bytes(process.pid))
            time.sleep(0.02)
        seconds, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])
        if process.returncode:
            errors.seek(0)
            sys.exit(errors.read())
        output.seek(0)
        return Run(output.read(), seconds, cpu, peak)


def private_bytes(pid: int | str) -> int:
    """Of a process and its children. Mapped files do not count: the system can drop them."""
    with suppress(OSError, IndexError):
        own = int(Path(f"/proc/{pid}/status").read_text().split("RssAnon:")[1].split()[0])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return 1024 * own + sum(map(private_bytes, children))
    return 0


def fill(folder: Path, real: Path, hours: float, studio: Studio) -> None:
    """A copy of the `real` library, filled up through the catalogue and then indexed."""
    if folder.exists():
        return
    draft, start = folder.with_suffix(".draft"), time.process_time()
    shutil.copytree(real, draft)
    with Library(draft) as library:
        seconds = sum(reference.info.seconds for reference in library.list())
        for seed in count():
            if seconds >= hours * 3600:
                break
            fingerprint = studio.fingerprint(seed)
            file = File(f"/synthetic/{seed}.mp4", f"synthetic{seed}", 0, 0, f"0:{seed}", 0)
            library.catalogue.store(file, Auto.kind, Packed.of(fingerprint), reference=True)
            seconds += fingerprint.info.seconds
        stored = time.process_time()
        library.add([])
    draft.rename(folder)
    indexing = time.process_time() - stored
    print(f"{hours:g} hours: stored in {stored - start:.0f} CPU s, indexed in {indexing:.0f}")


def regrow(folder: Path) -> None:
    """Index the library anew as if its videos had come in `STEP` at a time."""
    shutil.rmtree(folder / "index")
    with Library(folder) as library:
        index = Index(library.catalogue, with_library_model(library.catalogue, Auto()))
        numbers, longest = sorted(library.catalogue.numbers(Auto.kind)), 0.0
        for stop in range(STEP, len(numbers) + STEP, STEP):
            start = time.process_time()
            index.covering(numbers[:stop])
            longest = max(longest, time.process_time() - start)
    print(
        f"  grown bit by bit: {len(segments(folder))} segments; longest merge {longest:.2f} CPU s"
    )


def likeness(real: Path, studio: Studio) -> None:
    """How often a real landmark meets those of other videos: real ones, then synthetic ones."""
    with Library(real) as library:
        numbers = sorted(library.catalogue.numbers(Auto.kind))
        videos = [library.catalogue.fingerprint(number) for number in numbers]
    made = [studio.fingerprint(seed) for seed in range(300)]
    for name, others in ("real", videos), ("synthetic", made):
        owners = np.repeat([*map(id, others)], [len(other.arrays["codes"]) for other in others])
        codes, words, key_codes = (
            np.concatenate([other.arrays[column] for other in others])
            for column in ("codes", "words", "key_codes")
        )
        filed, listed, near, pairs = probes(words)[:, 0].copy(), 0, 0, 0
        for video in videos:
            rows = np.random.default_rng(0).permutation(len(video.arrays["codes"]))[:40]
            ours = video.arrays["codes"][rows], probes(video.arrays["words"][rows])
            foreign = owners != id(video)
            for code, (a, b, c, d) in zip(*ours, strict=True):
                met = codes[((filed == a) | (filed == b) | (filed == c) | (filed == d)) & foreign]
                listed, pairs = listed + len(met), pairs + np.count_nonzero(foreign)
                near += np.count_nonzero(np.bitwise_count(met ^ code).sum(axis=1) <= 28)
        hours = sum(other.info.seconds for other in others) / 3600
        print(
            f"{name}: {len(codes) / hours:,.0f} landmarks and {len(key_codes) / hours:,.0f} "
            f"keyframes an hour; of a million, {1e6 * listed / pairs:.0f} share a list with a real "
            f"landmark and {1e6 * near / pairs:.0f} are near enough to vote"
        )


def join(paths: list[Path], target: Path) -> None:
    """The first 30 s of these videos, one after another."""

    def pictures():
        for path in paths:
            with open_video(path) as video:
                yield from (frame.rgb((640, 360)) for frame in at_most(25, video.frames()))

    if not target.exists():
        write_video(target, islice(pictures(), 30 * 25))


def segments(library: Path) -> dict[Path, int]:
    return {path: path.stat().st_size for path in library.rglob("*.segment")}


def upkeep(library: Path, video: Path) -> str:
    before, added, removed, written = segments(library), [], [], 0
    for _ in range(REPEATS):
        for runs, command in (added, "add"), (removed, "remove"):
            runs.append(run(library, command, video))
            after = segments(library)
            written = max(written, sum(after[path] for path in after.keys() - before.keys()))
            before = after
    return f"add {best(added)}; remove {best(removed)}; at most {written / 1e6:.2f} MB of index"


def best(runs: list[Run]) -> str:
    seconds, cpu = min(r.seconds for r in runs), min(r.cpu_seconds for r in runs)
    return f"{seconds:.2f} s, {cpu:.2f} CPU s, {max(r.private_bytes for r in runs) / 1e6:.0f} MB"


def time_queries(library: Path, queries: dict[str, Path]) -> None:
    for name, query in queries.items():
        print(f"  30 s {name}: {best([run(library, 'find', query) for _ in range(REPEATS)])}")


def recall(library: Path, truth: list[dict], queries: dict[str, Path]) -> str:
    done = run(library, "find", *(queries[row["query_id"]] for row in truth))
    copies = {(row["query_id"], row["ref_id"]): row for row in truth if row["ref_id"]}
    found = set()
    for row in csv.DictReader(io.StringIO(done.output)):
        pair = Path(row["query_id"]).stem, Path(row["ref_id"]).stem
        if true := copies.get(pair):
            starts, ends = (
                [float(r[key]) for r in (row, true)] for key in ("ref_start", "ref_end")
            )
            found |= {pair} if max(starts) < min(ends) else set()
    missed = [f"{query} ({copies[query, ref]['edit']})" for query, ref in copies.keys() - found]
    return f"{len(found)} of {len(copies)} in {done.cpu_seconds:.0f} CPU s; missed {sorted(missed)}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("exam", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--hours", type=float, nargs="+", default=[4, 40, 400])
    parser.add_argument("--queries", type=int, help="the first so many with a copy; default all")
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    folder, real, stock = options.folder, options.folder / "real", options.folder / "stock.npz"
    references = sorted((options.exam / "refs").iterdir())
    run(real, "add", *references)
    if not stock.exists():
        np.savez(stock, **harvest(references, Auto().model))
    studio = Studio(dict(np.load(stock)))
    likeness(real, studio)

    with (options.exam / "truth.csv").open(newline="", encoding="utf-8") as file:
        truth = list(csv.DictReader(file))
    queries = {path.stem: path for path in (options.exam / "queries").iterdir()}
    copies = [row for row in truth if row["ref_id"]][: options.queries]
    timed = {"with copies": folder / "copies.mp4", "with none": folder / "none.mp4"}
    for target, wanted in zip(timed.values(), [True, False], strict=True):
        join([queries[row["query_id"]] for row in truth if bool(row["ref_id"]) == wanted], target)
    write_video(newcomer := folder / "newcomer.mp4", scene(0, 0, 30))

    print(f"empty: {upkeep(folder / 'empty', newcomer)}")
    for hours in options.hours:
        fill(library := folder / f"{hours:g}-hours", real, hours, studio)
        with Library(library) as opened:
            videos = opened.catalogue.count_references()
        sizes, stored = segments(library).values(), (library / "catalogue.sqlite").stat().st_size
        print(
            f"{hours:g} hours: {videos:,} videos, catalogue {stored / 1e6:,.0f} MB, "
            f"index {sum(sizes) / 1e6:,.0f} MB in {len(sizes)} segments"
        )
        time_queries(library, timed)
        print(f"  {upkeep(library, newcomer)}")
        if copies:
            print(f"  recall: {recall(library, copies, queries)}")
        regrow(library)
        time_queries(library, timed)
        with Library(library) as opened:
            opened.check()  # which merges them again


if __name__ == "__main__":
    main()
