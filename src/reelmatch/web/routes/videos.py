"""The library's references."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request
from pydantic import BaseModel, Field

from reelmatch.activity import Listener
from reelmatch.methods import resolve
from reelmatch.records import AddReport, Reference
from reelmatch.web.folders import named_path
from reelmatch.web.jobs import JobStatus
from reelmatch.web.replies import Reply, exact_query
from reelmatch.web.service import Shared

router = APIRouter(prefix="/api/videos", tags=["videos"])


class Addition(BaseModel, extra="forbid"):
    paths: list[str] = Field(min_length=1, description="Files or folders, within those served.")
    method: str = "auto"
    quick: bool = False


@router.get("", response_model=list[Reference])
def list_videos(
    service: Shared,
    q: Annotated[str, Query(description="Only paths that contain this text.")] = "",
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int | None, Query(ge=1)] = None,
) -> Reply:
    """The references, by path. The header X-Total-Count gives their number before paging."""
    text = q.strip().casefold()
    found = [video for video in service.library.list() if text in video.path.casefold()]
    return Reply(found[offset:][:limit], headers={"X-Total-Count": str(len(found))})


@router.post("", status_code=202, response_model=JobStatus)
def add_videos(service: Shared, addition: Addition) -> Reply:
    """Make references of videos. The job's result lists those `added` and `unchanged`."""
    paths = [service.folders.admit(name) for name in addition.paths]
    method = resolve(addition.method)

    def work(listener: Listener) -> AddReport:
        videos = service.folders.videos(paths, listener)
        return service.library.add(videos, method=method, quick=addition.quick, listener=listener)

    return service.begin(service.batches, "add", work)


@router.delete("", response_model=list[str])
def remove_videos(service: Shared, request: Request, path: str) -> Reply:
    """Forget the references at or under a path, and list them. No file is touched."""
    if removed := service.library.remove(named_path(exact_query(request, "path"))):
        return Reply(removed)
    raise HTTPException(404, f"{path}: the library has no video there")
