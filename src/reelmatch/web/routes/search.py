"""Searching the library by upload."""

import json
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field

from reelmatch.activity import Listener
from reelmatch.errors import UnreadableVideo
from reelmatch.records import Likeness, Match, Problem
from reelmatch.web.jobs import JobStatus
from reelmatch.web.replies import Reply
from reelmatch.web.service import Service, Shared, outcome
from reelmatch.web.uploads import Upload, receive

router = APIRouter(prefix="/api", tags=["search"])

_FILE = {"type": "string", "format": "binary"}
_FORM = {"type": "object", "properties": {"file": _FILE}, "required": ["file"]}
_BODIES = {"application/octet-stream": {"schema": _FILE}, "multipart/form-data": {"schema": _FORM}}
_UPLOAD = {"requestBody": {"required": True, "content": _BODIES}}
_MOST_NOTES = 5  # that fit in a header


class Options(BaseModel, extra="forbid"):
    name: str = Field(
        "", max_length=1000, description="The query's id in the answer. Default: the form's name."
    )
    method: str = "auto"


class FindOptions(Options):
    min_score: float | None = Field(None, ge=0, allow_inf_nan=False)


class SimilarOptions(Options):
    ranking: str | None = None
    top: int = Field(10, ge=1)


@dataclass(frozen=True)
class Found:
    """`upload` is the path by which the media routes show the query, for as long as it is held."""

    matches: list[Match]
    upload: str


@router.post("/find", response_model=list[Match], openapi_extra=_UPLOAD)
async def find(
    service: Shared, request: Request, options: Annotated[FindOptions, Query()]
) -> Reply:
    """Which references a video or still copies, and where."""
    return await _answer(service, request, options)


@router.post("/similar", response_model=list[Likeness], openapi_extra=_UPLOAD)
async def similar(
    service: Shared, request: Request, options: Annotated[SimilarOptions, Query()]
) -> Reply:
    """The references that are most like a video, best first."""
    return await _answer(service, request, options)


@router.post("/jobs/find", status_code=202, response_model=JobStatus, openapi_extra=_UPLOAD)
async def find_as_job(
    service: Shared, request: Request, options: Annotated[FindOptions, Query()]
) -> Reply:
    """`find` with progress. The result has `matches`, and the `upload` for the media routes."""
    with service.searches.place("find") as job:
        upload, chosen = await _receive(service, request, options)

    def work(listener: Listener) -> Found:
        return Found(_search(service, upload, chosen, listener), str(upload.path))

    service.searches.start(job, work)
    service.hold(job, upload)
    return service.accept(job)


async def _answer(service: Service, request: Request, options: Options) -> Reply:
    # The place is taken first, so that an upload which would be turned away is never stored.
    with service.searches.place("search") as job:
        upload, chosen = await _receive(service, request, options)
        try:
            service.searches.start(job, partial(_search, service, upload, chosen))
            rows = await outcome(job, request)
        finally:
            job.ended.add_done_callback(lambda _: upload.delete())
    notes = [f"{problem.path}: {problem.cause}" for problem in job.status.problems[:_MOST_NOTES]]
    return Reply(rows, headers={"X-Reelmatch-Notes": json.dumps(notes)} if notes else None)


async def _receive(service: Service, request: Request, options: Options) -> tuple[Upload, Options]:
    """The file, and the options with any that the form gives."""
    upload = await receive(request, service.scratch, options.name)
    try:
        return upload, options.model_validate(options.model_dump() | upload.fields)
    except ValueError:
        upload.delete()
        raise


def _search(service: Service, upload: Upload, options: Options, listener: Listener) -> list[Any]:
    name = options.name or upload.name or "upload"

    def on_problem(problem: Problem) -> None:
        own = problem.path == str(upload.path)
        if own and problem.skipped:
            raise UnreadableVideo(name, problem.cause)
        listener.on_problem(replace(problem, path=name) if own else problem)

    search: Any = (
        service.library.find if isinstance(options, FindOptions) else service.library.similar
    )
    relay = Listener(listener.on_progress, on_problem)
    rows = search(upload.path, listener=relay, **options.model_dump(exclude={"name"}))
    return [replace(row, query_id=name) for row in rows]
