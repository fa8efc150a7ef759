import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from footage import clip

from reelmatch import Library, LibraryError, Listener, UnreadableVideo


@pytest.fixture
def library(tmp_path):
    with Library(tmp_path / "library") as opened:
        yield opened


def sources(library, query):
    return [Path(match.ref_id).name for match in library.find(query)]


def decoded(library, paths):
    """Whether adding these had to fingerprint anything."""
    stages = set()
    library.add(paths, listener=Listener(lambda progress: stages.add(progress.stage)))
    return "Fingerprinting" in stages


def test_add_find_list_and_remove(library, films, upload):
    assert library.find(upload) == []
    assert library.add(films / "1.mp4").added == (str(films / "1.mp4"),)
    assert sources(library, upload) == ["1.mp4"]
    report = library.add(films)
    assert (len(report.added), len(report.unchanged), report.problems) == (2, 1, ())
    [match] = library.find(upload)
    times = match.query_start, match.query_end, match.ref_start, match.ref_end
    assert times == pytest.approx((0, 3, 2, 5), abs=0.3)
    assert [(video.info.seconds, video.online) for video in library.list()] == [(6, True)] * 3
    assert library.remove(films / "1.mp4") == [str(films / "1.mp4")]
    assert (sources(library, upload), library.check()) == ([], 2)
    assert library.remove(str(films)[:-1]) == []
    assert len(library.remove(films)) == 2
    assert len(list(films.iterdir())) == 3


def test_moves_copies_and_unplugged_disks_need_no_decoding(library, films, upload, tmp_path):
    assert decoded(library, shutil.copytree(films, tmp_path / "old"))
    new = (tmp_path / "old").rename(tmp_path / "new")
    shutil.copy(new / "1.mp4", new / "twin.mp4")
    assert not decoded(library, new)
    assert [Path(video.path).parent for video in library.list()] == [new] * 4
    shutil.rmtree(new)
    new.mkdir()
    library.add(new)
    assert [video.online for video in library.list()] == [False] * 4
    assert sources(library, upload) == ["1.mp4", "twin.mp4"]


def test_a_rewrite_that_keeps_size_and_time_is_noticed(library, films, upload, tmp_path):
    path = tmp_path / "a.mp4"
    for name, expected in [("0.mp4", []), ("1.mp4", ["a.mp4"])]:
        path.write_bytes((films / name).read_bytes().ljust(500_000, b"\0"))
        os.utime(path, (10**9, 10**9))
        assert library.add(path).added
        assert sources(library, upload) == expected


def test_large_files_that_differ_between_the_samples_are_told_apart(library, tmp_path):
    data = bytearray(5 * 2**20)
    paths = [tmp_path / name for name in ("a", "copy", "other")]
    for path, data[100_000] in zip(paths, [0, 0, 1], strict=True):
        path.write_bytes(data)
    catalogue = library.catalogue
    a, copy, other = files = [catalogue.identify(path) for path in paths]
    assert a.content == copy.content != other.content
    for file in files:
        catalogue.store(file, "", None, True)
    assert catalogue.identify(paths[2].rename(tmp_path / "moved")).content == other.content
    data[100_000] = 2
    paths[0].write_bytes(data)
    assert catalogue.identify(paths[0]).content not in (a.content, other.content)


def test_bad_files_are_named_and_the_rest_go_on(library, films, upload, tmp_path):
    folder = tmp_path / "mixed"
    cut = clip(folder / "cut.mkv", 1, seconds=9)
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size * 3 // 4])
    clip(folder / "black.mp4", 0, seconds=2, edit=np.zeros_like)
    for name in ("junk.mp4", "junk-twin.mp4"):
        (folder / name).write_bytes(b"junk" * 999)
    report = library.add([folder, tmp_path / "missing.mp4"])
    found = {Path(p.path).name: (p.skipped, p.cause[:7]) for p in report.problems}
    assert found == {
        "cut.mkv": (False, "partial"),
        "black.mp4": (False, "too bla"),
        "junk.mp4": (True, "not a v"),
        "junk-twin.mp4": (True, "not a v"),
        "missing.mp4": (True, "no such"),
    }
    assert [video.info.partial for video in library.list()] == [False, True]
    assert len(library.find([folder / "junk.mp4", upload])) == 1
    with pytest.raises(UnreadableVideo, match=r"junk\.mp4: not a video"):
        library.find(folder / "junk.mp4")


def test_another_method_needs_its_own_fingerprints(library, films, upload):
    library.add(films)
    with pytest.raises(LibraryError, match="add --method bgist"):
        library.find(upload, method="bgist")


def test_two_writers_and_a_reader_share_a_new_library(films, upload, tmp_path):
    def write(names):
        with Library(tmp_path / "shared") as library:
            return [library.add(films / name).problems for name in names]

    def read():
        with Library(tmp_path / "shared") as library:
            return {name for _ in range(3) for name in sources(library, upload)}

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, ["1.mp4", name]) for name in ("0.mp4", "2.mp4")]
        assert read() <= {"1.mp4"}
        assert [writer.result() for writer in writers] == [[(), ()]] * 2
    with Library(tmp_path / "shared") as library:
        assert (library.check(), sources(library, upload)) == (3, ["1.mp4"])


def test_a_plain_script_needs_no_main_guard(films, upload, tmp_path):
    script = tmp_path / "scripts/plain.py"
    script.parent.mkdir()
    script.write_text(
        "import sys, reelmatch\n"
        "print('started')\n"
        "print(round(reelmatch.compare(*sys.argv[1:])[0].ref_start))\n"
    )
    (tmp_path / "argparse.py").write_text("raise SystemExit('a stray module was imported')")
    command = [sys.executable, script, upload, films / "1.mp4"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr, done.returncode) == ("started\n2\n", "", 0)
