"""The arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


PathsArgument = Annotated[
    list[Path],
    typer.Argument(
        metavar="PATH...", help="Files, or folders to search for videos.", readable=False
    ),
]
LibraryOption = Annotated[
    Path | None,
    typer.Option(
        "--library",
        metavar="DIR",
        help="The library's folder. Default: REELMATCH_LIBRARY, or else your data folder.",
    ),
]
RayOption = Annotated[
    str | None,
    typer.Option(
        "--ray", metavar="ADDRESS", help="Work on the Ray cluster there; local starts one here."
    ),
]
FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="The output.")]
FinderOption = Annotated[
    str, typer.Option("--method", help="auto, or the binary paper's bgist, bphog or bhg.")
]
MinScoreOption = Annotated[
    float | None,
    typer.Option("--min-score", help="Report from this score. Default: the method's threshold."),
]
