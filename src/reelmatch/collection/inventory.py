"""The files of a collection: one record for each real file, however many names it has."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from reelmatch.activity import Listener
from reelmatch.collection.ondisk import in_quarantine, is_away, read_digest, stamp
from reelmatch.errors import ReelmatchError, UnreadableVideo
from reelmatch.library import workers
from reelmatch.library.catalogue import File
from reelmatch.library.ingest import ingest
from reelmatch.library.notes import Notes
from reelmatch.methods.auto import Auto
from reelmatch.records import Problem, VideoInfo
from reelmatch.video.files import absolute, find_videos, place_of


@dataclass(frozen=True)
class Item:
    """One file. `names` are its paths in one of the two sets, a real one first if there is any.

    `digest` tells apart files that share a `content` key; it is empty where no other file does.
    A `protected` file has a name under --against. A `linked` one has more names than one.
    A `chosen` one was named with --keep.
    """

    names: tuple[str, ...]
    content: str
    bytes: int
    modified_ns: int
    inode: str
    info: VideoInfo | None
    against: bool
    protected: bool
    linked: bool
    chosen: bool = False
    digest: str = ""

    @property
    def path(self) -> str:
        return self.names[0]


def sides(
    roots: Sequence[Path], against: Sequence[Path], listener: Listener
) -> tuple[list[Path], list[Path]]:
    """The videos of both sets. One that lies in both belongs to the root nearer to it."""
    for root in against:
        if not root.exists():  # files that were meant to be safe must not pass for ordinary ones
            raise ReelmatchError(f"{root}: no such file or folder to compare against")
    ours, theirs = _videos(roots, listener), _videos(against, listener)
    own_roots, their_roots = ({place_of(root) for root in group} for group in (roots, against))
    if against and own_roots <= their_roots:
        raise ReelmatchError("the two sets are the same; leave out --against to search within one")

    def is_theirs(path: Path) -> bool:
        places = (p for p in (path, *path.parents) if p in own_roots or p in their_roots)
        return next(places, None) in their_roots

    both = set(ours) & set(theirs)
    return (
        [path for path in ours if path not in both or not is_theirs(path)],
        [path for path in theirs if path not in both or is_theirs(path)],
    )


def take_stock(
    notes: Notes,
    method: Auto,
    sets: tuple[list[Path], list[Path]],
    against: Sequence[Path],
    listener: Listener,
) -> list[Item]:
    """Fingerprint what is new. Files that cannot be decoded are listed too, for their bytes."""
    catalogue, paths, theirs = notes.catalogue, [*sets[0], *sets[1]], set(map(str, sets[1]))
    files = {file.path: file for file, _ in ingest(catalogue, method, paths, listener, False)}
    for path in paths:
        if str(path) not in files:
            try:
                files[str(path)] = catalogue.identify(path)
            except UnreadableVideo:
                continue  # `ingest` has said why
    names: dict[tuple[str, str], list[File]] = defaultdict(list)
    for file in files.values():
        names[file.inode, file.content].append(file)
    guarded, items = {root.resolve() for root in against}, []
    for same in names.values():
        same.sort(key=lambda file: (Path(file.path).is_symlink(), file.path))
        first = same[0]
        places = {Path(os.path.realpath(file.path)) for file in same}
        protected = any(file.path in theirs for file in same) or any(
            not guarded.isdisjoint([place, *place.parents]) for place in places
        )
        linked = len(same) > 1 or _is_linked(Path(first.path))
        facts = first.content, first.size, first.modified_ns, first.inode
        info = catalogue.info(first.content, method.kind)
        for side in {file.path in theirs for file in same}:
            own = tuple(file.path for file in same if (file.path in theirs) == side)
            items.append(Item(own, *facts, info, side, protected, linked))
    items.sort(key=lambda item: item.path)
    counts = Counter(item.content for item in items)
    twins = with_digests(notes, [item for item in items if counts[item.content] > 1], listener)
    return [item for item in items if counts[item.content] == 1] + twins


def with_digests(notes: Notes, items: Sequence[Item], listener: Listener) -> list[Item]:
    """Those that can be read in full. A digest is cached for as long as the file is untouched."""
    digests: dict[str, str | None] = {}
    for item in items:
        try:
            topic = f"digest {tuple(stamp(Path(item.path)))}"
            digests[item.path] = item.digest or notes.finding(topic, item.content)
        except UnreadableVideo as error:
            listener.on_problem(Problem(error.path, error.cause))
    unknown = {Path(i.path): i for i in items if i.path in digests and not digests[i.path]}
    for path, (seen, digest) in workers.run(read_digest, [*unknown], "Comparing bytes", listener):
        item = unknown[path]
        if (seen.size, seen.modified_ns) == (item.bytes, item.modified_ns):
            digests[item.path] = digest
            notes.note(f"digest {tuple(seen)}", item.content, "", digest)
        else:
            listener.on_problem(Problem(item.path, "it changed while it was being read"))
    return [replace(item, digest=known) for item in items if (known := digests.get(item.path))]


def offline(notes: Notes, roots: Sequence[Path], items: Sequence[Item]) -> list[str]:
    """Files seen before whose folder is now missing or empty, and that have not just moved."""
    present = {item.content for item in items}
    known = {row for root in roots for row in notes.cached_paths(place_of(root))}
    return sorted(p for p, content in known if content not in present and is_away(Path(p).parent))


def _videos(roots: Sequence[Path], listener: Listener) -> list[Path]:
    found = []
    for path in find_videos(roots, listener.on_problem):
        if in_quarantine(path):
            listener.on_problem(Problem(str(path), "it is in quarantine", skipped=False))
        else:
            found.append(absolute(path))
    return found


def _is_linked(path: Path) -> bool:
    try:
        return path.is_symlink() or path.stat().st_nlink > 1
    except OSError:
        return True
