"""The default engine's accuracy on real footage, for docs/benchmarks.md.

python benchmarks/accuracy.py exam EXAM...        each holds refs/, queries/ and truth.csv
python benchmarks/accuracy.py wild FOOTAGE WILD   WILD/NAME/* are versions of FOOTAGE/NAME.*
python benchmarks/accuracy.py pieces FOOTAGE      disjoint 4 s pieces, of which none is a copy
python benchmarks/accuracy.py cut FOOTAGE SET     write those pieces as the queries of a set
"""

import sys
import tempfile
from collections import Counter
from dataclasses import astuple
from functools import partial
from itertools import groupby
from pathlib import Path

import reelmatch
from reelmatch.evaluation.score import score
from reelmatch.evaluation.tables import write_table
from reelmatch.library import workers
from reelmatch.records import MATCH_COLUMNS
from reelmatch.video.decode import at_most, open_video
from reelmatch.video.write import write_video

FIGURES = ["copies", "recall", "false_alarms", "location_f1", "micro_ap"]


def search(references: list[Path], queries: Path, scratch: Path) -> list[reelmatch.Match]:
    with reelmatch.Library(scratch / "library") as library:
        library.add(references)
        hours = sum(video.info.seconds for video in library.list()) / 3600
    size = sum(file.stat().st_size for file in (scratch / "library").rglob("*") if file.is_file())
    print(f"library: {hours * 60:.0f} minutes, {size / hours / 1e6:.1f} MB an hour")
    with reelmatch.Library(scratch / "library") as library:
        matches = library.find(queries)
    return [match for match in matches if not Path(match.query_id).samefile(match.ref_id)]


def exam(scratch: Path, *folders: Path) -> None:
    for number, folder in enumerate(folders):
        matches = search([folder / "refs"], folder / "queries", scratch / str(number))
        write_table(scratch / "found.csv", [MATCH_COLUMNS, *(astuple(m)[:7] for m in matches)])
        figures = score(folder / "truth.csv", scratch / "found.csv")
        print(folder.name, {name: figures[name] for name in FIGURES})


def wild(scratch: Path, footage: Path, versions: Path) -> None:
    def family(name: str) -> str:
        path = Path(name).resolve()
        return path.stem if path.parent == footage.resolve() else path.parent.name

    pairs = {(m.query_id, m.ref_id) for m in search([footage, versions], versions, scratch)}
    right = {pair for pair in pairs if family(pair[0]) == family(pair[1])}
    files = {str(path) for path in versions.glob("*/*")}
    print(f"{len(files)} files; without a match: {sorted(files - {query for query, _ in right})}")
    print(f"{len(right)} pairs within a family; wrong: {sorted(pairs - right)}")


def cut_one(folder: Path, path: Path) -> int:
    """Write the whole 4 s pieces of one video at 25 pictures a second, and return their number."""
    count = 0
    with open_video(path) as video:
        for number, frames in groupby(at_most(25, video.frames()), lambda f: int(f.time // 4)):
            shown = [(f.time % 4, f.rgb(f.display.size(400))) for f in frames]
            if shown[-1][0] + 1.5 / min(25, video.frame_rate) >= 4:
                ticks = (max(0, sum(t <= n / 25 + 0.02 for t, _ in shown) - 1) for n in range(100))
                write_video(folder / f"{path.stem}@{number:02}.mp4", (shown[i][1] for i in ticks))
                count += 1
    return count


def cut(_: Path, footage: Path, out: Path) -> int:
    (folder := out / "queries").mkdir(parents=True)
    (out / "refs").symlink_to(footage.resolve())
    cutting = workers.run(partial(cut_one, folder), [*footage.iterdir()], "", reelmatch.Listener())
    count = sum(made for _, made in cutting)
    names = (path.stem.rsplit("@", 1) for path in sorted(folder.iterdir()))
    rows = [[f"{name}@{n}", name, 0, 4, 4 * int(n), 4 * int(n) + 4] for name, n in names]
    write_table(out / "truth.csv", [MATCH_COLUMNS[:6], *rows])
    return count


def pieces(scratch: Path, footage: Path) -> None:
    count, folder = cut(scratch, footage, scratch), scratch / "queries"
    matches = search([folder], folder, scratch)
    pairs = {tuple(sorted([Path(m.query_id).stem, Path(m.ref_id).stem])) for m in matches}
    print(f"{count} pieces, {count * (count - 1) // 2} pairs, {len(pairs)} reported")
    for sources, reported in Counter(
        tuple(p.split("@")[0] for p in pair) for pair in pairs
    ).items():
        print(f"  {reported} between {sources[0]} and {sources[1]}")


if __name__ == "__main__":
    import accuracy  # under this name, the workers can import `cut_one` too

    with tempfile.TemporaryDirectory() as temporary:
        getattr(accuracy, sys.argv[1])(Path(temporary), *map(Path, sys.argv[2:]))
