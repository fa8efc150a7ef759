import cv2
import numpy as np
import pytest

from reelmatch.evaluation.score import score
from reelmatch.video.write import write_video

HEADER = "query_id,ref_id,query_start,query_end,ref_start,ref_end"


@pytest.fixture
def scored(tmp_path):
    """Score rows given as text or tuples. Truth rows may end in an edit, and matches in a score."""

    def scored(truth, matches, **options):
        for name, last, rows in (("truth", "edit", truth), ("matches", "score", matches)):
            lines = [row if isinstance(row, str) else ",".join(map(str, row)) for row in rows]
            text = "\n".join([f"{HEADER},{last}", *lines])
            (tmp_path / f"{name}.csv").write_text(text, encoding="utf-8")
        return score(tmp_path / "truth.csv", tmp_path / "matches.csv", **options)

    return scored


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    """A folder of five unrelated videos of 6 s, each a texture that changes throughout."""
    folder = tmp_path_factory.mktemp("clips")
    for seed in range(5):
        poses = np.random.default_rng(seed).uniform(0, 255, (13, 9, 16, 3))
        blends = (
            poses[n // 5] * (1 - n % 5 / 5) + poses[n // 5 + 1] * (n % 5 / 5) for n in range(60)
        )
        pictures = (cv2.resize(blend.astype(np.uint8), (128, 72)) for blend in blends)
        write_video(folder / f"clip{seed}.mp4", pictures, rate=10, crf=15)
    return folder
