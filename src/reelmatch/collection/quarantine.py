"""Moving files into quarantine, back out of it, and deleting them there."""

import os
import secrets
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

from filelock import FileLock

from reelmatch.activity import Listener
from reelmatch.collection.journal import Entry, Journal, journals_under
from reelmatch.collection.ondisk import Companions, Stamp, can_keep, is_away, read_digest, stamp
from reelmatch.collection.records import Quarantined, Removal
from reelmatch.errors import UnreadableVideo
from reelmatch.library.notes import Notes
from reelmatch.records import Problem, Progress
from reelmatch.video.files import content_key


class _Refused(Exception):
    """Why one file stays where it is."""


class _Keepers:
    """Reads each keeper in full once, and again whenever its stamp has changed."""

    def __init__(self) -> None:
        self._read: dict[Path, tuple[Stamp, str]] = {}

    def hold(self, keeper: Path, digest: str) -> bool:
        try:
            if not can_keep(keeper):
                return False
            if keeper not in self._read or self._read[keeper][0] != stamp(keeper):
                self._read[keeper] = read_digest(keeper)
        except UnreadableVideo:
            return False
        return self._read[keeper][1] == digest


def quarantine(notes: Notes, removals: Sequence[Removal], listener: Listener) -> list[Quarantined]:
    moved, keepers, companions = [], _Keepers(), Companions()
    kept, dismissed = {removal.keeper for removal in removals}, notes.dismissed()
    with _one_at_a_time(notes):
        clean = _next_id(notes)
        for count, removal in enumerate(removals):
            listener.on_progress(_progress("Checking again and moving", count, len(removals)))
            path, keeper = Path(removal.path), Path(removal.keeper)
            with _costing_only(path, "left in place", listener):
                if removal.path in kept:
                    raise _Refused("it is the kept copy of another file")
                if not keepers.hold(keeper, removal.keeper_digest):
                    raise _Refused(f"the copy to keep, {keeper}, is gone or has changed")
                if dismissed.covers(content_key(path), content_key(keeper)):
                    raise _Refused(f"it is marked as no duplicate of {keeper}")
                if lacking := companions.lacking(path, keeper):
                    raise _Refused(f"{keeper} lacks {', '.join(lacking)}")
                moved.append(_move(notes, Journal(clean, path.parent), removal, keepers))
        for folder in {Path(removal.path).parent for removal in removals}:
            _close(notes, Journal(clean, folder))
    return moved


def _move(notes: Notes, journal: Journal, removal: Removal, keepers: _Keepers) -> Quarantined:
    path, keeper = Path(removal.path), Path(removal.keeper)
    before, digest = read_digest(path)
    if digest != removal.digest:
        raise _Refused("it has changed since the plan was made")
    if not can_keep(path) or path.stat().st_nlink > 1 or path.samefile(keeper):
        raise _Refused("it is a link, or has another name")
    notes.add_quarantine(journal.clean, journal.folder)
    journal.record(
        Entry(str(path), digest, str(keeper), content_key(keeper), removal.keeper_digest)
    )
    place = journal.store / path.name
    if stamp(path) != before or os.path.lexists(place):
        raise _Refused("it has changed since the plan was made")
    path.rename(place)
    # Two mounts can show one file as two, and another clean may have chosen the other way round.
    if not keepers.hold(keeper, removal.keeper_digest):
        journal.restore(place)
        raise _Refused(f"the copy to keep, {keeper}, went away with it")
    return Quarantined(journal.clean, str(path), str(place), str(keeper), before.size)


def quarantined(notes: Notes, roots: Sequence[Path]) -> list[Quarantined]:
    return [file for journal in _journals(notes, roots) for file, _ in _contents(journal)]


def undo(notes: Notes, roots: Sequence[Path], every: bool, listener: Listener) -> list[Quarantined]:
    restored = []
    with _one_at_a_time(notes):
        journals = [j for j in _journals(notes, roots) if not _close(notes, j)]
        for journal in reversed(journals):
            if not every and journal.clean != journals[-1].clean:
                break
            _tell_if_away(journal, "undo", listener)
            entries = journal.entries()
            for file, _ in _contents(journal):
                with _costing_only(Path(file.path), f"still held at {file.place}", listener):
                    journal.restore(Path(file.place))
                    restored.append(file)
            _close(notes, journal, entries)
    return restored


