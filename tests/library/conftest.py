import pytest
from footage import clip


@pytest.fixture(scope="session")
def films(tmp_path_factory):
    """A folder with 0.mp4, 1.mp4 and 2.mp4. Tests that change it must work on a copy."""
    folder = tmp_path_factory.mktemp("films")
    for seed in range(3):
        clip(folder / f"{seed}.mp4", seed)
    return folder


@pytest.fixture(scope="session")
def upload(tmp_path_factory):
    """Seconds 2 to 5 of 1.mp4."""
    return clip(tmp_path_factory.mktemp("uploads") / "upload.mp4", 1, 2, 3, crf=28)
