"""The index: inverted lists of landmarks, and frame codes laid out for scanning."""

from collections.abc import Iterable

import numpy as np

from reelmatch.arrays import Array
from reelmatch.features.landmarks import probes
from reelmatch.matching.hamming import to_blocks
from reelmatch.matching.inverted import invert
from reelmatch.methods.auto.describe import CHAPTER_SECONDS, keyframe_arrays
from reelmatch.methods.interface import Fingerprint

CHAPTERS = 4096  # a chapter's id is its video's number times this, plus its place in the video
_FEW_LANDMARKS = 42.0  # a keyframe, on average, in a chapter that is bare


def build_index(fingerprints: Iterable[tuple[int, Fingerprint]]) -> dict[str, Array]:
    columns = {name: [empty] for name, empty in keyframe_arrays([], 0, {}).items()}
    chapters, aspects = [np.zeros(0, np.int64)], [np.zeros(0, np.float16)]
    for number, fingerprint in fingerprints:
        for name, column in columns.items():
            column.append(fingerprint.arrays[name])
        times, info = fingerprint.arrays["key_times"], fingerprint.info
        chapters.append(number * CHAPTERS + (times // CHAPTER_SECONDS).astype(np.int64))
        aspects.append(np.full(len(times), info.width / info.height, np.float16))
    arrays = {name: np.concatenate(columns.pop(name)) for name in list(columns)}
    order, lists = invert(probes(arrays["words"])[:, 0])
    keyframes = np.repeat(
        np.arange(len(arrays["key_counts"]), dtype=np.uint32), arrays["key_counts"]
    )
    key_chapters = np.concatenate(chapters)
    chapter = np.unique(key_chapters, return_inverse=True)[1]
    is_bare = (np.bincount(chapter, arrays["key_counts"] - _FEW_LANDMARKS) < 0)[chapter]
    return lists | {
        "codes": arrays["codes"][order],
        "shapes": arrays["shapes"][order],
        "keyframes": keyframes[order],
        "key_chapters": key_chapters,
        "key_aspects": np.concatenate(aspects),
        "key_blocks": to_blocks(arrays["key_codes"]),
        "bare_chapters": key_chapters[is_bare],
        "bare_blocks": to_blocks(arrays["key_codes"][is_bare]),
    }
