"""Moving, restoring and deleting. Plans are written out, so no file here needs to be a video."""

import errno
import hashlib
import os
import random
import shutil
from pathlib import Path

import pytest

import reelmatch
from reelmatch import Plan, Removal
from reelmatch.collection import journal
from reelmatch.video.files import QUARANTINE


def write(path, data=b"footage"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def plan(*pairs):
    def digest(path):
        return hashlib.sha256(path.read_bytes()).hexdigest()

    return Plan(tuple(Removal(str(a), str(b), 0, "", digest(a), digest(b)) for a, b in pairs), ())


@pytest.fixture
def twins(tmp_path):
    return write(tmp_path / "v/spare/copy.mp4"), write(tmp_path / "v/kept.mp4")


def test_a_file_waits_beside_its_journal_until_it_is_purged(library, twins):
    copy, kept = twins
    [moved] = library.clean(plan(twins))
    assert not copy.exists()
    assert Path(moved.place).is_relative_to(copy.parent / QUARANTINE)
    assert str(kept) in next((copy.parent / QUARANTINE).glob("*.jsonl")).read_text()
    assert library.quarantined() == [moved]
    assert library.purge() == [moved]
    assert not [*copy.parent.iterdir()] and kept.exists()
    assert (
        library.undo() == []
        and library.catalogue.database.execute("SELECT * FROM quarantines") == []
    )


def tamper(path):
    before = path.stat()
    path.write_bytes(b"footagE")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    "change",
    [
        lambda copy, kept: kept.unlink(),
        lambda copy, kept: tamper(kept),
        lambda copy, kept: tamper(copy),
        lambda copy, kept: (kept.unlink(), kept.symlink_to(copy)),
        lambda copy, kept: (kept.unlink(), kept.hardlink_to(copy)),
        lambda copy, kept: write(copy.with_suffix(".HEIC"), b"photo"),
        lambda copy, kept: (copy.parent / QUARANTINE).symlink_to(kept.parent),
    ],
)
def test_nothing_moves_if_things_changed_after_the_plan(library, twins, problems, change):
    planned = plan(twins)
    change(*twins)
    assert library.clean(planned, listener=problems.listener) == []
    assert twins[0].is_file() and [problem.path for problem in problems] == [str(twins[0])]


def test_a_plan_cannot_remove_its_own_keepers(library, twins):
    assert library.clean(plan(twins, twins[::-1])) == []


def test_a_file_comes_back_if_its_keeper_vanishes_with_it(library, twins, monkeypatch):
    rename = Path.rename
    monkeypatch.setattr(Path, "rename", lambda a, b: (rename(a, b), twins[1].unlink()))
    assert library.clean(plan(twins)) == []
    assert twins[0].read_bytes() == b"footage"


