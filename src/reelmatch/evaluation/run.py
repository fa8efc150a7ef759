"""Running methods over a data set, and writing the results into a folder."""

import json
from collections import defaultdict
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from reelmatch.activity import Listener
from reelmatch.errors import ReelmatchError
from reelmatch.evaluation import keyframes, retrieval
from reelmatch.evaluation.datasets import Dataset, child, read_dataset
from reelmatch.evaluation.score import Figures, score
from reelmatch.evaluation.segments import Copy, write_truth
from reelmatch.evaluation.tables import write_table
from reelmatch.evaluation.trials import Trial, entrant, try_out
from reelmatch.library.queries import finder
from reelmatch.records import MATCH_COLUMNS, Problem
from reelmatch.video.files import PathLike, as_paths

PRESETS = {
    "binary-paper": ("bgist", "bhg"),
    "shot-paper": ("f-av", "s-agg", "a-kf", "c-sh", "f-av+hmm", "b-ce", "b-cca"),
}


def run(
    data: PathLike,
    out: PathLike,
    *,
    methods: Sequence[str] = (),
    min_score: float | None = None,
    listener: Listener | None = None,
) -> Figures:
    """Measure each method on the data set in the folder `data`, under the key "methods".

    A later call with the same `out` does only what is left, or what has changed.
    """
    (data, out), listener = as_paths([data, out]), listener or Listener()
    if out.resolve() == data.resolve():
        raise ReelmatchError(f"{out}: the results need a folder other than the data set's own")
    if pair_list := child(data, *keyframes.PAIR_LISTS):
        features = [name.lower() for name in methods] or keyframes.FEATURES
        results = keyframes.compare_features(pair_list, features, out, listener)
    else:
        specs = [spec for name in methods or ["auto"] for spec in PRESETS.get(name.lower(), [name])]
        dataset = read_dataset(data, listener.on_problem)
        results = _compare_methods(dataset, specs, out, min_score, listener)
    out.mkdir(parents=True, exist_ok=True)
    (out / "results.json").write_text(json.dumps(results, indent=2))
    if find_spec("matplotlib"):
        from reelmatch.evaluation.plots import plot

        plot(results, out)
    else:
        cause = 'plots need Matplotlib: pip install ".[plots]"'
        listener.on_problem(Problem(str(out), cause, skipped=False))
    return results


def _compare_methods(
    dataset: Dataset, specs: Sequence[str], out: Path, min_score: float | None, listener: Listener
) -> Figures:
    entrants = [entrant(spec) for spec in dict.fromkeys(specs)]
    if len({each.label for each in entrants}) < len(entrants):
        raise ReelmatchError("two of the methods would have one name; rename a model's file")
    for each in entrants:
        if each.locates:
            finder(each.method, min_score)  # refuses an impossible score, as `find` does
    (out / "matches").mkdir(parents=True, exist_ok=True)
    truth, copying = out / "scored-against.csv", {copy.query for copy in dataset.truth}
    write_truth(truth, [*dataset.truth, *(Copy(q) for q in dataset.queries if q not in copying)])
    figures = {}
    for each in entrants:
        trial = try_out(each, dataset, out / "work", min_score, listener)
        matches = out / "matches" / f"{each.label}.csv"
        write_table(matches, [MATCH_COLUMNS, *trial.rows])
        if each.locates:
            if not trial.query_hours:
                raise ReelmatchError(f"{dataset.folder}: none of its queries could be read")
            found = score(truth, matches, query_hours=trial.query_hours, ref_hours=trial.ref_hours)
        else:  # a ranking decides nothing, so it has no recall or false alarms
            found = {"micro_ap": score(truth, matches)["micro_ap"]}
        figures[each.label] = found | _retrieval(dataset, trial)
        figures[each.label] |= {
            "ref_hours": trial.ref_hours,
            "bytes_per_video": trial.bytes_per_video,
        }
    sizes = {"queries": len(dataset.queries), "references": len(dataset.references)}
    return {"layout": dataset.layout, **sizes, "methods": figures}


def _retrieval(dataset: Dataset, trial: Trial) -> Figures:
    """Means over the queries that copy something."""
    positives: dict[str, set[str]] = defaultdict(set)
    scores: dict[str, dict[str, float]] = defaultdict(dict)
    for copy in dataset.truth:
        if copy.ref:
            positives[copy.query].add(copy.ref)
    for query, ref, *_, value in trial.rows:
        scores[query][ref] = max(value, scores[query].get(ref, value))
    rankings = {query: retrieval.ranked(scores[query]) for query in positives}

    def mean_ap() -> float:
        each = [retrieval.average_precision(rankings[q], positives[q]) for q in positives]
        return float(np.mean(each))

    figures = {}
    if dataset.judged is not None:
        figures["map_all_videos"] = mean_ap()
        for query, ranking in rankings.items():
            ranking[:] = filter(dataset.judged[query].__contains__, ranking)
    curves = [retrieval.precision_curve(rankings[q], positives[q]) for q in positives]
    return {"map": mean_ap(), **figures, "precision_by_recall": np.mean(curves, axis=0).tolist()}
