import hashlib
import re
import shutil
import subprocess
import sys
from base64 import b64decode
from importlib.metadata import version

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

import reelmatch
from reelmatch.cli import app


def run(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output


def digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def frames(page):
    jpegs = map(b64decode, re.findall(r'base64,([^"]+)', page))
    return [cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE) for jpeg in jpegs]


def test_compare_shows_matching_frames_checksums_and_settings(masters, tmp_path):
    upload, film, file = masters / "upload.mp4", masters / "film.mp4", tmp_path / "page.html"
    run("compare", upload, film, "--min-score", "0.55", "--report", file)
    page = file.read_text("utf-8")
    for fact in digest(upload), digest(film), version("reelmatch"), "0.55", "mirrored", "1.25x":
        assert fact in page
    assert str(masters) not in page and "<script" not in page and "://" not in page
    shown = frames(page)
    errors = [[cv2.norm(ours[:, ::-1], theirs) for theirs in shown[3:]] for ours in shown[:3]]
    assert np.argmin(errors, axis=1).tolist() == [0, 1, 2]


def test_find_gives_no_checksum_for_a_reference_that_has_changed(masters, tmp_path):
    film, library, file = tmp_path / "film.mp4", tmp_path / "library", tmp_path / "page.html"
    run("add", shutil.copy(masters / "film.mp4", film), "--library", library)
    shutil.copy(masters / "other.mp4", film)
    run("find", masters / "upload.mp4", "--library", library, "--report", file)
    page = file.read_text("utf-8")
    assert digest(film) not in page and "stored thumbnails" in page and len(frames(page)) == 6


def test_dupes_keeps_names_as_text_and_tells_namesakes_apart(masters, tmp_path):
    for folder in "a", "b":
        (tmp_path / "videos" / folder).mkdir(parents=True)
        shutil.copy(masters / "other.mp4", tmp_path / "videos" / folder / "R&D 'x'.mp4")
    file = tmp_path / "page.html"
    run("dupes", tmp_path / "videos", "--library", tmp_path / "library", "--report", file)
    page = file.read_text("utf-8")
    assert re.search(r"[ >]a.R&amp;D &#x27;x&#x27;.mp4", page) and "identical" in page


def test_a_video_is_never_taken_for_the_report(masters):
    before = digest(masters / "other.mp4")
    with pytest.raises(reelmatch.ReelmatchError, match=r"\.html"):
        run(
            "compare",
            "--report",
            masters / "other.mp4",
            masters / "film.mp4",
            masters / "upload.mp4",
        )
    assert digest(masters / "other.mp4") == before


def test_a_report_does_not_load_the_server():
    code = "import sys, reelmatch.web.report; sys.exit('starlette' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
