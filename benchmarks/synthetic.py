"""Synthetic fingerprints, recombined from the landmarks and frame codes of real footage.

The footage is first turned upside down and into its negative. That keeps its statistics, such as
how crowded each word is, but leaves nothing that is a copy of the original.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reelmatch.arrays import Arrays
from reelmatch.methods.auto.describe import THUMBNAIL_RATE, Small, keyframe_arrays
from reelmatch.methods.interface import Fingerprint
from reelmatch.records import VideoInfo
from reelmatch.video.decode import at_most, open_video
from reelmatch.video.frame import shrink
from reelmatch.video.thumbnails import GROUP, ThumbnailWriter

LANDMARKS = 52
MEAN_SECONDS, LONGEST_SECONDS = 120, 600  # so 400 hours are about 12,000 videos, as in the paper
STATIC_SHOTS = 0.03  # these last ten times as long, so they fill nearly a quarter of the time


def harvest(paths: list[Path], model: Arrays) -> dict[str, np.ndarray]:
    """The keyframes' arrays, and one stream of thumbnails."""
    parts, writer = [], ThumbnailWriter()
    for path in paths:
        with open_video(path) as video:
            frames = at_most(THUMBNAIL_RATE, video.frames(hurry=True))
            pictures = [(frame.time, 255 - frame.grey((224, 126))[::-1]) for frame in frames]
        smalls = [Small(time, picture, shrink(picture, (64, 36))) for time, picture in pictures]
        for small in smalls:
            writer.add(small.thumbnail)
        parts.append(keyframe_arrays(smalls[::3], LANDMARKS, model))
    stock = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    thumbnails = writer.finish()
    whole = len(thumbnails.sizes) // GROUP * GROUP
    return stock | {
        "thumbnail_sizes": thumbnails.sizes[:whole],
        "thumbnails": thumbnails.stream[: thumbnails.sizes[:whole].sum()],
    }


@dataclass(frozen=True)
class Studio:
    """Makes videos from a harvest. The same seed gives the same one."""

    stock: Arrays

    def fingerprint(self, seed: int) -> Fingerprint:
        rng = np.random.default_rng(seed)
        seconds = float(np.clip(rng.exponential(MEAN_SECONDS), 5, LONGEST_SECONDS))
        times, shots, static = _keyframes(rng, seconds)
        arrays = self._landmarks(rng, shots, static) | self._thumbnails(rng, seconds)
        looks = rng.choice(self.stock["key_codes"], shots[-1] + 1)
        arrays["key_codes"] = _noisy(rng, _noisy(rng, looks, 4)[shots], 5)
        arrays["key_times"] = times.astype(np.float32)
        arrays["key_boxes"] = np.tile(np.float16([0, 0, 1, 1]), (len(times), 1))
        return Fingerprint(VideoInfo(seconds, 640, 360, 25.0, "h264"), arrays)

    def _landmarks(self, rng: np.random.Generator, shots: np.ndarray, static: np.ndarray) -> dict:
        """A shot draws on a few seconds of the stock, and its points last for several keyframes.

        They keep their word, size and angle, and get a new place and noise in their codes.
        """
        shape, stock = (len(shots), LANDMARKS), self.stock
        origins = rng.integers(len(stock["codes"]), size=(shots[-1] + 1, 1))[shots]
        rows = (origins + rng.integers(20 * LANDMARKS, size=shape)) % len(stock["codes"])
        places = rng.integers(16, 240, (*shape, 2), np.uint8)
        is_new = rng.random(shape) < np.where(static, 0.05, 0.5)[:, None]
        is_new[np.diff(shots, prepend=-1) > 0] = True
        born = np.maximum.accumulate(is_new * np.arange(len(shots))[:, None]), np.arange(LANDMARKS)
        rows = rows[born].ravel()
        return {
            "key_counts": np.full(len(shots), LANDMARKS, np.uint16),
            "codes": _noisy(rng, stock["codes"][rows], 6),
            "words": stock["words"][rows],
            "shapes": np.hstack([places[born].reshape(-1, 2), stock["shapes"][rows, 2:]]),
        }

    def _thumbnails(self, rng: np.random.Generator, seconds: float) -> dict:
        stream, sizes = self.stock["thumbnails"], self.stock["thumbnail_sizes"]
        first, count = GROUP * rng.integers(len(sizes) // GROUP), int(seconds * THUMBNAIL_RATE)
        taken = np.resize(np.roll(sizes, -first), count)
        steps = np.full(count, 1000 // THUMBNAIL_RATE, np.int32)
        steps[0] = 0
        return {
            "thumbnails": np.resize(np.roll(stream, -int(sizes[:first].sum())), int(taken.sum())),
            "thumbnail_sizes": taken,
            "thumbnail_steps": steps,
        }


def _keyframes(rng: np.random.Generator, seconds: float) -> tuple[np.ndarray, ...]:
    """Each keyframe's time, its shot's number, and whether that shot is static."""
    static = rng.random(int(seconds)) < STATIC_SHOTS
    ends = np.cumsum((1 + rng.exponential(5, len(static))) * np.where(static, 10, 1))
    times = np.arange(0, seconds - 0.5, 1.2)
    shots = np.searchsorted(ends, times)
    kept = ~static[shots] | (np.arange(len(times)) % 3 == 0)
    return times[kept], shots[kept], static[shots[kept]]


def _noisy(rng: np.random.Generator, codes: np.ndarray, rarity: int) -> np.ndarray:
    """With one bit in 2**rarity flipped."""
    return codes ^ np.bitwise_and.reduce(rng.integers(0, 2**64, (rarity, *codes.shape), np.uint64))
