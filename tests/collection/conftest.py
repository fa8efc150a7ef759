import shutil

import pytest
from footage import clip

import reelmatch


@pytest.fixture
def library(tmp_path):
    with reelmatch.Library(tmp_path / "library") as opened:
        yield opened


@pytest.fixture
def problems():
    """A list that fills through its `listener`."""

    class Problems(list):
        @property
        def listener(self):
            return reelmatch.Listener(on_problem=self.append)

    return Problems()


@pytest.fixture(scope="session")
def masters(tmp_path_factory):
    folder = tmp_path_factory.mktemp("masters")
    clip(folder / "good.mp4", 1, seconds=3, crf=16)
    clip(folder / "poor.mp4", 1, seconds=3, crf=30)
    clip(folder / "other.mp4", 2, seconds=3)
    return folder


@pytest.fixture
def put(masters, tmp_path):
    """Copy a master to a place under `tmp_path / "videos"`."""

    def put(master, name):
        path = tmp_path / "videos" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return shutil.copy(masters / f"{master}.mp4", path)

    return put
