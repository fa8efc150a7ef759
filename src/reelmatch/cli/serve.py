"""reelmatch serve"""

from pathlib import Path
from typing import Annotated

import typer

import reelmatch
from reelmatch.cli.console import say
from reelmatch.cli.options import LibraryOption


def serve(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FOLDER]...", help="The folders that may be scanned and added."),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8750,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    max_upload: Annotated[
        int, typer.Option(min=1, metavar="MB", help="The largest upload, in megabytes.")
    ] = 8000,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    library: LibraryOption = None,
) -> None:
    """Start the review page and the HTTP API."""
    from reelmatch.web import server
    from reelmatch.web.folders import Folders
    from reelmatch.web.guard import is_loopback

    def announce(link: str) -> None:
        print(link, flush=True)
        say("Open that link to review; it holds the token. Ctrl-C stops the server.")
        if not is_loopback(host):
            say("note: other machines can connect, and the traffic is not encrypted")

    served = Folders(folders or [])
    with reelmatch.Library(library) as opened:
        server.serve(
            opened,
            served,
            host=host,
            port=port,
            upload_limit=max_upload * 1_000_000,
            browser=browser,
            announce=announce,
        )
