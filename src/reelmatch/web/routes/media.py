"""Showing videos: the file itself where a browser can play it, and otherwise frames or previews."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from fastapi.responses import FileResponse, Response

from reelmatch.activity import Listener
from reelmatch.collection.ondisk import stamp
from reelmatch.errors import UnreadableVideo
from reelmatch.library import workers
from reelmatch.library.originals import added_content
from reelmatch.records import Problem, VideoInfo
from reelmatch.video.decode import MAX_SECONDS
from reelmatch.web import pictures
from reelmatch.web.folders import named_path
from reelmatch.web.pictures import PART_SECONDS, Source, reference_source
from reelmatch.web.replies import Reply, exact_query
from reelmatch.web.service import Service, Shared, outcome

router = APIRouter(prefix="/media", tags=["media"])

_FRAME_SIDES = {"small": 240, "large": 1280}


@dataclass(frozen=True)
class Playback:
    """How to show a video. `info` is None if it is offline and the library holds no pictures."""

    online: bool
    media_type: str | None
    part_seconds: int
    info: VideoInfo | None


def _source(
    service: Shared,
    request: Request,
    path: Annotated[str, Query(description="A reference, a served file, or a held upload.")],
    as_added: Annotated[
        bool, Query(description="For a reference whose file has changed, show what was added.")
    ] = True,
) -> Source:
    file, catalogue = named_path(exact_query(request, "path")), service.library.catalogue
    if any(upload.path == file for _, upload in list(service.held.values())):
        return Source(file)
    if added_content(catalogue, file) and (as_added or not service.folders.hold(file)):
        return reference_source(catalogue, file)
    return Source(service.folders.admit(str(file)))


Video = Annotated[Source, Depends(_source)]


@router.get("/info", response_model=Playback)
async def playback(service: Shared, request: Request, source: Video) -> Reply:
    """Whether `file` or `preview` should be played."""
    media_type = await _made(service, request, source, pictures.media_type)
    info = await _made(service, request, source, pictures.describe)
    return Reply(Playback(source.online, media_type, PART_SECONDS, info))


@router.get("/file", response_class=FileResponse)
async def file(service: Shared, request: Request, source: Video) -> Response:
    """The file itself, with ranges, if it is a video that browsers can play."""
    if media_type := await _made(service, request, source, pictures.media_type):
        return FileResponse(source.path, media_type=media_type)
    raise HTTPException(415, "browsers cannot play it, or it is offline; use /media/preview")


@router.get("/frame", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}})
async def frame(
    service: Shared,
    request: Request,
    source: Video,
    time: Annotated[float, Query(ge=0, le=MAX_SECONDS)] = 0,
    size: Literal["small", "large"] = "small",
) -> Response:
    """The picture on screen at a time, in seconds."""
    jpeg = await _made(service, request, source, pictures.frame, time, _FRAME_SIDES[size])
    return Response(jpeg, media_type="image/jpeg")


@router.get("/preview", response_class=Response, responses={200: {"content": {"video/mp4": {}}}})
async def preview(
    service: Shared,
    request: Request,
    source: Video,
    part: Annotated[int, Query(ge=0, le=MAX_SECONDS // PART_SECONDS)] = 0,
) -> Response:
    """One part of a silent preview, which begins at `part` times `part_seconds`."""
    video = await _made(service, request, source, pictures.preview, part, service.scratch)
    return Response(video, media_type="video/mp4")


async def _made(
    service: Service, request: Request, source: Source, make: Callable[..., Any], *arguments: Any
) -> Any:
    """`make(source, *arguments)`, in a worker, so that a file which crashes costs only itself."""
    state = await asyncio.to_thread(stamp, source.path) if source.online else None
    key = make, source.path, state, arguments
    if key in service.made:
        service.made.move_to_end(key)
        return service.made[key]

    def work(listener: Listener) -> Any:
        def on_problem(problem: Problem) -> None:
            if problem.skipped:
                raise UnreadableVideo(problem.path, problem.cause)

        job = partial(pictures.apply, make, source, arguments)
        relay = Listener(listener.on_progress, on_problem)
        return dict(workers.run(job, [source.path], "Decoding", relay))[source.path]

    result = await outcome(service.pictures.submit("media", work), request)
    if source.online:  # an offline path may be added again, with other content
        service.remember(key, result)
    return result
