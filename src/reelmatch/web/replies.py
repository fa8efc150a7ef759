"""File names in queries and in JSON answers, and what each kind of error becomes."""

import json
from collections.abc import Mapping
from dataclasses import is_dataclass
from typing import Any
from urllib.parse import parse_qsl

from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse

from reelmatch.errors import LibraryError, ReelmatchError
from reelmatch.records import Match
from reelmatch.words import edits


class Refusal(BaseModel):
    detail: str


class Reply(JSONResponse):
    """Written in ASCII, so that file names which are not UTF-8 survive the trip."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content, default=_fields, separators=(",", ":")).encode()


def exact_query(request: Request, name: str) -> str:
    """A parameter with its bytes as sent, since a file's name need not be UTF-8."""
    query = request.scope["query_string"].decode(errors="surrogateescape")
    return dict(parse_qsl(query, errors="surrogateescape")).get(name, "")


def refusal(status: int, cause: str, headers: Mapping[str, str] | None = None) -> Reply:
    return Reply({"detail": cause}, status, headers)


def busy(work: str) -> HTTPException:
    return HTTPException(429, f"too many {work} are waiting; try again soon", {"Retry-After": "1"})


def status_of(error: ReelmatchError | OSError) -> int:
    """A full disk or a damaged library is no fault of the request."""
    return 503 if isinstance(error, LibraryError | OSError) else 422


def _fields(record: object) -> dict[str, Any]:
    if not is_dataclass(record):
        raise TypeError(f"{type(record).__name__} has no JSON form")
    return vars(record) | {"edits": edits(record)} if isinstance(record, Match) else vars(record)
