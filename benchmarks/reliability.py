"""Kills, damaged files and a very long video, all generated. Needs Linux.

python benchmarks/reliability.py kills [COUNT]      # 200
python benchmarks/reliability.py damage [COUNT]     # 1000
python benchmarks/reliability.py length [MINUTES]   # 180, and a sixth of that
"""

import json
import multiprocessing
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import cv2

from reelmatch import Library, LibraryError, Listener, activity
from reelmatch.demo import scene
from reelmatch.library import worker
from reelmatch.library.shelf import Shelf
from reelmatch.methods import resolve
from reelmatch.video.write import write_video

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from awkward import encode

REELMATCH = [sys.executable, "-m", "reelmatch"]
FORKING = multiprocessing.get_context("fork")
FORMATS = {
    "h264.mp4": {},
    "fragmented.mp4": {"muxer_options": {"movflags": "frag_keyframe+empty_moov"}},
    "h264.mkv": {},
    "h264.ts": {},
    "h264.flv": {},
    "hevc.mkv": {"codec": "libx265"},
    "vp9.webm": {"codec": "libvpx-vp9"},
    "av1.mkv": {"codec": "libsvtav1"},
    "mpeg2.mpg": {"codec": "mpeg2video"},
    "mpeg4.avi": {"codec": "mpeg4"},
    "wmv2.wmv": {"codec": "wmv2"},
    "mjpeg.mov": {"codec": "mjpeg", "layout": "yuvj420p"},
    "animated.gif": {"codec": "gif", "layout": "rgb8"},
}


def small(seed, seconds, rate):
    for picture in scene(seed, 0, seconds, rate):
        yield cv2.resize(picture, (160, 90), interpolation=cv2.INTER_AREA)


def kills(folder, count=200):
    """SIGKILL at a uniformly random moment of making a library and adding to it three times.

    Starting Python would take most of that time, so here the writer and its workers are forked.
    """
    videos = [folder / f"{seed}.mp4" for seed in range(6)]
    for seed, video in enumerate(videos):
        write_video(video, small(seed, 2, 10), 10)
    method, rng = resolve("auto"), random.Random(0)
    cv2.setNumThreads(0)
    activity.supervisor.threads = 1
    method.fingerprint(videos[0])  # loads the kernels for all the forks
    worker.get_context = lambda _: SimpleNamespace(
        Pipe=FORKING.Pipe, Process=lambda env, **how: FORKING.Process(**how)
    )
    finished, place = FORKING.RawValue("i"), folder / "library"

    def add():
        os.setsid()
        with Library(place) as library:
            for start in (0, 2, 4):

                def note(progress, start=start):
                    if progress.stage == "Fingerprinting":
                        finished.value = start + progress.files_done

                library.add(videos[start : start + 2], listener=Listener(note))

    def run(seconds=None):
        """Whether the writer had to be killed."""
        finished.value = 0
        writer = FORKING.Process(target=add)
        writer.start()
        writer.join(seconds)
        writer.kill()
        with suppress(ProcessLookupError):
            os.killpg(writer.pid, signal.SIGKILL)
        writer.join()
        return writer.exitcode == -signal.SIGKILL

    def stored():
        """Each video's stored bytes, after a search through the index as it was left."""
        if not (place / "catalogue.sqlite").exists():
            return {}
        copy = shutil.copytree(place, folder / "copy")  # looking would repair the original
        try:
            with Library(copy, create=False) as library:
                sql = "SELECT path, arrays FROM files JOIN fingerprints USING (content)"
                found = dict(library.catalogue.database.execute(sql))
                for path in list(map(os.fsdecode, found))[-1:]:
                    matches = method.find(Path(path), Shelf(copy, method), None)
                    if [match.ref_id for match in matches] != [path]:
                        raise LibraryError(f"{path} is stored but is not found")
                library.check()
            return found
        finally:
            shutil.rmtree(copy)

    began = time.monotonic()
    run()
    longest, whole = time.monotonic() - began, stored()
    held, faults = Counter(), []
    while held.total() < count:
        shutil.rmtree(place, ignore_errors=True)
        if not run(rng.uniform(0, longest)):
            longest *= 0.95
            continue
        longest *= 1.01  # follows the machine's load, so that the last moments are reached too
        kept = {}
        try:
            kept = stored()
            if len(kept) < finished.value or not kept.items() <= whole.items():
                faults.append("a finished video was lost or changed")
            run()
            if stored() != whole:
                faults.append("resuming gave another library")
        except LibraryError as error:
            faults.append(str(error))
        held[len(kept)] += 1
    print(f"{count} kills, by videos held at the time: {sorted(held.items())}")
    return faults


