"""reelmatch eval"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from reelmatch.cli.console import reporting, say
from reelmatch.cli.options import Format, FormatOption, MinScoreOption
from reelmatch.cli.output import Row, aligned, emit
from reelmatch.words import counted

app = typer.Typer(
    help="Measure accuracy: score matches, make test queries, repeat the papers' experiments.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

# Accepted so that a script can pass the same --library to every command.
IgnoredLibrary = Annotated[Path | None, typer.Option("--library", hidden=True)]

_HEADINGS = {
    "copies": "copies",
    "recall": "recall",
    "false_alarms": "false alarms",
    "location_f1": "location F1",
    "micro_ap": "micro-AP",
    "segment_ap": "segment AP",
    "vcsl_f1": "VCSL F1",
    "actual_ndcr_balanced": "NDCR balanced",
    "minimal_ndcr_balanced": "minimal",
    "actual_ndcr_nofa": "NDCR no-FA",
    "minimal_ndcr_nofa": "minimal",
}
_SUMMARY = {
    "method": "method",
    **_HEADINGS,
    "map": "mAP",
    "map_all_videos": "mAP, all videos",
    "bytes_per_video": "bytes a video",
    **{f"top_{count}": f"top {count}" for count in (1, 5, 10, 30)},
}
_BY_EDIT = {
    "recall": "Recall",
    "false_alarms": "False alarms",
    "actual_ndcr_nofa": "Actual NDCR, no-false-alarm profile",
    "location_f1": "Location F1",
}


@app.command()
def score(
    truth: Annotated[Path, typer.Argument(metavar="TRUTH.csv", help="The true copies.")],
    matches: Annotated[Path, typer.Argument(metavar="MATCHES.csv", help="What find reported.")],
    query_hours: Annotated[
        float | None, typer.Option(help="The length of all queries together, for NDCR.")
    ] = None,
    ref_hours: Annotated[
        float | None, typer.Option(help="The length of all references together, for NDCR.")
    ] = None,
    min_score: Annotated[
        float | None, typer.Option(help="Lower scores count only for AP and minimal NDCR.")
    ] = None,
    form: FormatOption = Format.TABLE,
    library: IgnoredLibrary = None,
) -> None:
    """Score matches against the truth, overall and by edit."""
    from reelmatch.evaluation.score import score

    figures = score(
        truth, matches, min_score=min_score, query_hours=query_hours, ref_hours=ref_hours
    )
    if unlisted := figures["unlisted_queries"]:
        say(f"note: {matches}: {truth} lacks {unlisted} of its queries, taken to copy nothing")
    rows = _rows_by_edit(figures)
    _emit(form, figures, rows, _table(rows, {"edit": "edit"} | _HEADINGS))


@app.command()
def make(
    footage: Annotated[Path, typer.Argument(help="A folder of videos that share no footage.")],
    out: Annotated[Path, typer.Argument(help="A new folder for the set.")],
    kind: Annotated[
        str, typer.Option(help="copies for find, families for similar, or keyframes.")
    ] = "copies",
    edits: Annotated[
        list[str] | None,
        typer.Option(
            "--edits",
            "--edit",
            metavar="LIST",
            help="Edits or groups (trecvid, modern, moving, several), with commas. Default: all.",
        ),
    ] = None,
    per_edit: Annotated[int, typer.Option(min=1, max=1000, help="Videos for each edit.")] = 6,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same set.")] = 1,
    library: IgnoredLibrary = None,
) -> None:
    """Make edited queries, and their truth, from your own footage."""
    from reelmatch.evaluation.make import make

    with reporting() as reporter:
        made = make(
            footage,
            out,
            kind=kind,
            edits=_listed(edits),
            per_edit=per_edit,
            seed=seed,
            listener=reporter.listener,
        )
        reporter.clear()
        say(f"Wrote {counted(made.files, 'file')} to {out}. Copies in its truth: {made.copies}.")


@app.command()
def run(
    data: Annotated[
        Path, typer.Argument(help="A set from eval make, CC_WEB_VIDEO, VCDB, VSC2022 or keyframes.")
    ],
    out: Annotated[Path, typer.Argument(help="A folder for the results. Name it again to resume.")],
    methods: Annotated[
        list[str] | None,
        typer.Option(
            "--methods",
            "--method",
            metavar="LIST",
            help="NAME[+RANKING][@MODEL], binary-paper or shot-paper, with commas. Default: auto.",
        ),
    ] = None,
    min_score: MinScoreOption = None,
    form: FormatOption = Format.TABLE,
    library: IgnoredLibrary = None,
) -> None:
    """Run methods over a data set, and write their tables and plots."""
    from reelmatch.evaluation.run import run

    with reporting() as reporter:
        results = run(
            data, out, methods=_listed(methods), min_score=min_score, listener=reporter.listener
        )
        reporter.clear()
        rows = [
            {"method": method} | row
            for method, figures in results["methods"].items()
            for row in _rows_by_edit(figures)
        ]
        lines = _table([{"method": m} | f for m, f in results["methods"].items()], _SUMMARY)
        if len(rows) > len(results["methods"]):
            for measure, title in _BY_EDIT.items():
                lines += ["", title, *_edits_by_methods(rows, measure)]
        _emit(form, results, rows, lines)


def _listed(values: list[str] | None) -> list[str]:
    """The values of an option that may be repeated, or hold several between commas."""
    return [part.strip() for part in ",".join(values or []).split(",") if part.strip()]


def _rows_by_edit(figures: Row) -> list[dict[str, Any]]:
    overall = {name: value for name, value in figures.items() if not isinstance(value, dict | list)}
    parts = [*figures.get("by_edit", {}).items(), ("all", overall)]
    return [{"edit": edit} | part for edit, part in parts]


def _edits_by_methods(rows: Sequence[Row], measure: str) -> list[str]:
    """The form of the binary paper's Table 1."""
    by_edit: dict[str, dict[str, Any]] = {}
    for row in rows:
        if measure in row:
            by_edit.setdefault(row["edit"], {"edit": row["edit"]})[row["method"]] = row[measure]
    return _table([*by_edit.values()], {name: name for name in by_edit["all"]})


def _table(rows: Sequence[Row], headings: Mapping[str, str]) -> list[str]:
    """A column for each heading under which some row has a value."""
    shown = [name for name in headings if any(row.get(name) is not None for row in rows)]
    cells = [[_figure(row.get(name)) for name in shown] for row in rows]
    return aligned([[headings[name] for name in shown], *cells])


def _figure(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) < 100 else f"{value:.0f}"
    return "-" if value is None else str(value)


def _emit(form: Format, whole: Any, rows: Sequence[Row], lines: list[str]) -> None:
    """JSON is the `whole` nested object, and CSV is the rows."""
    columns = list(dict.fromkeys(name for row in rows for name in row))
    emit(form, columns, whole if form is Format.JSON else rows, lines)
