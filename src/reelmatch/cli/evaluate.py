"""reelmatch eval"""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from reelmatch.cli.console import reporting, say
from reelmatch.cli.options import Format, FormatOption
from reelmatch.cli.output import Row, aligned, emit
from reelmatch.words import counted

app = typer.Typer(
    help="Measure accuracy: score matches, make test queries, repeat the papers' experiments.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

SeedOption = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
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
    _emit(form, figures, rows, {"edit": "edit"} | _HEADINGS)


@app.command()
def make(
    footage: Annotated[Path, typer.Argument(help="A folder of videos that share no footage.")],
    out: Annotated[Path, typer.Argument(help="A new folder for refs, queries and truth.csv.")],
    edits: Annotated[
        list[str] | None,
        typer.Option(
            "--edits",
            "--edit",
            help="Edits or groups (trecvid, modern, moving, several), with commas. Default: all.",
        ),
    ] = None,
    per_edit: Annotated[
        int, typer.Option(min=1, max=1000, help="Queries for each edit; every third has no copy.")
    ] = 6,
    seed: SeedOption = 1,
    library: IgnoredLibrary = None,
) -> None:
    """Make edited queries, and their truth, from your own footage."""
    from reelmatch.evaluation.make import make

    with reporting() as reporter:
        made = make(
            footage,
            out,
            seed=seed,
            edits=_listed(edits),
            per_edit=per_edit,
            listener=reporter.listener,
        )
        reporter.clear()
        say(
            f"Wrote {out}: {counted(made.references, 'reference')}, and "
            f"{counted(made.queries, 'query video')} with {counted(made.copies, 'copied segment')}."
        )


def _listed(values: list[str] | None) -> list[str]:
    """The values of an option that may be repeated, or hold several between commas."""
    return ",".join(values or []).replace(",", " ").split()


def _rows_by_edit(figures: Mapping[str, Any]) -> list[Row]:
    overall = {name: value for name, value in figures.items() if name != "by_edit"}
    parts = [*figures["by_edit"].items(), ("all", overall)]
    return [{"edit": edit} | part for edit, part in parts]


def _emit(form: Format, whole: Any, rows: list[Row], headings: Mapping[str, str]) -> None:
    """JSON is `whole`, CSV is the rows, and the table has those `headings` that have a value."""
    shown = [name for name in headings if any(row.get(name) is not None for row in rows)]
    cells = [[_figure(row.get(name)) for name in shown] for row in rows]
    lines = aligned([[headings[name] for name in shown], *cells])
    columns = list(dict.fromkeys(name for row in rows for name in row))
    emit(form, columns, whole if form is Format.JSON else rows, lines)


def _figure(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) < 1000 else f"{value:.0f}"
    return "-" if value is None else str(value)
