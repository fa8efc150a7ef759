import shutil
from pathlib import Path

from awkward import encode, numbered, silence

from reelmatch.video.files import QUARANTINE, as_paths, content_key, find_videos


def names(paths, **how):
    problems = []
    found = [path.name for path in find_videos(paths, problems.append, **how)]
    assert not problems
    return sorted(found)


def test_a_scan_takes_videos_under_any_name_and_nothing_else(tmp_path):
    videos = {"UPPER.MP4": "mp4", "bare": "mp4", "a.bin": "matroska", "a.jpg": "avi"}
    videos |= {"a.ts": "mpegts", "a.rec": "mpegts", "a.mod": "mpeg", "a.1": "flv", "a.2": "asf"}
    for name, muxer in videos.items():
        encode(tmp_path / name, numbered(10), muxer=muxer)
    (tmp_path / "empty.mkv").touch()
    for name in ["app.ts", "app.mts", "go.mod", "notes.txt", "README", "._UPPER.MP4"]:
        (tmp_path / name).write_text("The wide world\n" * 99)
    (tmp_path / "genes.txt").write_text("G" * 2000)
    (tmp_path / "photo").write_bytes(b"\0\0\0\x18ftypheic" + bytes(99))
    silence(tmp_path / "song.m4a")
    for folder in [QUARANTINE, ".Trash-1000", "$Recycle.Bin", "@eaDir"]:
        (tmp_path / folder).mkdir()
        shutil.copy(tmp_path / "bare", tmp_path / folder / "thrown-away.mp4")
    assert names(tmp_path) == sorted([*videos, "empty.mkv"])


def test_a_file_is_found_once_however_it_is_reached(tmp_path):
    (tmp_path / "films").mkdir()
    (tmp_path / "films/a.mp4").touch()
    (tmp_path / "films/loop").symlink_to(tmp_path)
    (tmp_path / "link").symlink_to(tmp_path / "films")
    assert names([tmp_path, tmp_path / "link", tmp_path / "films/../films/a.mp4"]) == ["a.mp4"]


def test_pictures_count_as_queries_only_in_a_folder_without_video(tmp_path):
    (tmp_path / "a.PNG").touch()
    assert (names(tmp_path), names(tmp_path, stills=True)) == ([], ["a.PNG"])
    (tmp_path / "a.mp4").touch()
    assert names(tmp_path, stills=True) == ["a.mp4"]


def test_a_leading_tilde_may_be_part_of_a_name():
    assert as_paths(["~draft.mp4", "~/a.mp4"]) == [Path("~draft.mp4"), Path.home() / "a.mp4"]


def test_the_key_follows_content_and_not_name(tmp_path):
    for name, data in {"a": b"one", "b": b"one", "c": b"two"}.items():
        (tmp_path / name).write_bytes(data)
    assert content_key(tmp_path / "a") == content_key(tmp_path / "b") != content_key(tmp_path / "c")
