"""Fitting a method's vocabularies on footage, and reading them back from a file."""

import zipfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from reelmatch.activity import Listener
from reelmatch.arrays import pack, unpack
from reelmatch.errors import ReelmatchError
from reelmatch.library import workers
from reelmatch.methods import resolve
from reelmatch.methods.interface import Method, Trainable
from reelmatch.video.files import PathLike, Paths, find_videos

_SAMPLES = 200_000


def train(
    paths: Paths,
    out: PathLike,
    *,
    method: str | Method = "auto",
    components: int | None = None,
    listener: Listener | None = None,
) -> None:
    """Fit the method's model on these videos and write it to `out`, for `Library.add(model=)`."""
    trainable, listener = resolve(method), listener or Listener()
    if not isinstance(trainable, Trainable):
        raise ReelmatchError(f"{trainable.name} has nothing to train")
    if not find_spec("sklearn"):
        raise ReelmatchError('training needs scikit-learn: pip install ".[train]"')
    if not (out := Path(out).expanduser()).parent.is_dir() or out.is_dir():
        raise ReelmatchError(f"{out}: not a place where a file can be written")
    videos = find_videos(paths, listener.on_problem)
    sample = partial(trainable.sample, count=max(100, _SAMPLES // max(1, len(videos))))
    samples = dict(workers.run(sample, videos, "Sampling", listener))
    if not samples:
        raise ReelmatchError("there is no readable video to train on")
    model = trainable.fit(np.concatenate([samples[v] for v in sorted(samples)]), components)
    out.write_bytes(pack(model))


def load_model(method: Method, path: Path) -> Method:
    try:
        model = unpack(path.expanduser().read_bytes())
    except (OSError, ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise ReelmatchError(f"{path}: cannot be read as a model ({error})") from error
    if model.keys() != method.model.keys():
        raise ReelmatchError(f"{path}: not a model for the method {method.name}")
    return method.with_model(model)
