"""What the routes share while the server runs."""

import asyncio
import shutil
import sys
import tempfile
from collections import OrderedDict
from collections.abc import Hashable
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Request
from loky import cpu_count
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from reelmatch.collection.library import Library
from reelmatch.web.folders import Folders
from reelmatch.web.jobs import Job, Lane, Ledger, State, Work
from reelmatch.web.replies import Reply, status_of
from reelmatch.web.review import Review
from reelmatch.web.uploads import Upload

_HOLD_SECONDS = 3600
_MOST_HELD = 4
_MADE_BYTES, _MADE_COUNT = 64_000_000, 2000


class Service:
    """Each running job has worker processes of its own, so the lanes' widths bound the memory."""

    def __init__(self, library: Library, folders: Folders, upload_limit: int) -> None:
        self.library, self.folders, self.upload_limit = library, folders, upload_limit
        self.review, self.ledger = Review(library, folders), Ledger()
        self.scratch = Path(tempfile.mkdtemp(prefix="reelmatch-")).resolve()
        self.held: dict[str, tuple[Job, Upload]] = {}  # by the job's id
        self.made = OrderedDict[Hashable, Any]()  # frames and previews, the latest used last
        cores = cpu_count()
        self.searches = Lane("searches", cores, max(32, 2 * cores))
        self.batches = Lane("scans and additions", 1, 32)
        self.verdicts = Lane("verdicts", 1, 32)
        self.pictures = Lane("pictures", 2, 64)

    def accept(self, job: Job) -> Reply:
        self.ledger.enter(job)
        return Reply(job.status, 202, {"Location": f"/api/jobs/{job.status.id}"})

    def begin(self, lane: Lane, kind: str, work: Work) -> Reply:
        return self.accept(lane.submit(kind, work))

    def hold(self, job: Job, upload: Upload) -> None:
        """Keep a search's upload for a while, so that it can be played beside its matches."""
        loop = asyncio.get_running_loop()

        def on_end() -> None:
            loop.call_later(_HOLD_SECONDS, self.release, job.status.id)
            ended = [other.status for other, _ in self.held.values() if other.ended.done()]
            wanted = [status.id for status in ended if status.state is State.DONE][-_MOST_HELD:]
            for status in ended:
                if status.id not in wanted:
                    self.release(status.id)

        self.held[job.status.id] = job, upload
        job.ended.add_done_callback(lambda _: loop.call_soon_threadsafe(on_end))

    def release(self, name: str) -> None:
        if name in self.held:
            job, upload = self.held.pop(name)
            job.ended.add_done_callback(lambda _: upload.delete())

    def remember(self, key: Hashable, result: object) -> None:
        self.made[key] = result
        size = sum(map(sys.getsizeof, self.made.values()))
        while size > _MADE_BYTES or len(self.made) > _MADE_COUNT:
            size -= sys.getsizeof(self.made.popitem(last=False)[1])

    def close(self) -> None:
        for lane in self.searches, self.batches, self.verdicts, self.pictures:
            lane.close()
        shutil.rmtree(self.scratch, ignore_errors=True)


async def _service(request: Request) -> Service:
    return request.app.state.service


Shared = Annotated[Service, Depends(_service)]


async def outcome(job: Job, request: Request) -> Any:
    """The job's result. It is cancelled if the client leaves first."""

    async def departure() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    left = asyncio.create_task(departure())
    try:
        waited = [left, asyncio.wrap_future(job.ended)]
        await asyncio.wait(waited, return_when=asyncio.FIRST_COMPLETED)
    except asyncio.CancelledError:
        raise HTTPException(503, "the server is stopping") from None
    finally:
        left.cancel()
        job.cancel()
    if job.status.state is State.DONE:
        return job.status.result
    if job.status.state is State.FAILED:
        raise HTTPException(status_of(job.failure) if job.failure else 500, job.status.error)
    raise ClientDisconnect
