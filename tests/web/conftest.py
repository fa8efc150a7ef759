import os
import shutil
import socket
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import cv2
import httpx
import pytest
import uvicorn
from footage import clip

import reelmatch
from reelmatch.demo import scene
from reelmatch.web.app import create_app
from reelmatch.web.folders import Folders
from reelmatch.web.guard import Access

TOKEN = "the-token"


@pytest.fixture(scope="session")
def masters(tmp_path_factory):
    """`upload` is seconds 6 to 14 of `film`, mirrored, at 1.25 times the speed."""
    folder = tmp_path_factory.mktemp("web")
    clip(folder / "film.mp4", 1, seconds=16, crf=18)
    clip(folder / "upload.mp4", 1, 6, 8, speed=1.25, edit=lambda picture: picture[:, ::-1])
    clip(folder / "other.mp4", 2, seconds=4, crf=18)
    clip(folder / "excerpt.avi", 1, 3, 12)
    cv2.imwrite(str(folder / "still.png"), next(scene(1, 8, 1))[..., ::-1])
    return folder


@dataclass
class Site:
    url: str
    videos: Path
    masters: Path
    library: reelmatch.Library
    client: httpx.Client
    service: object
    token: str = TOKEN

    def put(self, master, name=None):
        path = self.videos / (name or master)
        path.parent.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy(self.masters / master, path))

    def finish(self, response):
        assert response.status_code == 202, response.text
        return self.client.get(response.headers["location"], params={"wait": 300}).json()

    def run(self, route, **body):
        job = self.finish(self.client.post(route, json=body))
        assert job["state"] == "done", job
        return job

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    def uploads(self):
        return list(self.service.scratch.glob("upload-*"))


@pytest.fixture
def site(masters, tmp_path):
    """A server on a free loopback port, over an empty library and an empty folder."""
    videos = tmp_path.resolve() / "videos"
    videos.mkdir()
    with (
        reelmatch.Library(tmp_path / "library") as library,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        app = create_app(library, Folders([videos]), Access(TOKEN, True, 3_000_000, "the-ticket"))
        config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=1)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        headers = {"Authorization": f"Bearer {TOKEN}"}
        try:
            with httpx.Client(
                base_url=url, headers=headers, timeout=300, trust_env=False
            ) as client:
                client.get("/api/health").raise_for_status()
                yield Site(url, videos, masters, library, client, app.state.service)
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def browser():
    names = "chromium", "chromium-browser", "google-chrome"
    program = next(filter(None, map(shutil.which, names)), None)
    if not program:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("the page's tests need Chromium on PATH (apt-get install chromium)")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(site, browser):
    """Signed in by the link. It may raise no error, and ask nothing of any other server."""
    with browser.new_context(viewport={"width": 1300, "height": 900}) as context:
        page, errors, asked = context.new_page(), [], []
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: asked.append(request.url.removeprefix("blob:")))
        page.goto(f"{site.url}/?token={TOKEN}")
        yield page
    assert not errors
    assert not [url for url in asked if not url.startswith((site.url, "data:"))]
