"""Fit the weights with which matching/verify.py scores moving footage.

python benchmarks/weights.py CACHE SET... [--repeating NAME...]

Each SET holds refs/, queries/ and truth.csv. Every query is searched for in its source, which gives
the copies, and in the rest of that source and in the other references, which gives what is none.
So is a part of it of 2 to 4 s. `accuracy.py cut` makes a set of clean copies. In a plain folder,
such as that set's queries/, no file copies another.

The search depends on the weights, so fit again with a new CACHE after a
large change. `--repeating` names references whose other moments do show the same footage.
"""

import argparse
import csv
import json
import zlib
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from reelmatch import Listener
from reelmatch.arrays import pack, unpack
from reelmatch.library import workers
from reelmatch.matching import verify
from reelmatch.matching.evidence import measure
from reelmatch.methods.auto import Auto, copies
from reelmatch.methods.auto.query import Window, windows
from reelmatch.methods.auto.search import Search
from reelmatch.methods.interface import Fingerprint, InMemory
from reelmatch.records import VideoInfo
from reelmatch.video.decode import open_video

AUTO = Auto()
# Clean pieces are what a collection of one's own mostly holds. Short copies are rare, and so is an
# edit of another moment of the same scene.
IMPORTANCE = {
    "copy": 2,
    "short copy": 0.4,
    "other": 1,
    "short other": 0.6,
    "edited other": 0.4,
    "edited short other": 0.25,
    "piece": 10,
}


@dataclass(frozen=True)
class Truth:
    name: str
    query: np.ndarray
    reference: np.ndarray
    is_edited: bool = False

    def to_reference(self, times: np.ndarray) -> np.ndarray:
        return np.polyval(np.polyfit(self.query, self.reference, 1), times)


@cache
def references(folder: Path) -> dict[str, Fingerprint]:
    stored = {path.stem: unpack(path.read_bytes()) for path in sorted(folder.iterdir())}
    return {n: Fingerprint(VideoInfo(**json.loads(str(a["info"]))), a) for n, a in stored.items()}


def store(folder: Path, path: Path) -> None:
    made = AUTO.fingerprint(path)
    info = {"info": np.array(json.dumps(vars(made.info)))}
    (folder / f"{path.stem}.npz").write_bytes(pack({**made.arrays, **info}))


@cache
def shelf(folder: Path) -> InMemory:
    return InMemory(AUTO, [*references(folder)], [*references(folder).values()])


def reference_part(whole: Fingerprint, start: float, end: float) -> Fingerprint:
    arrays = dict(whole.arrays)
    keys = (arrays["key_times"] >= start) & (arrays["key_times"] < end)
    landmarks = np.repeat(keys, arrays["key_counts"])
    arrays |= {name: array[keys] for name, array in arrays.items() if name.startswith("key_")}
    arrays |= {name: arrays[name][landmarks] for name in ("codes", "words", "shapes")}
    arrays["key_times"] = arrays["key_times"] - np.float32(start)
    arrays["thumbnail_steps"] = arrays["thumbnail_steps"].copy()
    arrays["thumbnail_steps"][0] -= round(1000 * start)
    return Fingerprint(replace(whole.info, seconds=end - start), arrays)


def window_part(window: Window, start: float, end: float) -> Window:
    whole = window.footage
    rows = (whole.times > start) & (whole.times < end)
    pictures = [whole.pictures[row] for row in np.flatnonzero(rows)]
    times, origins = whole.times[rows] - start, whole.origins[rows] - start
    footage = replace(whole, times=times, origins=origins, pictures=pictures, end=end - start)
    landmarks = window.landmarks_in(rows)
    return Window(footage, replace(landmarks, times=landmarks.times - start), window.views)


def examined(window: Window, among: InMemory, but: set[str] = frozenset()) -> list[tuple]:
    """The placement and the terms of each pairing that the rule for moving footage decides."""
    seen = []

    def noting(pairing):
        pictures, motion = measure(pairing)
        if motion and verify.odds_of_still(pairing, pictures, motion) < 0:
            seen.append((pairing.placement, verify.terms_of_moving(pairing, pictures, motion)))
        return verify.verify(pairing)

    videos = {number: name for number, name in among.videos.items() if name not in but}
    with patch.object(copies, "verify", noting), patch.object(InMemory, "videos", videos):
        Search(among, AUTO.model, verify.THRESHOLD).through([window])
    return seen


def trials(window: Window, truth: Truth, source: Fingerprint) -> tuple[list, list]:
    """The terms of the pairings on the true line, and of those in the rest of the source."""
    right = []
    for placement, terms in examined(window, InMemory(AUTO, [""], [source])):
        ends = np.array([placement.start, placement.end])
        shared = min(ends[1], truth.query[1]) - max(ends[0], truth.query[0])
        is_on_line = np.abs(placement.to_reference(ends) - truth.to_reference(ends)).max() < 0.35
        right += [terms] * bool(is_on_line and shared > 0.6 * np.ptp([*ends, *truth.query]))
    spans = (0, truth.reference[0] - 0.2), (truth.reference[1] + 0.2, source.info.seconds)
    rest = [reference_part(source, start, end) for start, end in spans if end - start > 2.5]
    wrong = examined(window, InMemory(AUTO, [""] * len(rest), rest)) if rest else []
    return right, [terms for _, terms in wrong]


