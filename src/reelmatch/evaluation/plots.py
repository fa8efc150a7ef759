"""The papers' figures, drawn from a run's results."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reelmatch.arrays import Array
from reelmatch.evaluation.baselines import BASELINES
from reelmatch.evaluation.keyframes import TOP
from reelmatch.evaluation.retrieval import RECALL_LEVELS
from reelmatch.evaluation.score import Figures

# The first seven are Okabe and Ito's, for colour-blind readers. Markers tell curves apart in print.
_COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"),
    *("#888888", "#661100"),
)
_MARKERS = "os^vDPX<>"

Styles = Mapping[str, tuple[str, str]]


def plot(results: Figures, out: Path) -> None:
    """Write cumulative-accuracy.png for keyframes, and otherwise precision-recall.png."""
    methods = results["methods"]
    styles = dict(zip(methods, zip(cycle(_COLOURS), cycle(_MARKERS)), strict=False))
    if results["layout"] == "keyframes":
        figure = Figure((7, 4.2), layout="constrained")
        axes = figure.subplots()
        curves = {name: figures["cumulative_accuracy"] for name, figures in methods.items()}
        _draw(axes, np.arange(1, TOP + 1), curves, styles)
        axes.set(xlabel="Pictures returned", ylabel="Cumulative accuracy")
        axes.set_title(f"{results['pairs']} pairs among {results['pictures']} keyframes")
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        figure.savefig(out / "cumulative-accuracy.png")
        return
    panels = _panels(list(methods))
    figure = Figure((5 * len(panels), 4.8), layout="constrained")
    row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, names in zip(row, panels, strict=True):
        _draw(axes, RECALL_LEVELS, {n: methods[n]["precision_by_recall"] for n in names}, styles)
        axes.set(xlabel="Recall", ylim=(-0.02, 1.02))
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=3, frameon=False)
    row[0].set_ylabel("Precision")
    figure.suptitle(f"{results['queries']} queries, {results['references']} references")
    figure.savefig(out / "precision-recall.png")


def _panels(names: list[str]) -> list[list[str]]:
    """As the shot paper does, set the first method against the HMM and baselines on its own."""
    rivals = [name for name in names if name in BASELINES or name.endswith("+hmm")]
    own = [name for name in names if name not in rivals]
    return [own, [own[0], *rivals]] if rivals and len(own) > 1 else [names]


def _draw(axes: Axes, x: Array, curves: Mapping[str, Sequence[float]], styles: Styles) -> None:
    for place, (name, y) in enumerate(curves.items()):
        colour, marker = styles[name]
        # Staggered markers keep curves that coincide visible.
        axes.plot(x, y, color=colour, marker=marker, markevery=(place % 3, 3), ms=5, label=name)
    axes.grid(alpha=0.3)
