import os
import signal
import subprocess
import sys

import httpx
import pytest


def test_every_route_needs_the_token(site):
    paths = site.client.get("/openapi.json").json()["paths"]
    assert {"/api/videos", "/api/find", "/api/similar", "/api/health", "/media/file"} <= set(paths)
    routes = [(method, path) for path in paths for method in paths[path]]
    for method, path in [*routes, ("get", "/openapi.json")]:
        for header in "", "Bearer wrong", f"Basic {site.token}":
            answer = site.client.request(method, path, headers={"Authorization": header})
            assert answer.status_code == 401, path


def test_the_link_sets_a_cookie_and_a_ticket_works_once(site):
    def status_after(token):
        with httpx.Client(base_url=site.url, trust_env=False) as visitor:
            answer = visitor.get("/", params={"token": token})
            assert answer.headers["location"] == "/"
            return visitor.get("/api/videos").status_code

    tries = site.token, "wrong", "", "é", "the-ticket", "the-ticket"
    assert [*map(status_after, tries)] == [200, 401, 401, 401, 200, 401]


def test_other_sites_cannot_use_the_cookie(site):
    with httpx.Client(base_url=site.url, trust_env=False) as visitor:
        cookie = visitor.get("/", params={"token": site.token}).headers["set-cookie"].lower()
        assert "httponly" in cookie and "samesite=strict" in cookie
        assert visitor.post("/api/scan", headers={"Origin": site.url}).status_code == 202
        for header in (
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
            {"Sec-Fetch-Site": "same-site"},
        ):
            assert visitor.post("/api/scan", headers=header).status_code == 403
    assert site.client.get("/api/videos", headers={"Host": "other.invalid"}).status_code == 403


def test_only_served_folders_and_references_are_read(site):
    outside, client = site.masters / "other.mp4", site.client
    (site.videos / "link.mp4").symlink_to(outside)
    (site.videos / "notes.txt").write_text("private")
    inside = str(site.put("other.mp4"))
    for path in map(str, [outside, site.videos / "link.mp4", site.videos / ".." / "library"]):
        answers = [
            *(client.get(f"/media/{r}", params={"path": path}) for r in ("file", "frame", "info")),
            client.post("/api/videos", json={"paths": [path]}),
            client.post("/api/scan", json={"paths": [path]}),
            client.post("/api/verdicts/quarantine", json={"paths": [path], "keeper": inside}),
            client.post("/api/verdicts/dismiss", json={"first": inside, "second": path}),
        ]
        assert {answer.status_code for answer in answers} == {403}
    job = site.run("/api/videos", paths=[str(site.videos)])
    assert job["result"]["added"] == [inside]
    assert "outside the folders" in job["problems"][0]["cause"]
    notes = client.get("/media/file", params={"path": site.videos / "notes.txt"})
    assert notes.status_code == 422 and "private" not in notes.json()["detail"].split(":")[1]
    site.library.add(outside)
    assert client.get("/media/file", params={"path": outside}).content == outside.read_bytes()


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
def test_the_command_prints_a_random_token_and_leaves_nothing_behind(tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    environment = {k: v for k, v in os.environ.items() if k != "REELMATCH_TOKEN"}
    environment |= {"TMPDIR": str(scratch), "REELMATCH_LIBRARY": str(tmp_path / "library")}
    command = [sys.executable, "-m", "reelmatch", "serve", "--no-browser", "--port"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "env": environment}
    with subprocess.Popen([*command, "0"], **pipes) as server:
        try:
            link = httpx.URL(server.stdout.readline().strip())
            assert link.host == "127.0.0.1" and len(link.params["token"]) >= 32
            with httpx.Client(trust_env=False, timeout=60) as visitor:
                assert "reelmatch" in visitor.get(link, follow_redirects=True).text
                assert visitor.get(link.join("/api/videos")).json() == []
                assert visitor.post(link.join("/api/scan")).status_code == 403
            second = subprocess.run([*command, str(link.port)], **pipes)
            assert second.returncode == 2 and "already in use" in second.stderr
        finally:
            server.send_signal(signal.SIGTERM)
        assert "Traceback" not in server.stderr.read()
    assert not list(scratch.glob("reelmatch-*"))
