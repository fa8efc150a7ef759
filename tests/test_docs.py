"""Every example in the README and under docs/ runs, page by page, on the demo's videos."""

import io
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import httpx
import pytest
from manual import PAGES, examples, words_of

from reelmatch.cli import main

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the examples are for a POSIX shell")

REELMATCH = [sys.executable, "-m", "reelmatch"]
RUNNABLE = {page: [e for e in examples(page) if e.runnable] for page in PAGES}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The folder that `reelmatch demo` fills, and what it prints."""
    folder = tmp_path_factory.mktemp("demo")
    done = subprocess.run([*REELMATCH, "demo", folder], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return folder, done.stdout


@pytest.fixture
def reader(demo, tmp_path, monkeypatch, capsys):
    """Someone at home with the demo's files, a duplicate in ~/Videos, and a leak into test/."""
    home = shutil.copytree(demo[0], tmp_path.resolve() / "home")
    for name, film in {
        "Videos/harbour.mp4": "harbour",
        "Videos/harbour again.mp4": "harbour",
        "train/1.mp4": "meadow",
        "test/1.mp4": "meadow",
    }.items():
        (home / name).parent.mkdir(exist_ok=True)
        shutil.copy(home / f"films/{film}.mp4", home / name)
    monkeypatch.chdir(home)
    for name, value in {"HOME": home, "PWD": home, "REELMATCH_LIBRARY": home / "library"}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("BROWSER", "true")  # a program that opens nothing
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    monkeypatch.setitem(sys.modules, "ray", None)  # whatever an example says, no cluster starts
    return Reader(monkeypatch, capsys)


class Reader:
    """Runs commands in this process where it can, since starting one costs more than most do."""

    def __init__(self, monkeypatch, capsys):
        self.monkeypatch, self.capsys, self.variables = monkeypatch, capsys, {}

    def python(self, example):
        """A comment on a `print`, or on the line below one, is what it prints."""
        exec(example.text, self.variables)
        printed = self.capsys.readouterr().out
        for shown in re.findall(r"print\(.*\)\s+# (.*)", example.text):
            assert shown in printed
        if "print(" in example.text:
            assert printed.strip("[]()\n"), f"this finds nothing:\n{example.text}"
        return printed

    def sh(self, example):
        """From the first line that is no `export` or `reelmatch`, a real shell takes over."""
        printed, port = "", None
        with ExitStack() as servers:
            for number, line in enumerate(example.lines):
                match [os.path.expanduser(os.path.expandvars(w)) for w in words_of(line)]:  # noqa: PTH111
                    case []:
                        pass
                    case ["export", setting]:
                        self.monkeypatch.setenv(*setting.split("=", 1))
                    case ["reelmatch", "serve", *options]:
                        port = servers.enter_context(serving([o for o in options if o != "&"]))
                    case ["reelmatch", *words] if not {"|", ">", "&&"} & {*words}:
                        printed += self.command(words)
                    case _:
                        return printed + in_a_shell(example.lines[number:], port)
        return printed

    def command(self, words):
        self.monkeypatch.setattr(sys, "argv", ["reelmatch", *words])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = self.capsys.readouterr()
        assert ended.value.code == (3 if "--fail-on-match" in words else 0), (words, err)
        if words[0] in ("find", "compare", "similar"):
            assert re.search("harbour|meadow|market", out), (words, err)
        return out


@contextmanager
def serving(options):
    """`reelmatch serve` on a free loopback port, which it yields once the page loads."""
    command = [*REELMATCH, "serve", *options, "--host", "127.0.0.1", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = server.stdout.readline().strip()
            httpx.get(link, follow_redirects=True, trust_env=False, timeout=60).raise_for_status()
            yield urlsplit(link).port
        finally:
            server.send_signal(signal.SIGTERM)


def in_a_shell(lines, port):
    """With the test's server in place of the default one, and its refusals as failures."""
    script = "\n".join(lines)
    if "curl" in script:
        assert port, "an example that calls the server starts it too"
        if not shutil.which("curl"):
            (pytest.fail if os.environ.get("CI") else pytest.skip)("the example needs curl")
    prelude = """
        reelmatch() { "$0" -m reelmatch "$@"; }
        curl() { command curl --fail --noproxy '*' "$@"; }
    """
    script = prelude + script.replace(":8750", f":{port}")
    command = ["bash", "-euo", "pipefail", "-c", script, sys.executable]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


# Beyond running, these pages' examples must give their answers.
ANSWERS = {
    "duplicates.md": ["Moved 1 file", "Restored 1 file", ",identical"],
    "http-api.md": ['"done"', "harbour.mp4", "meadow.mp4", "market.mp4"],
    "python.md": ["meadow.mp4", "missing.mp4 no such file or directory True"],
}


@pytest.mark.parametrize("page", [page for page in PAGES if RUNNABLE[page] or page in ANSWERS])
def test_the_examples_run(page, reader):
    run = {"sh": reader.sh, "python": reader.python}
    printed = "".join(run[example.language](example) for example in RUNNABLE[page])
    for answer in ANSWERS.get(page, []):
        assert answer in printed


def test_the_demo_prints_what_the_guide_shows(demo):
    (shown,) = (example.text for example in examples("copies.md") if example.language == "text")
    assert re.sub(r"\(score.*", "", demo[1]) == re.sub(r"\(score.*", "", shown)


def test_the_demo_overwrites_nothing(demo):
    before = (demo[0] / "upload.mp4").stat().st_mtime_ns
    assert subprocess.run([*REELMATCH, "demo", demo[0]], capture_output=True).returncode == 2
    assert (demo[0] / "upload.mp4").stat().st_mtime_ns == before
