"""Health, and following and cancelling jobs."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query

from reelmatch.web.jobs import Job, JobStatus
from reelmatch.web.replies import Reply
from reelmatch.web.service import Service, Shared

router = APIRouter(prefix="/api", tags=["jobs"])

_VERSION = version("reelmatch")


@dataclass(frozen=True)
class Health:
    """`searches` and `jobs` count what is running or waiting. The limit is in bytes."""

    status: str
    version: str
    library: str
    videos: int
    folders: list[str]
    upload_limit: int
    searches: int
    jobs: int


@router.get("/health", response_model=Health)
def health(service: Shared) -> Reply:
    """Whether the library can be read, and how the server was started."""
    library, folders = service.library, [str(root) for root in service.folders.roots]
    stock = str(library.folder), library.catalogue.count_references(), folders
    load = len(service.searches), len(service.batches) + len(service.verdicts)
    return Reply(Health("ok", _VERSION, *stock, service.upload_limit, *load))


@router.get("/jobs", response_model=list[JobStatus])
async def list_jobs(service: Shared) -> Reply:
    """The jobs under way and the latest that ended, without their results and problems."""
    return Reply([replace(job.status, result=None, problems=[]) for job in service.ledger.all()])


@router.get("/jobs/{id}", response_model=JobStatus)
async def get_job(
    service: Shared,
    id: str,
    wait: Annotated[float, Query(ge=0, le=600, description="Seconds to wait for its end.")] = 0,
) -> Reply:
    """A job's state, progress, problems and result."""
    job = _job(service, id)
    with suppress(TimeoutError):
        async with asyncio.timeout(wait):
            while not job.ended.done():  # a callback for each poll would pile up on a long job
                await asyncio.sleep(0.02)
    return Reply(job.status)


@router.delete("/jobs/{id}", response_model=JobStatus)
async def cancel_job(service: Shared, id: str) -> Reply:
    """Cancel a job, and delete its upload. What it has already stored or moved stays so."""
    job = _job(service, id)
    job.cancel()
    service.release(id)
    return Reply(job.status)


def _job(service: Service, name: str) -> Job:
    if job := service.ledger.get(name):
        return job
    raise HTTPException(404, "there is no such job, or it ended long ago")
