"""Keep, not a duplicate, quarantine and undo. Each is a job, since it may read whole files."""

from functools import partial
from pathlib import Path

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from reelmatch.collection.records import Quarantined
from reelmatch.web.jobs import JobStatus
from reelmatch.web.replies import Reply
from reelmatch.web.service import Service, Shared

router = APIRouter(prefix="/api", tags=["verdicts"])
verdict = partial(router.post, status_code=202, response_model=JobStatus)


class Keep(BaseModel, extra="forbid"):
    path: str
    withdraw: bool = False


class Dismissal(BaseModel, extra="forbid"):
    first: str
    second: str
    withdraw: bool = False


class Removal(BaseModel, extra="forbid"):
    paths: list[str] = Field(min_length=1)
    keeper: str
    reviewed: bool = Field(
        False, description="A person wants them gone, whatever they have that the keeper lacks."
    )


class Undo(BaseModel, extra="forbid"):
    every: bool = False


@verdict("/verdicts/keep")
def keep(service: Shared, choice: Keep) -> Reply:
    """Make a file the keeper of its group, until the next scan."""
    work = partial(service.review.keep, _file(service, choice.path), choice.withdraw)
    return service.begin(service.verdicts, "keep", work)


@verdict("/verdicts/dismiss")
def dismiss(service: Shared, pair: Dismissal) -> Reply:
    """Mark two videos as no duplicates, wherever they move."""
    files = _file(service, pair.first), _file(service, pair.second)
    work = partial(service.review.dismiss, *files, pair.withdraw)
    return service.begin(service.verdicts, "dismiss", work)


@verdict("/verdicts/quarantine")
def quarantine(service: Shared, removal: Removal) -> Reply:
    """Quarantine copies of a file. The result lists those moved; the problems, those that stay."""
    paths, keeper = [_file(service, name) for name in removal.paths], _file(service, removal.keeper)
    work = partial(service.review.quarantine, paths, keeper, removal.reviewed)
    return service.begin(service.verdicts, "quarantine", work)


@verdict("/verdicts/clean")
def clean(service: Shared) -> Reply:
    """Quarantine every file that the latest scan calls redundant and a full check confirms."""
    return service.begin(service.verdicts, "clean", service.review.clean)


@verdict("/verdicts/undo")
def undo(service: Shared, options: Undo | None = None) -> Reply:
    """Restore the files of the last clean in the served folders, or of every one."""
    work = partial(service.review.undo, bool(options and options.every))
    return service.begin(service.verdicts, "undo", work)


@router.get("/quarantine", response_model=list[Quarantined])
def list_quarantine(service: Shared) -> Reply:
    """What is in quarantine in the served folders, oldest first."""
    return Reply(service.review.quarantined())


def _file(service: Service, name: str) -> Path:
    if not (path := service.folders.admit(name)).is_file():
        raise HTTPException(422, f"{name}: not a file")
    return path
