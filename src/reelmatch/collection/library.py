"""The public `Library`: the references' store, with the commands for whole collections added."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reelmatch.activity import Listener, once
from reelmatch.collection import quarantine
from reelmatch.collection.ondisk import can_keep
from reelmatch.collection.records import Dupes, Plan, Quarantined
from reelmatch.errors import ReelmatchError
from reelmatch.library import library, workers
from reelmatch.library.notes import Notes
from reelmatch.video.files import PathLike, Paths, absolute, as_paths, content_key, place_of

if TYPE_CHECKING:
    from reelmatch.collection.survey import Survey

Files = list[Quarantined]  # inside the class, `list` is a method


class Library(library.Library):
    """Threads may share one, and several processes may have the same folder open."""

    def dupes(
        self,
        paths: Paths,
        *,
        against: Paths = (),
        thorough: bool = False,
        keep: Paths = (),
        ray: str | None = None,
        listener: Listener | None = None,
    ) -> Dupes:
        """Which of these videos repeat or contain each other, and which copies are worth keeping.

        With `against`, the two sets are compared only with each other. Files in `keep` are the
        keepers of their groups. Verdicts rest on the copies' first seconds; `plan` plays them all.
        """
        with workers.on_ray(ray):
            return self._survey(paths, against, listener, thorough=thorough, keep=keep).dupes()

    def plan(
        self,
        paths: Paths,
        *,
        against: Paths = (),
        thorough: bool = False,
        keep: Paths = (),
        listener: Listener | None = None,
    ) -> Plan:
        """What `clean` may move, and what is left for review. No file is touched."""
        return self._survey(paths, against, listener, thorough=thorough, keep=keep).plan()

    def plan_reviewed(
        self, keeper: PathLike, paths: Paths, *, listener: Listener | None = None
    ) -> Plan:
        """A plan for files that a person has compared with `keeper` and wants gone, whatever they
        have that it lacks. Each must still share footage with it; any other is reported and stays.
        """
        [kept] = _kept(keeper)
        # It may have been a thorough scan that showed the pair to the person.
        return self._survey(paths, [kept], listener, thorough=True).plan_reviewed(kept)

    def clean(self, plan: Plan, *, listener: Listener | None = None) -> Files:
        """Quarantine the plan's files. One that fails its last check is reported and stays."""
        return quarantine.quarantine(self._notes, plan.removals, listener or Listener())

    def quarantined(self, paths: Paths = ()) -> Files:
        """What is in quarantine: from this library's cleans or, given folders, anywhere in them."""
        return quarantine.quarantined(self._notes, _folders(paths))

    def undo(
        self, paths: Paths = (), *, every: bool = False, listener: Listener | None = None
    ) -> Files:
        """Restore the files of the last clean, or of `every` one. Nothing is overwritten."""
        return quarantine.undo(self._notes, _folders(paths), every, listener or Listener())

    def purge(
        self, paths: Paths = (), *, force: bool = False, listener: Listener | None = None
    ) -> Files:
        """Delete quarantined files for good. Without `force`, only if the kept copy is intact."""
        return quarantine.purge(self._notes, _folders(paths), force, listener or Listener())

    def dismiss(self, first: PathLike, second: PathLike, *, withdraw: bool = False) -> bool:
        """Mark two videos as no duplicates, or `withdraw` that. False if it was so already."""
        a, b = map(content_key, as_paths([first, second]))
        return self._notes.dismiss(a, b, withdraw)

    def forget(self, paths: Paths = ()) -> int:
        """Drop what `dupes` cached for these paths, or all of it, and return the count of files.

        References, dismissed pairs and quarantines stay.
        """
        return self._notes.forget([*map(place_of, as_paths(paths))])

    @property
    def _notes(self) -> Notes:
        return Notes(self.catalogue)

    def _survey(
        self,
        paths: Paths,
        against: Paths,
        listener: Listener | None,
        *,
        thorough: bool,
        keep: Paths = (),
    ) -> "Survey":
        # It brings in Numba, which the other commands load while their workers start, or never.
        from reelmatch.collection.survey import survey

        sets = as_paths(paths), as_paths(against)
        return survey(self._notes, *sets, set(_kept(keep)), thorough, once(listener))


def dupes(paths: Paths, *, library: PathLike | None = None, **options: Any) -> Dupes:
    """`Library.dupes`, with the default library or the one in the folder `library`."""
    with Library(library) as opened:
        return opened.dupes(paths, **options)


def _kept(paths: Paths) -> Sequence[str]:
    for path in (chosen := as_paths(paths)):
        if not can_keep(path):
            raise ReelmatchError(f"{path}: cannot keep it: it is missing, a link, or in quarantine")
    return [str(absolute(path)) for path in chosen]


def _folders(paths: Paths) -> Sequence[Path]:
    for path in (folders := as_paths(paths)):
        if not path.is_dir():
            raise ReelmatchError(f"{path}: no such folder")
    return folders
