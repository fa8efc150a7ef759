"""The server: a search by upload against the same call in Python, and a soak under many clients.

pip install psutil
python benchmarks/server.py [--seconds 120] [--clients 20]

It starts its own server on a free loopback port, over generated footage.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import cv2
import httpx
import numpy as np
import psutil

import reelmatch
from reelmatch.demo import scene
from reelmatch.video.write import write_video

FILMS = 6
ROUNDS = 15
PAGE = ["/", "/static/app.js", "/api/health", "/api/videos?limit=100", "/api/groups", "/api/jobs"]

Connect = Callable[[], httpx.Client]


def make_footage(folder: Path, additions: int) -> dict[Path, list[tuple[str, float]]]:
    """Write the films and the videos to add. Returns each query's true (source, offset)."""
    for name in "served/films", "served/new", "queries":
        (folder / name).mkdir(parents=True)
    truth: dict[Path, list[tuple[str, float]]] = {}
    for seed in range(FILMS + 2):
        query = folder / f"queries/{seed}.mp4"
        write_video(query, scene(seed, 2 + seed, 5), crf=27)
        truth[query] = [(f"{seed}.mp4", 2.0 + seed)] if seed < FILMS else []
        if seed < FILMS:
            write_video(folder / f"served/films/{seed}.mp4", scene(seed, 0, 20))
    for number in range(additions):
        write_video(folder / f"served/new/{number}.mp4", scene(100 + number, 0, 4))
    large = (cv2.resize(picture, (1280, 720)) for picture in scene(0, 0, 20))
    write_video(folder / "large.mp4", large)
    return truth


@contextmanager
def running(folder: Path) -> Iterator[tuple[Connect, psutil.Process]]:
    options = ["--library", folder / "library", "--port", "0", "--no-browser"]
    command = [sys.executable, "-m", "reelmatch", "serve", folder / "served", *options]
    environment = os.environ | {"TMPDIR": str(folder)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            link = httpx.URL(server.stdout.readline().strip())
            settings = {
                "base_url": link.copy_with(query=None),
                "headers": {"Authorization": f"Bearer {link.params['token']}"},
                "timeout": 120,
                "trust_env": False,
            }
            yield lambda: httpx.Client(**settings), psutil.Process(server.pid)
        finally:
            server.terminate()


def timed(call: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - start


def upload(client: httpx.Client, query: Path, form: bool) -> httpx.Response:
    with query.open("rb") as file:
        return client.post(
            "/api/find", **({"files": {"file": file}} if form else {"content": file})
        )


def against_python(library: reelmatch.Library, connect: Connect, query: Path) -> None:
    with connect() as client:
        calls = [
            lambda: library.find(query),
            lambda: upload(client, query, False).raise_for_status(),
            lambda: upload(client, query, True).raise_for_status(),
        ]
        # Taking turns exposes all three to the same noise. The first round warms the workers.
        rounds = np.array([[timed(call) for call in calls] for _ in range(ROUNDS + 1)])[1:]
    raw, form = np.median(rounds[:, 1:] / rounds[:, :1], axis=0)
    print(
        f"{query.stat().st_size / 1e6:.1f} MB query: Python {np.median(rounds[:, 0]):.3f} s, "
        f"raw upload {raw:.2f} times that, form {form:.2f} times"
    )


def is_right(rows: list[dict], truth: list[tuple[str, float]]) -> bool:
    return len(rows) == len(truth) and all(
        Path(row["ref_id"]).name == name
        and abs(row["ref_start"] - row["query_start"] - offset) < 0.5
        for row, (name, offset) in zip(rows, truth, strict=True)
    )


def megabytes(server: psutil.Process) -> tuple[float, float]:
    """Resident in the server alone, and together with its workers."""
    sizes = []
    for process in [server, *server.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            sizes.append(process.memory_info().rss / 1e6)
    return sizes[0], sum(sizes)


def soak(
    folder: Path, connect: Connect, server: psutil.Process, truth: dict, clients: int, seconds: int
) -> bool:
    over, queries = threading.Event(), list(truth)

    def search(number: int) -> Counter:
        tally = Counter()
        with connect() as client:
            for turn in count(number):
                if over.is_set():
                    break
                query = queries[turn % len(queries)]
                answer = upload(client, query, form=turn % 3 == 0)
                if answer.status_code == 200:
                    tally["right" if is_right(answer.json(), truth[query]) else "wrong"] += 1
                else:
                    tally[f"status {answer.status_code}"] += 1
                    over.wait(float(answer.headers.get("retry-after", 0)))
        return tally

    def add() -> Counter:
        tally, files = Counter(), sorted((folder / "served/new").iterdir())
        with connect() as client:
            for file in files:
                started = client.post("/api/videos", json={"paths": [str(file)]})
                job = client.get(started.headers["location"], params={"wait": 100}).json()
                tally[
                    "added" if job["state"] == "done" and not job["problems"] else "not added"
                ] += 1
                if over.wait(0.8 * seconds / len(files)):
                    break
        return tally

    waits, memory = [], []
    with ThreadPoolExecutor(clients + 1) as pool, connect() as visitor:
        work = [pool.submit(add), *(pool.submit(search, number) for number in range(clients))]
        try:
            end = time.monotonic() + seconds
            while time.monotonic() < end:
                waits += [timed(lambda p: visitor.get(p).raise_for_status(), p) for p in PAGE]
                memory.append(megabytes(server))
                time.sleep(0.25)
        finally:
            over.set()
        tally = sum((part.result() for part in work), Counter(wrong=0))
    print(f"{clients} clients for {seconds} s: {dict(tally)}; wrong answers: {tally['wrong']}")
    usual, slow, worst = 1000 * np.percentile(waits, [50, 99, 100])
    print(f"The page's requests: median {usual:.0f} ms, 99% {slow:.0f} ms, worst {worst:.0f} ms")
    quarters = np.array([np.median(part, axis=0) for part in np.array_split(memory, 4)])
    for name, sizes in zip(["the server", "with its workers"], quarters.T, strict=True):
        print(f"MB in each quarter, {name}: {', '.join(f'{size:.0f}' for size in sizes)}")
    left = list(folder.glob("reelmatch-*/upload-*"))
    print(f"Uploads left on disk: {len(left)}")
    return not left and set(tally) <= {"right", "added", "status 429"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=120)
    parser.add_argument("--clients", type=int, default=20)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        truth = make_footage(folder, max(1, options.seconds // 2))
        with reelmatch.Library(folder / "library") as library, running(folder) as (connect, server):
            library.add(folder / "served/films")
            for query in next(iter(truth)), folder / "large.mp4":
                against_python(library, connect, query)
            sound = soak(folder, connect, server, truth, options.clients, options.seconds)
    sys.exit(0 if sound else 1)


if __name__ == "__main__":
    main()