def cases(folder: Path, truths: dict[str, list[Truth]] | None, path: Path) -> list[tuple]:
    """(kind, clip, the terms of each pairing that was tried) for one query."""
    with open_video(path) as video:
        window = next(windows(video, AUTO.model), None)
    if not window:
        return []
    own = truths.get(path.stem, []) if truths else []
    others = examined(window, shelf(folder), {path.stem, *(truth.name for truth in own)})
    edited = "edited " * any(t.is_edited for some in (truths or {}).values() for t in some)
    found = [(f"{edited}other" if truths else "piece", path.stem, [terms for _, terms in others])]
    for truth in own if len(own) == 1 else []:
        rng, source = np.random.default_rng(zlib.crc32(path.read_bytes())), references(folder)
        length = rng.uniform(1.9, 3.9)
        start = rng.uniform(truth.query[0], max(truth.query[0], truth.query[1] - length))
        span = np.array([start, min(start + length, truth.query[1])])
        short = window_part(window, *span), Truth("", span - start, truth.to_reference(span))
        for prefix, trial in ("", (window, truth)), ("short ", short):
            right, wrong = trials(*trial, source[truth.name])
            found.append((f"{prefix}copy", truth.name, right))
            found.append((f"{edited}{prefix}other", truth.name, wrong))
    return [case for case in found if case[2]]


def gather(folder: Path, scratch: Path) -> list[tuple]:
    truths = None
    if (folder / "truth.csv").exists():
        truths = defaultdict(list)
        with (folder / "truth.csv").open(newline="", encoding="utf-8") as file:
            for row in (row for row in csv.DictReader(file) if row["ref_id"]):
                spans = ([row[f"{side}_start"], row[f"{side}_end"]] for side in ("query", "ref"))
                is_edited = row.get("edit", "") not in ("", "same-scene")
                truth = Truth(Path(row["ref_id"]).stem, *np.array([*spans], float), is_edited)
                truths[Path(row["query_id"]).stem].append(truth)
    refs, queries = (
        sorted((folder / part if truths else folder).iterdir()) for part in ("refs", "queries")
    )
    scratch.mkdir(parents=True, exist_ok=True)
    list(workers.run(partial(store, scratch), refs, "", Listener()))
    done = workers.run(partial(cases, scratch, truths), queries, "", Listener())
    return [case for _, found in sorted(done) for case in found]


def fit(found: list[tuple]) -> np.ndarray:
    """A copy needs only its best pairing to pass, but what is no copy needs all to fail."""
    weights = np.array([*verify.WEIGHTS.values()])
    for _ in range(4):
        rows, labels, importance = [], [], []
        for kind, _, tried in found:
            best = np.argsort(tried @ weights)[-1 if "copy" in kind else -3 :]
            rows += [*tried[best]]
            labels += ["copy" in kind] * len(best)
            importance += [IMPORTANCE[kind]] * len(best)
        terms = np.array(rows)[:, 1:]
        mean, spread = terms.mean(axis=0), terms.std(axis=0) + 1e-9
        model = LogisticRegression(C=2).fit((terms - mean) / spread, labels, importance)
        slopes = model.coef_[0] / spread
        weights = np.append(model.intercept_ - slopes @ mean, slopes)
    return weights


def wrongly_judged(found: list[tuple], weights: np.ndarray) -> list[str]:
    return [kind for kind, _, tried in found if ((tried @ weights).max() > 0) != ("copy" in kind)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("cache", type=Path)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--repeating", nargs="*", default=[])
    options, found = parser.parse_args(), []
    for folder in options.sets:
        if not (kept := options.cache / f"{folder.name}.json").exists():
            kept.write_text(json.dumps(gather(folder, kept.with_suffix("")), default=float))
        for kind, name, tried in json.loads(kept.read_text()):
            clip = name.split("@")[0]
            if "copy" in kind or not clip.endswith(tuple(options.repeating)):
                rows = [[terms[name] for name in verify.WEIGHTS] for terms in tried]
                found.append((kind, clip, np.array(rows, float)))
    unseen = []
    for train, test in GroupKFold(5).split(found, groups=[clip for _, clip, _ in found]):
        unseen += wrongly_judged([found[i] for i in test], fit([found[i] for i in train]))
    weights = fit(found)
    print(json.dumps(dict(zip(verify.WEIGHTS, weights.round(2).tolist(), strict=True)), indent=4))
    for kind in IMPORTANCE:
        count, wrong = sum(case[0] == kind for case in found), wrongly_judged(found, weights)
        print(f"{kind}: {count}; wrong {wrong.count(kind)}, on clips left out {unseen.count(kind)}")


if __name__ == "__main__":
    import weights  # under this name, the workers can import the jobs too

    weights.main()
