"""Generated footage, for trying the tool without any videos at hand."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from reelmatch.arrays import Array
from reelmatch.errors import ReelmatchError
from reelmatch.video.write import write_video

_SIZE = 320, 180
_WORLD = 720, 480


def scene(seed: int, start: float, seconds: float, rate: float = 25) -> Iterator[Array]:
    """RGB pictures of a camera wandering over a painted landscape, with shapes drifting across."""
    rng = np.random.default_rng(seed)
    world = _landscape(rng)
    frequencies, phases = rng.uniform(0.2, 1.3, (3, 18)), rng.uniform(0, 2 * np.pi, (3, 18))
    colours, radii = rng.integers(0, 256, (8, 3)).tolist(), rng.integers(7, 18, 8).tolist()
    for frame in range(round(seconds * rate)):
        # Sums of unrelated waves never come round to the same picture again.
        drift = np.sin(frequencies * (start + frame / rate) + phases).mean(axis=0).reshape(9, 2)
        x, y = (np.subtract(_WORLD, _SIZE) / 2 * (1 + 0.5 * drift[0])).tolist()
        picture = cv2.warpAffine(world, np.array([[1, 0, -x], [0, 1, -y]]), _SIZE)
        for place, colour, radius in zip(drift[1:], colours, radii, strict=True):
            centre = np.round((0.5 + 0.6 * place) * _SIZE * 16).astype(int).tolist()
            cv2.circle(picture, centre, radius * 16, colour, -1, cv2.LINE_AA, 4)
        yield picture


def write_demo(folder: Path) -> tuple[Path, Path]:
    """Write three films and an upload cut from two of them. Returns (films folder, upload)."""
    films, upload = folder / "films", folder / "upload.mp4"
    if films.exists() or upload.exists():
        raise ReelmatchError(
            f"{folder} already has films or upload.mp4, which the demo would write"
        )
    films.mkdir(parents=True)
    for seed, name in enumerate(["harbour", "meadow", "market"]):
        write_video(films / f"{name}.mp4", scene(seed, 0, 20))
    mirrored = (cv2.resize(p[20:160, 290:40:-1], _SIZE) for p in scene(0, 8, 10, rate=25 / 1.25))
    inset = map(_inset, scene(1, 3, 6), scene(9, 3, 6))
    write_video(upload, chain(scene(9, 0, 3), mirrored, inset), crf=28)
    return films, upload


def _inset(front: Array, back: Array) -> Array:
    back[12:102, 148:308] = cv2.resize(front, (160, 90), interpolation=cv2.INTER_AREA)
    return back


def _landscape(rng: np.random.Generator) -> Array:
    world = np.full((*_WORLD[::-1], 3), 128, np.float32)
    for cells, strength in ((4, 40), (16, 22), (60, 12)):
        noise = rng.normal(0, strength, (cells, cells * 3 // 2, 3)).astype(np.float32)
        world += cv2.resize(noise, _WORLD, interpolation=cv2.INTER_CUBIC)
    painted = world.clip(0, 255).astype(np.uint8)
    for _ in range(220):
        outline = rng.integers(0, _WORLD) + rng.integers(-28, 28, (rng.integers(3, 6), 2))
        colour = rng.integers(0, 256, 3).tolist()
        cv2.fillPoly(painted, [outline.astype(np.int32)], colour, cv2.LINE_AA)
    return painted
