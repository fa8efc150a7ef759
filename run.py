#!/usr/bin/env python3
"""Set reelmatch up in .venv beside this file, and run it. Needs only Python 3.11 or later.

python run.py                  a demo on generated videos
python run.py FOLDER...        find the duplicates there
python run.py COMMAND ...      any reelmatch command, such as find or --help
python run.py test [ARGS]      the tests
"""

import compileall
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / os.environ.get("REELMATCH_VENV", ".venv")
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extras: str) -> None:
    """Install once, and again whenever the project's requirements change."""
    wanted = (ROOT / "pyproject.toml").read_bytes()
    stamp = ENVIRONMENT / f"installed{extras}"
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing into {ENVIRONMENT} (first run only)...", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    command = [str(PYTHON), "-m", "pip", "install", "--quiet", "--editable", f".{extras}"]
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed; see pip's message above.")
    compileall.compile_dir(ROOT / "src", quiet=1)  # as an ordinary installation would
    stamp.write_bytes(wanted)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("reelmatch needs Python 3.11 or later.")
    if arguments[:1] == ["test"]:
        install("[test]")
        return subprocess.call([str(PYTHON), "-m", "pytest", *arguments[1:]], cwd=ROOT)
    install("")
    if not arguments:
        arguments = ["demo"]
    elif Path(arguments[0]).expanduser().exists():
        arguments = ["dupes", *arguments]
    return subprocess.call([str(PYTHON), "-m", "reelmatch", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
