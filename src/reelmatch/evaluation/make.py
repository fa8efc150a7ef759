"""Making seeded test sets, with their truth, from any footage."""

import shutil
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from pathlib import Path

import cv2

from reelmatch.activity import Listener
from reelmatch.errors import ReelmatchError
from reelmatch.evaluation.edits import Edit, choose
from reelmatch.evaluation.edits.clip import RATE
from reelmatch.evaluation.footage import Excerpt, Source, gather
from reelmatch.evaluation.montage import Montage, dice_for, plan, render, some
from reelmatch.evaluation.segments import Copy, write_truth
from reelmatch.evaluation.tables import write_table
from reelmatch.library import workers
from reelmatch.video.files import PathLike, Paths, as_paths
from reelmatch.video.write import write_video

# How many seconds of each video's opening a kind of set draws on. Long films then cost little.
_REACH = {"copies": 120.0, "families": 15.0, "keyframes": 15.0}
_KEYFRAME_GAP = RATE // 2  # pictures between the two keyframes of a pair


@dataclass(frozen=True)
class Made:
    files: int
    copies: int


@dataclass(frozen=True)
class _Order:
    out: Path
    references: list[Source]
    outsiders: list[Source]
    edits: list[Edit]
    per_edit: int
    seed: int
    listener: Listener


def make(
    footage: Paths,
    out: PathLike,
    *,
    kind: str = "copies",
    edits: Sequence[str] = (),
    per_edit: int = 6,
    seed: int = 1,
    listener: Listener | None = None,
) -> Made:
    """Fill the folder `out` with a set of "copies", "families" or "keyframes" for `run`."""
    (out,), chosen, listener = as_paths(out), choose(edits), listener or Listener()
    if kind not in _REACH:
        raise ReelmatchError(f"there is no kind of set {kind!r}; choose from {', '.join(_REACH)}")
    if kind == "keyframes":
        chosen = [edit for edit in chosen if edit.paints]
        if not chosen:
            raise ReelmatchError("none of those edits applies to a single picture")
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise ReelmatchError(f"{out}: this is not an empty folder; name a new one")
    sources = gather(footage, _REACH[kind], seed, listener)
    references = [source for source in sources if source.ref_id]
    outsiders = [source for source in sources if not source.ref_id]
    build = {"copies": _copies, "families": _families, "keyframes": _keyframes}[kind]
    return build(_Order(out, references, outsiders, chosen, per_edit, seed, listener))


def _copies(order: _Order) -> Made:
    """As in TRECVID, queries take turns: a copy alone, a copy amid other footage, and no copy."""
    montages = {}
    for edit in order.edits:
        for number in range(order.per_edit):
            dice, turn = dice_for(order.seed, edit.name, number), number % 3
            pool = order.outsiders if turn == 2 else order.references
            cast = some(pool, int(dice.integers(2, 5)), dice)
            name = f"queries/{edit.name}-{number:03}.mp4"
            montages[name] = plan(edit, cast, order.outsiders, turn == 1, dice)
    (order.out / "refs").mkdir(parents=True)
    for source in order.references:
        _link(source.path, order.out / "refs" / f"{source.ref_id}{source.path.suffix}")
    made, truth = _write_all(montages, order), []
    for name, montage in made.items():
        query, edit_name = Path(name).stem, montage.edit
        rows = [
            Copy(query, ref, (*here, *there), edit_name) for ref, here, there in montage.copies()
        ]
        truth += rows or [Copy(query, edit=edit_name)]
    return _with_truth(order, len(made) + len(order.references), truth)


def _families(order: _Order) -> Made:
    """As in CC_WEB_VIDEO, a query is an original, and its edited versions are the references."""
    originals = some(order.references, order.per_edit, dice_for(order.seed, "", 0))
    montages = {f"queries/{s.ref_id}.mp4": Montage.of(Excerpt.whole(s)) for s in originals}
    for number, source in enumerate(order.outsiders):
        montages[f"refs/other-{number:03}.mp4"] = Montage.of(Excerpt.whole(source))
    for edit in order.edits:
        for number, original in enumerate(originals):
            dice = dice_for(order.seed, edit.name, number)
            cast = [original, *some(order.outsiders, 2, dice)]
            name = f"refs/{edit.name}-{number:03}.mp4"
            montages[name] = plan(edit, cast, order.outsiders, dice.random() < 1 / 3, dice)
    made = _write_all(montages, order)
    truth = [
        Copy(query, Path(name).stem, (*there, *here))
        for name, montage in made.items()
        for query, here, there in montage.copies()
        if montage.edit
    ]
    return _with_truth(order, len(made), truth)


def _keyframes(order: _Order) -> Made:
    """As in Columbia's set, pairs among single pictures. No video gives more than one of either."""
    montages, pairs = {}, []
    sources = [*order.references, *order.outsiders]
    for number, (source, edit) in enumerate(zip(sources, cycle(order.edits))):
        dice, name = dice_for(order.seed, "", number), source.ref_id or f"other-{number:03}"
        start = dice.uniform(1, source.seconds - 1)
        montages[f"pictures/{name}.jpg"] = Montage.of(Excerpt(source, start, 1))
        if source.ref_id:
            pairs.append([f"pictures/{name}.jpg", f"pictures/{name}-{edit.name}.jpg"])
            later = Excerpt(source, start, _KEYFRAME_GAP + 1)
            montages[pairs[-1][1]] = Montage.of(later, edit.name, int(dice.integers(2**32)))
    made = _write_all(montages, order)
    pairs = [pair for pair in pairs if made.keys() >= set(pair)]
    write_table(order.out / "pairs.csv", pairs)
    return Made(len(made), len(pairs))


def _with_truth(order: _Order, files: int, truth: Iterable[Copy]) -> Made:
    rows = list(truth)
    write_truth(order.out / "truth.csv", rows)
    return Made(files, sum(bool(row.ref) for row in rows))


def _link(target: Path, link: Path) -> None:
    try:
        link.symlink_to(target.resolve())
    except OSError:  # Windows and some disks allow no links
        shutil.copyfile(target, link)


def _write_all(montages: dict[str, Montage], order: _Order) -> dict[str, Montage]:
    """Those that could be written, by their names under the set's folder."""
    by_path = {order.out / name: montage for name, montage in montages.items()}
    for folder in {path.parent for path in by_path}:
        folder.mkdir(parents=True, exist_ok=True)
    job = partial(_write, by_path, order.outsiders)
    made = dict(workers.run(job, list(by_path), "Editing", order.listener))
    for path in by_path.keys() - made.keys():
        path.unlink(missing_ok=True)
    return {name: montage for name, montage in montages.items() if order.out / name in made}


def _write(montages: Mapping[Path, Montage], outsiders: Sequence[Source], path: Path) -> None:
    clip = render(montages[path], outsiders)
    if path.suffix == ".jpg":
        last = cv2.cvtColor(deque(clip.pictures, maxlen=1)[0], cv2.COLOR_RGB2BGR)
        quality = 190 - 4.5 * clip.crf  # 77 for a plain clip, and down to 19 for a re-encoded one
        path.write_bytes(
            cv2.imencode(".jpg", last, [cv2.IMWRITE_JPEG_QUALITY, int(quality)])[1].data
        )
    else:
        write_video(path, clip.pictures, RATE, clip.crf)
