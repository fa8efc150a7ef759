"""Listening, and running the application until it is stopped."""

import os
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlencode

import uvicorn

from reelmatch.collection.library import Library
from reelmatch.errors import ReelmatchError
from reelmatch.web.app import create_app
from reelmatch.web.folders import Folders
from reelmatch.web.guard import Access, is_loopback


def serve(
    library: Library,
    folders: Folders,
    *,
    host: str,
    port: int,
    upload_limit: int,
    browser: bool,
    announce: Callable[[str], None],
) -> None:
    """`announce` gets the link that signs a browser in, once connections are accepted."""
    token = os.environ.get("REELMATCH_TOKEN", "").strip() or secrets.token_urlsafe(24)
    if not (token.isascii() and token.isprintable()):
        raise ReelmatchError("REELMATCH_TOKEN must be printable ASCII, to fit in a header")
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        ticket = secrets.token_urlsafe(24) if browser else None
        app = create_app(
            library, folders, Access(token, is_loopback(address), upload_limit, ticket)
        )
        name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
        home = f"http://[{name}]:{port}/" if ":" in name else f"http://{name}:{port}/"
        announce(f"{home}?{urlencode({'token': token})}")
        if ticket:  # some browsers do not return until they are closed
            link = f"{home}?token={ticket}"
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,  # it would hold the token
            ws="none",
            timeout_graceful_shutdown=1,
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise ReelmatchError(
            f"cannot listen on {host}, port {port}: {str(cause).lower()}; --port 0 picks a free one"
        ) from error
    # Otherwise each answer on a reused connection waits 40 ms between its headers and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
