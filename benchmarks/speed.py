"""Every feature through the CLI, Python and HTTP, beside the peers' fingerprinting, in one run.

python benchmarks/speed.py INPUTS [--peers "PYTHON RUN_PEER.PY"] [--only FOLDER...]

INPUTS comes from inputs.sh. Times are wall seconds on all cores; those of the CLI include start-up.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from server import running, timed, upload

import reelmatch
from reelmatch.demo import scene
from reelmatch.video.preview import measure
from reelmatch.video.write import write_video

PEERS = ["perception", "vpdq"]  # the fastest, and the best known


def command(*arguments: object, **environment: str) -> None:
    words = [sys.executable, "-m", "reelmatch", *map(str, arguments)]
    subprocess.run(words, check=True, capture_output=True, env=os.environ | environment)


def peer_seconds(runner: str, peer: str, folder: Path, scratch: Path) -> float:
    """The peer's fingerprinting alone, without its start-up."""
    words = [*shlex.split(runner), peer, folder, scratch / "tiny", scratch / "peer.csv"]
    report = subprocess.run(words, check=True, capture_output=True).stdout.splitlines()[-1]
    return json.loads(report)["index_wall_s"]


def throughput(folder: Path, runner: str | None, scratch: Path) -> None:
    minutes = sum(measure(path).seconds for path in folder.iterdir()) / 60
    peers = {peer: peer_seconds(runner, peer, folder, scratch) for peer in PEERS if runner}
    full, quick, cache, other = (Path(tempfile.mkdtemp(dir=scratch)) for _ in range(4))
    jobs = {
        "add": ["add", folder, "--library", full],
        "add --quick": ["add", folder, "--quick", "--library", quick],
        "find": ["find", folder, "--library", full],  # every second of it is a copy
    }
    if folder.name == "1080p-h264":
        jobs["dupes"] = ["dupes", folder, "--library", cache]
        jobs["dupes with copies"] = ["dupes", folder, folder.parent / "copies", "--library", other]
    else:  # its files all repeat one clip, so search where they have no source
        command("add", scratch / "tiny", "--library", other)
        jobs["find"][-1] = other
    print(f"{folder.name}, {minutes:.0f} minutes; peers: {peers}")
    for name, words in jobs.items():
        seconds = timed(command, *words)
        ratios = ", ".join(f"{theirs / seconds:.2f} times {peer}" for peer, theirs in peers.items())
        print(f"  {name}: {seconds:.1f} s; {ratios}", flush=True)


def latency(folder: Path, scratch: Path) -> None:
    """Small jobs, on two 10 s clips, where start-up and overheads show."""
    first, second = sorted(folder.iterdir())[:2]
    served = scratch / "served"
    served.mkdir()
    for path in first, second:
        (served / path.name).write_bytes(path.read_bytes())
    query, where = served / first.name, ["--library", scratch / "library"]
    cold = partial(command, "compare", first, second, NUMBA_CACHE_DIR=str(scratch / "kernels"))
    print(f"first run, with compilation: {timed(cold):.1f} s")
    command("add", served / second.name, *where)
    with reelmatch.Library(scratch / "library") as library, running(scratch) as (connect, _):
        client = connect()

        def ranked() -> None:
            client.post("/api/similar", content=query.read_bytes()).raise_for_status()

        calls = {
            "--help": {"CLI": partial(command, "--help")},
            "compare": {
                "CLI": partial(command, "compare", first, second),
                "Python": partial(reelmatch.compare, first, second),
            },
            "find": {
                "CLI": partial(command, "find", query, *where),
                "Python": partial(library.find, query),
                "HTTP": lambda: upload(client, query, False).raise_for_status(),
            },
            "similar": {
                "CLI": partial(command, "similar", query, *where),
                "Python": partial(library.similar, query),
                "HTTP": ranked,
            },
            "dupes again": {
                "CLI": partial(command, "dupes", served, *where),
                "Python": partial(library.dupes, served),
            },
            "list": {
                "CLI": partial(command, "list", *where),
                "Python": library.list,
                "HTTP": lambda: client.get("/api/videos").raise_for_status(),
            },
        }
        for name, ways in calls.items():
            medians = {way: sorted(timed(call) for _ in range(5))[2] for way, call in ways.items()}
            print(f"{name}: " + ", ".join(f"{way} {s:.3f} s" for way, s in medians.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", type=Path)
    parser.add_argument("--peers", help="the command that runs a peer")
    parser.add_argument("--only", nargs="*", help="the folders whose throughput to time")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        (scratch / "tiny").mkdir()
        write_video(scratch / "tiny/tiny.mp4", scene(0, 0, 3))
        latency(options.inputs / "360p-h264-short", scratch)
        for folder in sorted(options.inputs.iterdir()):
            if folder.name != "copies" and (options.only is None or folder.name in options.only):
                throughput(folder, options.peers, scratch)


if __name__ == "__main__":
    main()
