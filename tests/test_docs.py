"""The examples in the main guides run, on the demo's videos."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def run(folder, *arguments):
    environment = os.environ | {"REELMATCH_LIBRARY": str(folder / "library")}
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return folder, run(folder, "-m", "reelmatch", "demo", ".").stdout


def test_the_demo_prints_what_the_guide_shows(demo):
    shown, printed = (re.sub(r"\(score.*", "", t) for t in (*blocks("copies.md", "text"), demo[1]))
    assert printed == shown


def test_the_demo_overwrites_nothing(demo):
    before = (demo[0] / "upload.mp4").stat().st_mtime_ns
    assert run(demo[0], "-m", "reelmatch", "demo", ".").returncode == 2
    assert (demo[0] / "upload.mp4").stat().st_mtime_ns == before


def test_the_guides_commands_run(demo):
    for line in blocks("copies.md", "sh")[0].splitlines():
        done = run(demo[0], "-m", *shlex.split(line, comments=True))
        assert done.returncode == 0, done.stderr
        assert "harbour.mp4" in done.stdout or "Added 3 videos" in done.stdout


def test_the_python_examples_run(demo):
    done = run(demo[0], "-c", "\n".join(blocks("python.md", "python")))
    assert done.returncode == 0, done.stderr
    assert "meadow.mp4" in done.stdout
    assert "missing.mp4 no such file or directory True" in done.stdout


def test_links_lead_to_pages_and_headings():
    for page in [DOCS.parent / "README.md", *DOCS.glob("*.md")]:
        for target, heading in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        ):
            path = page.parent / (target or page.name)
            assert path.exists(), f"{page.name}: {target}"
            if heading:
                titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
                assert heading in [
                    re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles
                ]