def test_nothing_moves_without_a_journal(library, twins, problems, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(journal.os, "fsync", full)
    assert library.clean(plan(twins), listener=problems.listener) == []
    assert "No space" in problems[0].cause and [*twins[0].parent.iterdir()] == [twins[0]]


@pytest.mark.parametrize("hard_links", [True, False])
def test_undo_never_overwrites(library, twins, problems, monkeypatch, hard_links):
    def unsupported(*_):
        raise PermissionError

    if not hard_links:
        monkeypatch.setattr(os, "link", unsupported)
    library.clean(plan(twins))
    write(twins[0], b"new")
    assert library.undo(listener=problems.listener) == []
    assert twins[0].read_bytes() == b"new" and "taken its place" in problems[0].cause
    twins[0].unlink()
    assert len(library.undo()) == 1 and twins[0].read_bytes() == b"footage"


def test_undo_takes_one_clean_at_a_time(library, twins):
    third = write(twins[1].with_name("third.mp4"))
    library.clean(plan(twins))
    library.clean(plan((third, twins[1])))
    assert [file.path for file in library.undo()] == [str(third)]
    assert [file.path for file in library.undo()] == [str(twins[0])]


def test_a_quarantine_needs_neither_its_library_nor_its_place(library, twins, tmp_path, problems):
    library.clean(plan(twins))
    moved = (tmp_path / "v").rename(tmp_path / "moved")
    assert library.undo(listener=problems.listener) == [] and "offline" in problems[0].cause
    shutil.copytree(moved, tmp_path / "again")
    assert len(library.undo(moved)) == 1 and (moved / "spare/copy.mp4").exists()
    assert library.catalogue.database.execute("SELECT * FROM quarantines") == []
    with reelmatch.Library(tmp_path / "fresh") as fresh:
        assert len(fresh.purge(tmp_path / "again")) == 1


def test_purge_spares_what_has_become_the_last_copy(library, twins, problems):
    [moved] = library.clean(plan(twins))
    twins[1].unlink()
    twins[1].symlink_to(moved.place)
    stray = write(Path(moved.place).with_name("put here by hand.mp4"))
    assert library.purge(listener=problems.listener) == [] and len(problems) == 2
    assert library.purge(force=True) == [moved] and stray.exists()


def test_purge_does_not_chain_similarity(library, tmp_path):
    twin, poor = write(tmp_path / "twin.mp4", b"poor"), write(tmp_path / "poor.mp4", b"poor")
    good, best = write(tmp_path / "good.mp4", b"good"), write(tmp_path / "best.mp4", b"best")
    for pair in (twin, poor), (poor, good):
        library.clean(plan(pair))
    assert len(library.purge()) == 2  # those bytes were compared with `good` directly
    for pair in (write(poor, b"poor"), good), (good, best):
        library.clean(plan(pair))
    assert [file.path for file in library.purge()] == [str(good)]


class Killed(BaseException):
    pass


def snapshot(root):
    return {
        path: path.readlink() if path.is_symlink() else (path.read_bytes(), path.stat().st_mtime_ns)
        for path in root.rglob("*.mp4")
    }


def interrupted(rng, action):
    """Run it, with one step on the file system failing, or the process dying before or after it."""
    steps, fate = [rng.randrange(14)], rng.choice(["fails", "dies before", "dies after"])

    def fragile(call):
        def step(*args, **options):
            steps[0] -= 1
            if steps[0] == -1 and fate == "fails":
                raise OSError(errno.EIO, "Input/output error")
            if steps[0] == -1 and fate == "dies before":
                raise Killed
            result = call(*args, **options)
            if steps[0] == -1:
                raise Killed
            return result

        return step

    with pytest.MonkeyPatch.context() as patch:
        for name in ("rename", "link", "unlink", "fsync", "rmdir"):
            patch.setattr(os, name, fragile(getattr(os, name)))
        try:
            action()
        except Killed:
            return


@pytest.mark.parametrize("seed", range(12))
def test_random_trees_lose_nothing(library, masters, tmp_path, seed):
    rng, root, quiet = random.Random(seed), tmp_path / "tree", reelmatch.Listener(on_problem=id)
    good, poor, other = ((masters / f"{n}.mp4").read_bytes() for n in ("good", "poor", "other"))
    stock, files = [b"broken", b"Broken", *[good, poor, other] * (seed % 4 == 0)], []
    for number in range(14):
        path = root.joinpath(*rng.choices("ab", k=rng.randrange(3)), f"{number}.mp4")
        path.parent.mkdir(parents=True, exist_ok=True)
        if files and rng.random() < 0.3:
            rng.choice([path.symlink_to, path.hardlink_to])(rng.choice(files))
        else:
            files.append(write(path, rng.choice(stock)))
    files += [write(root / name, b"twins") for name in ("x.mp4", "a/y.mp4")]
    before = snapshot(root)
    contents = {path.read_bytes() for path in files}

    def assert_no_footage_is_lost():
        outside = [path for path in snapshot(root) if QUARANTINE not in path.parts]
        left = {path.read_bytes() for path in outside}  # a dangling link would raise
        assert contents - left <= ({poor} if good in left else set())

    for _ in range(4):
        planned = library.plan(root, listener=quiet)
        interrupted(rng, lambda planned=planned: library.clean(planned, listener=quiet))
        assert_no_footage_is_lost()
        if rng.random() < 0.5:
            interrupted(rng, lambda: library.undo(listener=quiet))
    library.undo(every=True)
    assert snapshot(root) == before and not [*root.rglob(QUARANTINE)]

    assert library.clean(library.plan(root, listener=quiet))
    interrupted(rng, lambda: library.purge(listener=quiet))
    library.purge()
    assert_no_footage_is_lost()
    assert not [*root.rglob(QUARANTINE)]
