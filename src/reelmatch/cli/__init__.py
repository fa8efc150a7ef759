"""The command line: a thin layer over the Python API, with one boundary for errors."""

import gc
import os
import sys

import typer

from reelmatch.cli import (
    add,
    clean,
    compare,
    demo,
    dupes,
    evaluate,
    find,
    manage,
    serve,
    similar,
    train,
)
from reelmatch.cli.console import say
from reelmatch.errors import ReelmatchError

app = typer.Typer(
    help="Find copied video: which videos repeat or contain each other, where, and how edited.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # loading Rich would double the time that --help takes
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(dupes.dupes)
app.command()(clean.clean)
app.command()(clean.undo)
app.command()(clean.purge)
app.command()(manage.dismiss)
app.command()(manage.forget)
app.command()(add.add)
app.command()(find.find)
app.command()(compare.compare)
app.command()(similar.similar)
app.command()(serve.serve)
app.command("list")(manage.list_videos)
app.command()(manage.remove)
app.command()(manage.check)
app.command()(train.train)
app.command()(demo.demo)
app.add_typer(evaluate.app, name="eval")


@app.callback(invoke_without_command=True)
def options(version: bool = typer.Option(False, "--version", help="Show the version.")) -> None:
    if version:
        from importlib.metadata import version as installed

        print(f"reelmatch {installed('reelmatch')}")
        raise typer.Exit


def main() -> None:
    # NumPy's BLAS would start a thread for each core, which only the workers have work for.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app(prog_name="reelmatch")
    except (ReelmatchError, OSError) as error:
        say(f"reelmatch: {error}")
        sys.exit(2)
    finally:
        gc.freeze()  # a last collection of all that Numba made would take a tenth of a second
