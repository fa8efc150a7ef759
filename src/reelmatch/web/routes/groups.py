"""Scanning for duplicates, and browsing the groups."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query
from pydantic import BaseModel, Field

from reelmatch.collection.records import Relation
from reelmatch.web.board import Case, Order, Scan, Status, Summary
from reelmatch.web.jobs import JobStatus
from reelmatch.web.replies import Reply
from reelmatch.web.service import Shared

router = APIRouter(prefix="/api", tags=["duplicates"])


class ScanOptions(BaseModel, extra="forbid"):
    paths: list[str] = Field(default=[], description="Default: all the folders that are served.")
    thorough: bool = False


@dataclass(frozen=True)
class Groups:
    """`total` counts the groups that pass the filters. `gain` is in bytes, for the whole scan."""

    scan: Scan | None
    gain: int
    total: int
    groups: list[Summary]


@router.post("/scan", status_code=202, response_model=JobStatus)
def scan(service: Shared, options: ScanOptions | None = None) -> Reply:
    """Find the videos that repeat or contain each other. The groups replace the last scan's."""
    options = options or ScanOptions()
    paths = [service.folders.admit(name) for name in options.paths] or service.folders.roots
    if not paths:
        raise HTTPException(403, "no folder is served; start `reelmatch serve FOLDER`")
    work = partial(service.review.scan, paths, options.thorough)
    return service.begin(service.batches, "scan", work)


@router.get("/groups", response_model=Groups)
def list_groups(
    service: Shared,
    sort: Order = Order.GAIN,
    relation: Relation | None = None,
    status: Status | None = None,
    q: Annotated[str, Query(description="Only groups with a path that contains this.")] = "",
    changed: Annotated[bool, Query(description="Only those that verdicts have changed.")] = False,
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1)] = 50,
) -> Reply:
    """One page of the latest scan's groups."""
    board = service.review.board
    chosen = [c for c in board.select(sort, relation, status, q) if c.changed or not changed]
    gain = sum(case.summary.gain for case in board.cases.values())
    page = [case.summary for case in chosen[offset:][:limit]]
    return Reply(Groups(board.scan, gain, len(chosen), page))


@router.get("/groups/{id}", response_model=Case)
def get_group(service: Shared, id: int) -> Reply:
    """A group's files with their verdicts, and its pairs with their matches."""
    if case := service.review.board.cases.get(id):
        return Reply(case)
    raise HTTPException(404, "the latest scan has no such group")