def spoiled(data, rng):
    data, kind = bytearray(data), rng.choice(["cut", "bytes", "header", "zeros", "noise", "gap"])
    at, length = rng.randrange(len(data)), round(len(data) ** rng.uniform(0.3, 1))
    if kind == "cut":
        del data[at:]
    elif kind == "gap":
        del data[at : at + length]
    elif kind in ("zeros", "noise"):
        length = min(length, len(data) - at)
        data[at : at + length] = bytes(length) if kind == "zeros" else rng.randbytes(length)
    else:
        for _ in range(rng.choice([1, 4, 30])):
            data[rng.randrange(900 if kind == "header" else len(data))] = rng.randrange(256)
    return kind, data


def damage(folder, count=1000):
    """Add damaged copies of four scenes, then search with them, and among them."""
    os.environ["SVT_LOG"] = "0"
    rng, clean, bad = random.Random(0), folder / "clean", folder / "bad"
    clean.mkdir(), bad.mkdir()
    originals = []
    for seed in range(4):
        pictures = list(small(seed, 2, 10))
        write_video(clean / f"{seed}-clean.mp4", pictures, 10)
        for name, how in FORMATS.items():
            originals.append(
                encode(folder / f"{seed}-{name}", pictures, rate=10, gop_size=8, **how)
            )
    for number in range(count):
        original = originals[number % len(originals)]
        kind, data = spoiled(original.read_bytes(), rng)
        (bad / f"{original.stem}-{kind}-{number}{original.suffix}").write_bytes(data)
    problems, errors = [], folder / "stderr"
    listener, terminal = Listener(on_problem=problems.append), os.dup(2)
    with errors.open("w") as log, Library(folder / "a") as good, Library(folder / "b") as mixed:
        os.dup2(log.fileno(), 2)  # the workers inherit it
        try:
            report = mixed.add(bad, listener=listener)
            good.add(clean)
            matches = good.find(bad, listener=listener)
            backwards = mixed.find(clean, listener=listener)
        finally:
            os.dup2(terminal, 2)
        partial = sum(video.info.partial for video in mixed.list())
    refused = Counter(p.cause.partition(" (")[0] for p in report.problems if p.skipped)
    print(f"{count} files: {len(report.added)} added ({partial} as partial); refused: {refused}")
    print(f"{len({match.query_id for match in matches})} found their source")
    faults = [
        f"false match: {match}"
        for match in matches + backwards
        if Path(match.query_id).name[0] != Path(match.ref_id).name[0]
    ]
    faults += [p for p in problems if any(w in p.cause for w in ("internal", "progress", "crash"))]
    faults += ["a file went unmentioned"] * (count - len(report.added) - refused.total())
    return faults + errors.read_text().split("Traceback")[1:]


def measured(*arguments):
    """A command's JSON, its CPU seconds with its workers', and the largest process's peak in MB."""
    command = [*REELMATCH, *map(str, arguments), "--format", "json"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE)
    output = process.stdout.read()
    usage = os.wait4(process.pid, 0)[2]
    return json.loads(output), usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def length(folder, minutes=180):
    """A new scene every half minute, at 160x90 and one picture a second, as its own query."""
    faults = []
    for count in (1, minutes // 6, minutes):  # the first shows what starting costs
        video, library = folder / f"{count}.mp4", ["--library", folder / str(count)]
        write_video(video, (p for seed in range(2 * count) for p in small(seed, 30, 1)), 1)
        _, add_seconds, add_peak = measured("add", video, *library)
        matches, find_seconds, find_peak = measured("find", video, *library)
        right = [m for m in matches if abs(m["query_start"] - m["ref_start"]) < 1]
        found = sum(m["query_end"] - m["query_start"] for m in right) / (60 * count)
        print(
            f"{count} min: add {add_seconds:.1f} CPU s, {add_peak:.0f} MB; "
            f"find {find_seconds:.1f} CPU s, {find_peak:.0f} MB; "
            f"{found:.1%} found in {len(right)} segments, {len(matches) - len(right)} false",
            flush=True,
        )
        faults += [f"{count} min: over 1 GB"] * (max(add_peak, find_peak) > 1000)
    return faults


if __name__ == "__main__":
    part = {"kills": kills, "damage": damage, "length": length}[sys.argv[1]]
    with tempfile.TemporaryDirectory() as scratch:
        faults = part(Path(scratch), *map(int, sys.argv[2:]))
    print(f"{len(faults)} faults", *faults, sep="\n")
    sys.exit(bool(faults))
