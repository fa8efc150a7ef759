"""The errors that callers are meant to catch. Each message is fit to show to a user."""

import os


class ReelmatchError(Exception):
    """The job could not run."""


class LibraryError(ReelmatchError):
    """The library is missing, damaged, too new, or lacks what the job needs."""


class UnreadableVideo(ReelmatchError):
    """One file could not be used."""

    def __init__(self, path: str | os.PathLike[str], cause: str) -> None:
        self.path = os.fspath(path)
        self.cause = cause
        super().__init__(self.path, cause)

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


def cause_of(error: OSError) -> str:
    """The system's reason, without the number and the path that Python adds."""
    return str(error.strerror).lower()
