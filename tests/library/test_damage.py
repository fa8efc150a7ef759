import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from reelmatch import Library, LibraryError
from reelmatch.library.segment import read_segment, write_segment
from reelmatch.library.shelf import Shelf
from reelmatch.methods import resolve


@pytest.fixture(scope="module")
def original(films, tmp_path_factory):
    with Library(tmp_path_factory.mktemp("original")) as library:
        library.add(films)
    return library.folder


@pytest.fixture
def folder(original, tmp_path):
    return Path(shutil.copytree(original, tmp_path / "a library? #1 100%"))


def sources(folder, query):
    with Library(folder, create=False) as library:
        return [Path(match.ref_id).name for match in library.find(query)]


def segments(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.segment")}


@pytest.mark.parametrize(
    "spoil",
    [lambda data: b"", lambda data: data[:999], lambda data: data[:999].ljust(len(data), b"\7")],
)
def test_a_damaged_index_is_rebuilt(folder, upload, spoil):
    [(path, data)] = segments(folder).items()
    path.write_bytes(spoil(data))
    assert sources(folder, upload) == ["1.mp4"]
    assert segments(folder) == {path: data}


def test_an_index_in_another_layout_is_rebuilt(folder, upload):
    [(path, data)] = segments(folder).items()
    segment = read_segment(path)
    write_segment(path.parent, segment.weights, {"codes": segment.arrays["codes"]})
    path.unlink()
    assert sources(folder, upload) == ["1.mp4"]
    assert segments(folder) == {path: data}


def test_check_finds_damage_that_left_the_time_alone(folder):
    [(path, data)] = segments(folder).items()
    seal = path.stat().st_mtime
    path.write_bytes(data[:-999] + b"\7" * 999)
    os.utime(path, (seal, seal))
    with Library(folder) as library:
        assert library.check() == 3
    assert segments(folder) == {path: data}


def test_an_index_that_cannot_be_written_is_built_in_memory(folder, upload):
    shutil.rmtree(folder / "index")
    (folder / "index").touch()
    assert sources(folder, upload) == ["1.mp4"]


def test_a_read_only_catalogue_is_read_without_making_files(folder, films, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # root may write anywhere
    with Library(folder) as library:
        assert len(library.list()) == 3
        assert not list(folder.glob("*-wal"))
        with pytest.raises(LibraryError, match="readonly"):
            library.remove(films)


def test_an_index_left_by_another_catalogue_is_not_believed(folder, films, upload):
    (folder / "catalogue.sqlite").unlink()
    with Library(folder) as library:
        library.add(upload)
        assert [match.ref_id for match in library.find(films / "1.mp4")] == [str(upload)]


def test_a_reader_with_an_old_view_spares_newer_segments(folder, films, upload):
    reader = Shelf(folder, resolve("auto"))
    assert len(reader.videos) == 3
    with Library(folder) as library:
        library.remove([films / "0.mp4", films / "2.mp4"])
        library.add(upload)
    written = segments(folder)
    assert reader.segments
    assert written.items() <= segments(folder).items()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: b"Not a database" + data[14:],
        lambda data: data[:4096].ljust(len(data), b"\7"),
        lambda data: data.replace(b"modified_ns", b"m0dified_ns"),
    ],
)
def test_a_damaged_catalogue_is_refused_and_left_alone(folder, films, spoil):
    path = folder / "catalogue.sqlite"
    path.write_bytes(spoiled := spoil(path.read_bytes()))
    with pytest.raises(LibraryError, match="is damaged"), Library(folder) as library:
        library.add(films)
    assert path.read_bytes() == spoiled


@pytest.mark.parametrize(
    "change, message",
    [
        ("PRAGMA user_version = 2", "from a newer reelmatch"),
        ("PRAGMA application_id = 7", "not a reelmatch catalogue"),
        ("UPDATE fingerprints SET arrays = substr(arrays, 1, 999)", "is damaged"),
    ],
)
def test_a_catalogue_that_makes_no_sense_is_refused_and_left_alone(folder, change, message):
    path = folder / "catalogue.sqlite"
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(change)
    before = path.read_bytes()
    with pytest.raises(LibraryError, match=message), Library(folder) as library:
        library.check()
    assert path.read_bytes() == before


def test_a_library_whose_making_was_interrupted_is_made_again(tmp_path):
    (tmp_path / "draft.sqlite").write_bytes(b"half")
    with pytest.raises(LibraryError, match="there is no library"):
        Library(tmp_path, create=False)
    with Library(tmp_path) as library:
        assert library.check() == 0
