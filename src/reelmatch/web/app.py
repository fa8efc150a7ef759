"""The FastAPI application: the routes, the page, and one boundary for errors."""

import asyncio
import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from reelmatch.collection.library import Library
from reelmatch.errors import ReelmatchError
from reelmatch.web.folders import Folders
from reelmatch.web.guard import Access, Guard
from reelmatch.web.replies import Refusal, Reply, refusal, status_of
from reelmatch.web.routes import groups, jobs, media, search, verdicts, videos
from reelmatch.web.service import Service

_STATIC = Path(__file__).with_name("static")
_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Refusal, "description": meaning}
    for status, meaning in {
        401: "The token is missing or wrong.",
        403: "The path is not served, or the request comes from another site.",
        404: "There is no such file, job or group.",
        413: "The body is over the limit.",
        422: "An option is wrong, or a video cannot be read.",
        429: "Too much is waiting. Try again after Retry-After.",
        503: "The library or the disk cannot be used.",
    }.items()
}


def create_app(library: Library, folders: Folders, access: Access) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        app.state.service = service = Service(library, folders, access.upload_limit)
        try:
            yield
        finally:
            await asyncio.to_thread(service.close)

    app = FastAPI(
        title="reelmatch",
        version=version("reelmatch"),
        summary="Find copied video. Times are seconds from a video's first picture.",
        lifespan=lifespan,
        docs_url=None,  # those pages load their scripts from the network
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    described = [Depends(HTTPBearer(auto_error=False))]  # for OpenAPI; the guard does the checking
    for module in videos, search, groups, verdicts, jobs, media:
        app.include_router(module.router, dependencies=described, responses=_REFUSALS)

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may call it plain text
    app.mount("/static", StaticFiles(directory=_STATIC))
    known = HTTPException, RequestValidationError, ValidationError, ClientDisconnect
    for kind in *known, ReelmatchError, OSError:
        app.add_exception_handler(kind, _explain)
    app.add_middleware(Guard, access=access)
    return app


async def _explain(request: Request, error: Exception) -> Reply:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail, error.headers)
    if isinstance(error, RequestValidationError | ValidationError):
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5])
        return refusal(422, "; ".join(faults))
    if isinstance(error, ReelmatchError | OSError):
        return refusal(status_of(error), str(error))
    return refusal(400, "the client left")