def purge(
    notes: Notes, roots: Sequence[Path], force: bool, listener: Listener
) -> list[Quarantined]:
    deleted, keepers = [], _Keepers()
    with _one_at_a_time(notes):
        journals = [j for j in _journals(notes, roots) if not _close(notes, j)]
        entries = {journal: journal.entries() for journal in journals}
        # The same bytes may have gone twice: as an exact copy, and later for a better version.
        alike = defaultdict(list)
        for journal in journals:
            _tell_if_away(journal, "purge", listener)
            for entry in entries[journal].values():
                alike[entry.digest].append((journal, entry))
        files = [(journal, *held) for journal in journals for held in _contents(journal)]
        for count, (journal, file, own) in enumerate(files):
            listener.on_progress(_progress("Checking again and deleting", count, len(files)))
            place = Path(file.place)
            with _costing_only(place, "not deleted", listener):
                if not own:
                    raise _Refused("the journal does not list it")
                if not force and read_digest(place)[1] != own.digest:
                    raise _Refused("it has changed in the quarantine")
                if not force and not any(
                    keepers.hold(keeper, entry.keeper_digest)
                    for source, entry in chain([(journal, own)], reversed(alike[own.digest]))
                    for keeper in _whereabouts(notes, source, entry)
                ):
                    raise _Refused(
                        f"the kept copy, {own.keeper}, is gone or has changed. `undo` restores "
                        "this one; if that one only moved, run `dupes` on its folder first"
                    )
                place.unlink()
                deleted.append(file)
        for journal in journals:
            if not _close(notes, journal, entries[journal]) and force and is_away(journal.folder):
                notes.drop_quarantine(journal.clean, journal.folder)
    return deleted


def _whereabouts(notes: Notes, journal: Journal, entry: Entry) -> Iterator[Path]:
    """Where the keeper may be now: in place, moved along with the quarantine, or seen elsewhere."""
    yield Path(entry.keeper)
    with suppress(ValueError):  # on another drive
        relative = os.path.relpath(entry.keeper, Path(entry.path).parent)
        yield Path(os.path.normpath(journal.folder / relative))
    yield from map(Path, notes.paths_of(entry.keeper_content))


def _journals(notes: Notes, roots: Sequence[Path]) -> list[Journal]:
    """Those under the roots or, with none, those that the library knows of. Oldest first."""
    if roots:
        return sorted({journal for root in roots for journal in journals_under(root.resolve())})
    return [Journal(*pointer) for pointer in notes.quarantines()]


def _contents(journal: Journal) -> Iterator[tuple[Quarantined, Entry | None]]:
    entries = journal.entries()
    for place in journal.held():
        entry, home = entries.get(place.name), str(journal.folder / place.name)
        keeper = entry.keeper if entry else ""
        yield Quarantined(journal.clean, home, str(place), keeper, place.lstat().st_size), entry


def _close(notes: Notes, journal: Journal, entries: dict[str, Entry] | None = None) -> bool:
    """Clear away a quarantine that holds nothing. One on an absent drive is remembered."""
    with suppress(OSError):
        if (entries or not is_away(journal.folder)) and journal.close_if_empty():
            former = {Path(entry.path).parent for entry in (entries or {}).values()}
            for folder in {journal.folder, *former}:
                if not Journal(journal.clean, folder).file.exists():
                    notes.drop_quarantine(journal.clean, folder)
            return True
    return False


def _tell_if_away(journal: Journal, command: str, listener: Listener) -> None:
    if is_away(journal.folder):
        cause = f"its quarantine is offline; if it moved, run `reelmatch {command} NEW_FOLDER`"
        listener.on_problem(Problem(str(journal.folder), cause, skipped=command == "undo"))


def _next_id(notes: Notes) -> str:
    now = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{secrets.token_hex(2)}"
    latest = max((clean for clean, _ in notes.quarantines()), default="")
    return now if now > latest else f"{latest}0"  # the clock was set back


def _one_at_a_time(notes: Notes) -> FileLock:
    return FileLock(notes.catalogue.folder / "quarantine.lock")


def _progress(stage: str, done: int, files: int) -> Progress:
    return Progress(stage, done, files, done / files)


@contextmanager
def _costing_only(path: Path, outcome: str, listener: Listener) -> Iterator[None]:
    """A failure with one file is reported, and the others go on."""
    try:
        yield
    except (_Refused, UnreadableVideo) as error:
        listener.on_problem(Problem(str(path), f"{outcome}: {getattr(error, 'cause', error)}"))
    except OSError as error:
        listener.on_problem(Problem(str(path), f"{outcome}: {error.strerror or error}"))
