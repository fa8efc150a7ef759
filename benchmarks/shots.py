"""Shot boundaries against PySceneDetect's, on real footage spliced at known cuts.

pip install --no-deps scenedetect tqdm
python benchmarks/shots.py FOOTAGE [--seed N]
"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import scenedetect
from shot_footage import UNCUT, excerpt, files, opening

from reelmatch.methods.fisher import shots
from reelmatch.video.write import write_video

SHOTS = 200
# Lengths in frames. PySceneDetect ignores shots under 15 frames by default, so those stand apart.
LENGTHS = {"shots of 20 to 120 frames": (20, 120), "shots of 6 to 30 frames": (6, 30)}


def ours(path: Path) -> set[int]:
    return {shot.first_frame for shot in shots(path)[1:]}


def theirs(detector: Callable[[], scenedetect.SceneDetector], path: Path) -> set[int]:
    return {start.frame_num for start, _ in scenedetect.detect(str(path), detector())[1:]}


DETECTORS = {
    "reelmatch": ours,
    "detect-adaptive (the default)": partial(theirs, scenedetect.AdaptiveDetector),
    "detect-content": partial(theirs, scenedetect.ContentDetector),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path)
    parser.add_argument("--seed", type=int, default=12)
    options = parser.parse_args()
    random = np.random.default_rng(options.seed)
    clips = [opening(path) for path in files(options.footage, UNCUT)]
    for title, (shortest, longest) in LENGTHS.items():
        sources = np.cumsum(random.integers(1, len(clips), SHOTS)) % len(clips)  # never twice
        pieces = [
            excerpt(clips[s], random.integers(shortest, longest + 1), random) for s in sources
        ]
        truth = set(np.cumsum([len(piece) for piece in pieces[:-1]]).tolist())
        print(f"{len(truth)} cuts, {title}; PySceneDetect {scenedetect.__version__}")
        with tempfile.TemporaryDirectory() as folder:
            write_video(path := Path(folder) / "spliced.mp4", chain(*pieces))
            for name, detect in DETECTORS.items():
                found = detect(path)
                f1 = 2 * len(found & truth) / (len(found) + len(truth))
                print(f"  {name:30} F1 {f1:.3f}", end="  ")
                print(f"missed {len(truth - found):3}  false {len(found - truth):3}")


if __name__ == "__main__":
    main()
