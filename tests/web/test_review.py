import json
import os
import sys
from urllib.parse import quote

import pytest


def verdicts(site, group=1):
    case = site.client.get(f"/api/groups/{group}").json()
    return {
        member["path"]: "held" if member["path"] in case["held"] else member["verdict"]
        for member in case["group"]["members"]
    }


def test_keep_dismiss_clean_and_undo(site):
    a, b = (str(site.put("other.mp4", name)) for name in ("a.mp4", "sub/b.mp4"))
    assert site.run("/api/scan")["result"]["groups"] == 1
    assert verdicts(site) == {a: "keep", b: "redundant"}
    site.run("/api/verdicts/keep", path=b)
    assert verdicts(site) == {a: "redundant", b: "keep"}

    site.run("/api/verdicts/dismiss", first=a, second=b)
    assert verdicts(site) == {a: "keep", b: "keep"}
    assert not site.library.dupes(site.videos).groups
    assert site.run("/api/verdicts/quarantine", paths=[a], keeper=b, reviewed=True)["result"] == []
    site.run("/api/verdicts/dismiss", first=a, second=b, withdraw=True)

    assert [file["path"] for file in site.run("/api/verdicts/clean")["result"]] == [a]
    assert verdicts(site) == {a: "held", b: "keep"}
    assert [file.path for file in site.library.quarantined()] == [a]
    assert site.client.get("/api/groups").json()["gain"] == 0
    site.run("/api/verdicts/undo")
    assert verdicts(site) == {a: "redundant", b: "keep"}
    assert (site.videos / "a.mp4").read_bytes() == (site.masters / "other.mp4").read_bytes()


def test_only_a_person_may_remove_what_is_not_redundant(site):
    film, excerpt, other = map(site.put, ["film.mp4", "excerpt.avi", "other.mp4"])

    def quarantine(path, **more):
        job = site.run("/api/verdicts/quarantine", paths=[str(path)], keeper=str(film), **more)
        assert bool(job["problems"]) == path.exists() != bool(job["result"])
        return not path.exists()

    assert not quarantine(excerpt)
    assert not quarantine(other, reviewed=True)
    assert quarantine(excerpt, reviewed=True)
    itself = {"paths": [str(film)], "keeper": str(film), "reviewed": True}
    site.finish(site.client.post("/api/verdicts/quarantine", json=itself))
    assert film.exists()


def test_a_file_that_changed_since_the_scan_stays(site):
    site.put("other.mp4", "a.mp4")
    copy = site.put("other.mp4", "b.mp4")
    site.run("/api/scan")
    site.put("film.mp4", "b.mp4")
    job = site.run("/api/verdicts/clean")
    assert copy.exists() and [problem["path"] for problem in job["problems"]] == [str(copy)]


def test_undo_leaves_other_folders_alone(site, tmp_path):
    for name in "a.mp4", "b.mp4":
        site.put("other.mp4", f"../elsewhere/{name}")
    [held] = site.library.clean(site.library.plan(tmp_path / "elsewhere"))
    assert site.client.get("/api/quarantine").json() == []
    assert site.run("/api/verdicts/undo", every=True)["result"] == []
    assert site.library.quarantined() == [held]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_utf8(site):
    site.put("other.mp4", "a.mp4")
    odd = site.put("other.mp4", os.fsdecode(b"caf\xe9 +&.mp4"))
    site.run("/api/scan")
    assert verdicts(site)[str(odd)] == "redundant"
    assert site.client.get(f"/media/frame?path={quote(os.fsencode(odd))}").status_code == 200
    body, kind = json.dumps({"path": str(odd)}), {"Content-Type": "application/json"}
    site.finish(site.client.post("/api/verdicts/keep", content=body, headers=kind))
    assert verdicts(site)[str(odd)] == "keep"


def test_a_full_check_that_disagrees_with_the_scan_is_shown(site):
    a, b = (str(site.put("other.mp4", name)) for name in ("a.mp4", "b.mp4"))
    site.run("/api/scan")
    (site.videos / "b.srt").write_text("1\n00:00:00,000 --> 00:00:01,000\nHello\n")
    job = site.run("/api/verdicts/quarantine", paths=[b], keeper=a)
    assert "b.srt" in job["problems"][0]["cause"]
    assert verdicts(site) == {a: "keep", b: "review"}
