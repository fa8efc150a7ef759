"""What every request passes first: the token, where it comes from, and the size of its body."""

import ipaddress
import secrets
from dataclasses import dataclass

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from reelmatch.web.replies import refusal
from reelmatch.words import file_size

_UPLOAD_ROUTES = ("/api/find", "/api/similar", "/api/jobs/find")
_MOST_JSON_BYTES = 16_000_000
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; media-src 'self' blob:; frame-ancestors 'none'; base-uri 'none'; "
        "form-action 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass
class Access:
    """`ticket` signs one browser in, once: other users can read the command that opened it."""

    token: str
    loopback: bool
    upload_limit: int
    ticket: str | None = None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request, received = Request(scope), 0
        limit = self._access.upload_limit if scope["path"] in _UPLOAD_ROUTES else _MOST_JSON_BYTES
        too_large = f"the request is larger than the limit of {file_size(limit)}"

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, too_large)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Cache-Control", "no-cache, private")
            await send(message)

        answer = self._early_answer(request)
        if not answer and int(request.headers.get("content-length", 0)) > limit:
            answer = refusal(413, too_large)
        await (answer or self._app)(scope, receive_within_limit, send_with_headers)

    def _early_answer(self, request: Request) -> Response | None:
        path, headers = request.scope["path"], request.headers
        if path == "/" and "token" in request.query_params:
            return self._sign_in(request)
        if path == "/" or path.startswith("/static/"):
            return None  # the page itself holds nothing private
        scheme, _, bearer = headers.get("authorization", "").partition(" ")
        cookie = request.cookies.get(_cookie_name(request), "")
        by_header = scheme.lower() == "bearer" and _same(bearer.strip(), self._access.token)
        if not by_header and not _same(cookie, self._cookie):
            cause = "open the link that `reelmatch serve` printed, or send its token as a bearer"
            return refusal(401, cause, {"WWW-Authenticate": "Bearer"})
        # Browsers send the cookie along for pages on other ports of the same host.
        host = headers.get("host", "")
        elsewhere = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if elsewhere or headers.get("origin", f"//{host}").partition("//")[2] != host:
            return refusal(403, "requests from other sites are refused")
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if self._access.loopback and not is_loopback(name):
            return refusal(403, "this server answers only to the name localhost or its address")
        return None

    def _sign_in(self, request: Request) -> Response:
        """Trade the link's token for a cookie, and take it out of the address bar."""
        access, given = self._access, request.query_params["token"]
        by_ticket = bool(access.ticket and _same(given, access.ticket))
        answer = RedirectResponse("/", 303)
        if by_ticket or _same(given, access.token):
            answer.set_cookie(_cookie_name(request), self._cookie, httponly=True, samesite="strict")
        if by_ticket:
            access.ticket = None
        return answer

    @property
    def _cookie(self) -> str:
        return self._access.token.encode().hex()  # a chosen token may hold what a cookie cannot


def _cookie_name(request: Request) -> str:
    """Cookies ignore ports, so two servers would sign each other out."""
    return f"reelmatch-{request.scope['server'][1]}"


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())
