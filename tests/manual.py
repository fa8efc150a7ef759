"""Reading the README and the pages under docs/: their examples, tables and code spans."""

import re
import shlex
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}

_FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
_INDENTED = re.compile(r"(?<=\n\n)(?: {4}.*\n)+")
_COMMAND = re.compile(r"^(reelmatch |python3? |benchmarks/)", re.MULTILINE)
# A test installs nothing, starts no cluster and times nothing. A word in capitals stands for
# something of the reader's own, such as a data set.
_BEYOND_A_TEST = re.compile(r"\bpip\b|run\.py|\bray\b|benchmarks/")
_PLACEHOLDER = re.compile(r"^reelmatch .* [A-Z][A-Z_]{2,}\b", re.MULTILINE)


@dataclass(frozen=True)
class Example:
    language: str
    text: str

    @property
    def runnable(self):
        code = re.sub(r"(^| )#.*", "", self.text, flags=re.MULTILINE)
        return self.language != "text" and not (
            _BEYOND_A_TEST.search(code) or _PLACEHOLDER.search(code)
        )

    @property
    def lines(self):
        return self.text.replace("\\\n", "").splitlines()


def text_of(page):
    return PAGES[page].read_text("utf-8")


def examples(page):
    """Every block in order. An indented one is "sh" if it holds a command, and else "text"."""
    text = text_of(page)
    found = {m.start(): Example(m[1], textwrap.dedent(m[2])) for m in _FENCED.finditer(text)}
    for match in _INDENTED.finditer(_FENCED.sub(lambda m: "." * len(m[0]), text)):
        block = textwrap.dedent(match[0])
        found[match.start()] = Example("sh" if _COMMAND.search(block) else "text", block)
    return [found[start] for start in sorted(found)]


def words_of(line):
    return shlex.split(line, comments=True)


def spans(text):
    """What stands between single backticks."""
    return re.findall(r"`([^`]+)`", _FENCED.sub("", text))


def tables(page, heading):
    """The rows of the page's tables whose first column has this heading, as lists of cells."""
    found = re.findall(rf"^\| {heading} \|.*\n.*\n((?:\|.*\n)+)", text_of(page), re.MULTILINE)
    assert found, f"{page} has no table of {heading}"
    return [re.split(r"(?<!\\)\|", row)[1:-1] for row in "".join(found).splitlines()]
