"""The scorer against the recorded outputs of the official ones, and its time on a million matches.

python benchmarks/evaluation.py [CASES]

CASES is a folder with vsc_metric_cases.json and vcsl_metric_cases.json.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from reelmatch.evaluation.score import score
from reelmatch.evaluation.tables import write_table
from reelmatch.records import IDS, MATCH_COLUMNS, TIMES

TOLERANCE = 1e-6
MATCHES = 1_000_000

Rows = list[dict[str, Any]]
Checks = Iterator[tuple[str, float, float]]


def scored(folder: Path, truth: Rows, matches: Rows) -> dict[str, Any]:
    columns = [*MATCH_COLUMNS]
    for name, rows in (("truth.csv", truth), ("matches.csv", matches)):
        write_table(folder / name, [columns, *([row.get(c) for c in columns] for row in rows)])
    return score(folder / "truth.csv", folder / "matches.csv")


def vsc_checks(cases: dict[str, Any], folder: Path) -> Checks:
    ours = {"segment_ap": "segment_ap", "pairwise_micro_ap": "micro_ap", "micro_ap": "micro_ap"}
    for case in cases["matching_cases"] + cases["descriptor_cases"]:
        figures = scored(folder, case["ground_truth"], case["predictions"])
        for key in sorted(ours.keys() & case["expected"].keys()):
            yield f"VSC2022 {case['name']} {key}", figures[ours[key]], case["expected"][key]


def vcsl_checks(cases: dict[str, Any], folder: Path) -> Checks:
    def rows(pairs: Rows, side: str) -> Rows:
        order = ("query_start", "ref_start", "query_end", "ref_end")
        return [
            dict(zip(order, box, strict=True), query_id=pair["name"], ref_id="r", score=1)
            for pair in pairs
            for box in pair[side]
        ]

    def figures(pairs: Rows) -> dict[str, Any]:
        # A missed copy in another pair leaves precision alone, and the truth may not be empty.
        truth = rows(pairs, "ground_truth") or rows(
            [{"name": "other", "boxes": [[0, 0, 1, 1]]}], "boxes"
        )
        return scored(folder, truth, rows(pairs, "predictions"))

    for pair in cases["pairs"]:
        # The official code gives 1 for a side with no boxes, only to leave it out of the mean.
        for key, side in (("precision", "predictions"), ("recall", "ground_truth")):
            if pair[side]:
                value = figures([pair])[f"vcsl_{key}"]
                yield f"VCSL {pair['name']} {key}", value, pair["expected"][key]
    for key, expected in cases["overall"].items():
        yield f"VCSL overall {key}", figures(cases["pairs"])[f"vcsl_{key}"], expected


def agreement(cases: Path, folder: Path) -> bool:
    checks = [
        *vsc_checks(json.loads((cases / "vsc_metric_cases.json").read_text()), folder),
        *vcsl_checks(json.loads((cases / "vcsl_metric_cases.json").read_text()), folder),
    ]
    for name, ours, theirs in checks:
        if abs(ours - theirs) > TOLERANCE:
            print(f"{name}: {ours}, where the official scorer gives {theirs}")
    worst = max(abs(ours - theirs) for _, ours, theirs in checks)
    print(f"{len(checks)} figures compared; the largest difference is {worst:.1e}")
    return worst <= TOLERANCE


def timing(folder: Path, queries: int, references: int, true_share: float) -> None:
    """Every query has one copy. A share of the matches name the right reference."""
    dice = np.random.default_rng(0)

    def boxes(count: int) -> list[list[float]]:
        start = dice.uniform(0, 60, (2, count))
        end = start + dice.uniform(1, 30, (2, count))
        return np.round([start[0], end[0], start[1], end[1]], 3).tolist()

    copied = dice.integers(references, size=queries)
    edits = [f"edit-{query % 14}" for query in range(queries)]
    truth = [[f"q{q}" for q in range(queries)], [f"r{r}" for r in copied], *boxes(queries), edits]
    write_table(folder / "truth.csv", [[*IDS, *TIMES, "edit"], *zip(*truth, strict=True)])
    asked = dice.integers(queries, size=MATCHES)
    wrong = dice.integers(references, size=MATCHES)
    named = np.where(dice.random(MATCHES) < true_share, copied[asked], wrong)
    ids = [f"/data/queries/q{q}.mp4" for q in asked], [f"/data/refs/r{r}.mp4" for r in named]
    matches = [*ids, *boxes(MATCHES), dice.random(MATCHES).round(6).tolist()]
    write_table(folder / "matches.csv", [MATCH_COLUMNS, *zip(*matches, strict=True)])
    command = [sys.executable, "-m", "reelmatch", "eval", "score", "truth.csv", "matches.csv"]
    hours = ["--query-hours", "100", "--ref-hours", "400"]
    before, started = sum(os.times()[2:4]), time.perf_counter()
    subprocess.run([*command, *hours], cwd=folder, check=True, capture_output=True)
    wall, cpu = time.perf_counter() - started, sum(os.times()[2:4]) - before
    shape = f"{queries} queries, {references} references, {true_share:.0%} in true pairs"
    print(f"{shape}: {wall:.1f} s, {cpu:.1f} s of CPU")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, nargs="?")
    cases = parser.parse_args().cases
    with tempfile.TemporaryDirectory() as scratch:
        agreed = cases is None or agreement(cases, Path(scratch))
        timing(Path(scratch), 8_000, 40_000, 0.02)  # the size of VSC2022
        timing(Path(scratch), 100_000, 100_000, 1.0)
    sys.exit(not agreed)
