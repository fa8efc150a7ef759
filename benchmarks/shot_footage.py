"""The footage that the shot paper's benchmarks splice together, by file name without suffix."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np

from reelmatch.arrays import Array
from reelmatch.video.decode import open_video

# What the shipped mixture was trained on.
TRAINING = """
    bottles-on-shelf calibration-board-outdoors caminandes-llama-drama dashcam-freeway
    elephants-dream-excerpt highway-from-bridge man-against-green-wall nasa-sls-rocket-promo
    parking-lot-pan river-gorge-sweep sintel-trailer tears-of-steel-battle
""".split()  # noqa: SIM905

# Files with no cut of their own: model-labelled, from the frames around each one's largest change.
UNCUT = """
    apollo-moonwalk beach-sitter bicycle-wheel-demo bottles-on-shelf bug-on-plant
    calibration-board-outdoors carphone cars-from-above cat-on-blanket chaplin-street
    city-skyline-drone conference-hall dashcam-freeway doorknob earth-rotating
    figure-skater-slow-motion flipping-pancake flower-opening folding-chair foreman-building-site
    great-wall-aerial highway-from-bridge his-girl-friday horse-field-shaky man-on-porch
    motorway-cctv parking-lot-pan pedestrians-from-above playing-guitar qr-codes-handheld
    rain-gutter river-gorge-sweep school-basketball sign-language-book snowy-summit
    space-shuttle-flip street-intersection-grey toy-crystal toy-elf toy-frog toy-monster toy-pig
    toy-rabbit tractor walking-fingers webcam-woman-glasses weightlifting yoga-on-rocks
""".split()  # noqa: SIM905

WIDTH, HEIGHT = 256, 144


def files(folder: Path, names: Iterable[str]) -> list[Path]:
    return [next(folder.glob(f"{name}.*")) for name in names]


def opening(path: Path) -> Array:
    """The first 200 pictures, in colour."""
    with open_video(path) as video:
        return np.array([frame.rgb((WIDTH, HEIGHT)) for frame in islice(video.frames(), 200)])


def excerpt(clip: Array, length: int, random: np.random.Generator) -> Array:
    start = random.integers(max(0, len(clip) - length) + 1)
    return clip[start : start + length]
