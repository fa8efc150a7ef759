from itertools import repeat

import cv2
import numpy as np
import pytest

from reelmatch.activity import Listener
from reelmatch.errors import ReelmatchError
from reelmatch.evaluation.edits import EDITS, choose
from reelmatch.evaluation.edits.clip import Clip, Studio
from reelmatch.evaluation.footage import Source
from reelmatch.evaluation.make import make
from reelmatch.evaluation.montage import dice_for, plan, render
from reelmatch.evaluation.segments import read_truth
from reelmatch.video.decode import open_video

PAINTED = [edit for edit in EDITS if edit.paints]


def texture(seed, size):
    return cv2.resize(np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8), size)


def edited(edit, size, seed):
    still = texture(0, size)
    still.flags.writeable = False
    studio = Studio(np.random.default_rng(seed), lambda: repeat(texture(1, (50, 70))))
    clip = edit.apply(Clip(size, 6, repeat(still, 6)), studio)
    return clip, list(clip.pictures)


@pytest.mark.parametrize("edit", PAINTED, ids=lambda edit: edit.name)
@pytest.mark.parametrize("size", [(160, 90), (90, 160)])
def test_an_edit_changes_the_pictures_as_its_seed_says(edit, size):
    clip, pictures = edited(edit, size, seed=size[0])
    assert [(p.shape, p.dtype) for p in pictures] == [((*clip.size[::-1], 3), np.uint8)] * 6
    assert np.array_equal(pictures, edited(edit, size, seed=size[0])[1])
    if (edit.name, size) != ("vertical", (90, 160)):
        assert not np.array_equal(pictures[3], texture(0, size))
    if edit.group in ("modern", "moving"):
        assert np.array_equal(pictures[0], pictures[-1]) == (edit.group == "modern")


def test_edits_are_chosen_by_name_number_or_group():
    assert [edit.name for edit in choose(["t1", "Crop", "several"])] == [
        *("T1-camcord", "crop", "grid", "compilation", "recut")
    ]
    with pytest.raises(ReelmatchError, match="no edit 't7'; choose from trecvid"):
        choose(["T7"])


def shown_at(path, time):
    with open_video(path) as video:
        return [frame.rgb((96, 54)) for frame in video.frames() if frame.time <= time + 0.002][-1]


def differ(*pictures):
    one, other = (cv2.resize(p, (16, 9), interpolation=cv2.INTER_AREA) for p in pictures)
    return cv2.absdiff(one, other).mean()


@pytest.mark.parametrize("name", ["speed", "compilation", "recut", "grid"])
def test_the_truth_says_which_picture_is_shown_when(clips, name):
    sources = [Source(clips / f"clip{n}.mp4", 6, (96, 54), f"clip{n}" * (n < 3)) for n in range(5)]
    montage = plan(choose([name])[0], sources[:3], sources[3:], True, dice_for(1, name, 0))
    pictures, copies = list(render(montage, sources[3:]).pictures), list(montage.copies())
    assert len(copies) == {"speed": 1, "recut": 2}.get(name, 3)
    for ref, here, there in copies:
        for number in (round(here[0] * 25), round(here[1] * 25) - 1):
            original = shown_at(clips / f"{ref}.mp4", np.interp(number / 25, here, there))
            views = [pictures[number]]
            if name == "grid":
                views = [cell for row in np.vsplit(views[0], 2) for cell in np.hsplit(row, 2)]
            assert min(differ(view, original) for view in views) < 2  # a frame late gives 10


def test_a_set_of_copies(clips, tmp_path):
    (tmp_path / "same.mp4").write_bytes((clips / "clip0.mp4").read_bytes())
    (tmp_path / "broken.mp4").write_text("not a video")
    footage, problems = [clips, *tmp_path.iterdir()], []
    listener = Listener(on_problem=problems.append)
    make(footage, tmp_path / "set", edits=["mirror"], per_edit=3, listener=listener)
    assert [problem.skipped for problem in problems] == [True, False]
    alone, padded, no_copy = read_truth(tmp_path / "set/truth.csv").rows()
    assert (alone.times[0], padded.times[0] > 1, no_copy.ref) == (0, True, "")
    query = shown_at(tmp_path / f"set/queries/{padded.query}.mp4", padded.times[0])
    original = shown_at(tmp_path / f"set/refs/{padded.ref}.mp4", padded.times[2])
    assert differ(query, cv2.flip(original, 1)) < 5

    make(clips, tmp_path / "again", edits=["T4", "mirror"], per_edit=1)
    name = "queries/mirror-000.mp4"
    assert (tmp_path / "again" / name).read_bytes() == (tmp_path / "set" / name).read_bytes()


def test_nothing_is_overwritten_and_too_little_footage_is_refused(clips, tmp_path):
    with pytest.raises(ReelmatchError, match="not an empty folder"):
        make(clips, clips)
    with pytest.raises(ReelmatchError, match="at least 3 different videos"):
        make(clips / "clip0.mp4", tmp_path)
