"""The folders named at the start: the only places, besides the references, that may be read."""

import os
from collections.abc import Sequence
from pathlib import Path

from starlette.exceptions import HTTPException

from reelmatch.activity import Listener
from reelmatch.errors import ReelmatchError
from reelmatch.records import Problem
from reelmatch.video.files import Paths, as_paths, find_videos

_OUTSIDE = "it is outside the folders named when `reelmatch serve` was started"


def named_path(name: str) -> Path:
    """A client's path. A relative one would depend on where the server happens to run."""
    try:
        if b"\0" not in os.fsencode(name) and Path(name).is_absolute():
            return Path(name)
    except UnicodeError:
        pass
    raise HTTPException(422, f"{name!r} is not an absolute path")


class Folders:
    def __init__(self, roots: Paths) -> None:
        for root in (named := as_paths(roots)):
            if not root.is_dir():
                raise ReelmatchError(f"{root}: no such folder")
        self.roots = list(dict.fromkeys(root.resolve() for root in named))

    def hold(self, path: Path) -> bool:
        """Both the name and, if it is a link, what it leads to."""
        real = Path(os.path.realpath(path))
        return self._inside(real) and (
            real in self.roots or self._inside(Path(os.path.realpath(path.parent)))
        )

    def admit(self, name: str) -> Path:
        path = named_path(name)
        if not self.hold(path):
            raise HTTPException(403, f"{name}: {_OUTSIDE}")
        if not os.path.exists(path):  # noqa: PTH110
            raise HTTPException(404, f"{name}: no such file or folder")
        return path

    def videos(self, paths: Sequence[Path], listener: Listener) -> list[Path]:
        """The videos at or under these paths, without links that lead out of the folders."""
        videos = []
        for video in find_videos(paths, listener.on_problem):
            if self.hold(video):
                videos.append(video)
            else:
                listener.on_problem(Problem(str(video), _OUTSIDE))
        return videos

    def _inside(self, real: Path) -> bool:
        return any(real.is_relative_to(root) for root in self.roots)
