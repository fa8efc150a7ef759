import threading
from dataclasses import asdict

import httpx
import pytest

from reelmatch import Progress


def test_uploads_get_the_same_answer_as_python(site):
    film, upload = site.put("film.mp4"), site.masters / "upload.mp4"
    assert site.run("/api/videos", paths=[str(site.videos)])["result"]["added"] == [str(film)]
    [expected] = site.library.find(upload)
    row = asdict(expected) | {"query_id": "my é.mp4", "edits": ["mirrored", "1.25x"]}
    data = upload.read_bytes()
    assert site.client.post("/api/find", files={"file": ("my é.mp4", data)}).json() == [row]
    assert site.client.post("/api/find?name=my é.mp4", content=data).json() == [row]
    strict = site.client.post("/api/find", files={"file": data}, data={"min_score": "1.5"})
    assert strict.json() == []
    [likeness] = site.client.post("/api/similar", content=data).json()
    assert likeness == asdict(site.library.similar(upload)[0]) | {"query_id": "upload"}
    site.until(lambda: not site.uploads())


def test_listing_and_removing(site):
    paths = [str(site.put("other.mp4", name)) for name in ("a.mp4", "b.mp4", "c/d.mp4")]
    site.run("/api/videos", paths=[str(site.videos)], quick=True)
    listed = site.client.get("/api/videos", params={"offset": 1, "limit": 1})
    assert [video["path"] for video in listed.json()] == paths[1:2]
    assert listed.headers["x-total-count"] == "3"

    def remove(path):
        return site.client.delete("/api/videos", params={"path": path})

    assert [remove(path).status_code for path in ("", ".", "/no/such")] == [422, 422, 404]
    assert remove(site.videos / "c").json() == paths[2:]
    assert site.client.get("/api/health").json()["videos"] == 2
    assert (site.videos / "c" / "d.mp4").exists()


def test_bad_uploads_are_explained_and_cleaned_up(site):
    form = {"Content-Type": "multipart/form-data; boundary=x"}
    unfinished = b'--x\r\nContent-Disposition: form-data; name="file"\r\n\r\nabc'
    for status, cause, request in [
        (422, "notes.mp4: not a video", {"files": {"file": ("notes.mp4", b"text" * 99)}}),
        (422, "empty", {"content": b""}),
        (422, "one file", {"files": [("file", b"a"), ("file", b"b")]}),
        (422, "no method", {"content": b"a", "params": {"method": "best"}}),
        (422, "min_score", {"content": b"a", "params": {"min_score": "nan"}}),
        (422, "minscore", {"files": {"file": b"a"}, "data": {"minscore": "1"}}),
        (400, "malformed", {"content": b"--x\r\n: no header\r\n\r\n", "headers": form}),
        (400, "cut short", {"content": unfinished, "headers": form}),
        (413, "limit of 3 MB", {"content": bytes(3_000_001)}),
        (413, "limit of 3 MB", {"content": (bytes(100_000) for _ in range(31))}),
    ]:
        answer = site.client.post("/api/find", **request)
        assert (answer.status_code, cause in answer.json()["detail"]) == (status, True), answer.text
        site.until(lambda: not site.uploads() and not site.service.searches)


def test_a_client_that_leaves_gives_its_place_back(site):
    def interrupted():
        yield bytes(1000)
        site.until(site.uploads)
        raise InterruptedError

    with pytest.raises((InterruptedError, httpx.HTTPError)):
        site.client.post("/api/find", content=interrupted())
    site.until(lambda: not site.uploads() and not site.service.searches)
    assert site.client.get("/api/health").json()["searches"] == 0


def test_overload_is_refused_and_jobs_can_be_cancelled(site, monkeypatch):
    release = threading.Event()

    def slow_find(path, listener, **options):
        while not release.wait(0.01):
            listener.on_progress(Progress("Searching", 0, 1, 0.5))
        return []

    monkeypatch.setattr(site.library, "find", slow_find)
    started = []
    while (answer := site.client.post("/api/jobs/find", content=b"a")).status_code == 202:
        started.append(answer)
    assert (answer.status_code, answer.headers["retry-after"]) == (429, "1")
    assert site.client.post("/api/find", content=b"a").status_code == 429
    assert len(site.uploads()) == site.client.get("/api/health").json()["searches"] == len(started)
    running, waiting = started[0], started[-1]
    site.until(lambda: site.client.get(running.headers["location"]).json()["progress"])
    for job in waiting, running:
        site.client.delete(job.headers["location"])
        assert site.finish(job)["state"] == "cancelled"
    release.set()
    assert {site.finish(job)["state"] for job in started[1:-1]} == {"done"}
    site.until(lambda: len(site.uploads()) == 4)  # the latest are held for playback
    for job in started:
        site.client.delete(job.headers["location"])
    assert not site.uploads()
