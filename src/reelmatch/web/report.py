"""One self-contained page of evidence: matched frames, checksums, the version and the settings."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from html import escape
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from reelmatch.activity import Listener
from reelmatch.collection.ondisk import read_digest
from reelmatch.errors import UnreadableVideo
from reelmatch.library import workers
from reelmatch.library.catalogue import Catalogue
from reelmatch.records import Match, Problem, Region
from reelmatch.video.files import absolute
from reelmatch.web.pictures import Source, frame, reference_source
from reelmatch.words import counted, edits, timecode

MOST_ILLUSTRATED = 200  # matches; with more frames the page would be too large to send

_MOMENTS = 0.15, 0.5, 0.85  # of a match's length
_FRAME_SIDE = 400
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


@dataclass(frozen=True)
class _Exhibit:
    """What one file contributes. It has no digest if the file is offline."""

    frames: dict[float, bytes]
    digest: str | None = None
    bytes: int = 0


def write_report(
    file: Path,
    matches: Sequence[Match],
    settings: Mapping[str, object],
    *,
    catalogue: Catalogue | None = None,
    relations: Mapping[tuple[str, str], str] | None = None,
    problems: Sequence[Problem] = (),
    listener: Listener | None = None,
) -> None:
    """Write the page. With a `catalogue`, the references are shown as they were added to it.

    `relations` are by (query, reference). `problems` are those that the search met.
    """
    wanted: dict[Path, set[float]] = defaultdict(set)
    for number, match in enumerate(matches):
        for path, times in zip((match.query_id, match.ref_id), _moments(match), strict=True):
            wanted[Path(path)].update(times if number < MOST_ILLUSTRATED else ())
    queries = {Path(match.query_id) for match in matches}
    sources = {
        path: reference_source(catalogue, path)
        if catalogue and path not in queries
        else Source(path)
        for path in wanted
    }
    job, caller = partial(_exhibit, sources, dict(wanted)), listener or Listener()
    # The search has already said which files are damaged.
    relay = Listener(caller.on_progress, lambda p: caller.on_problem(p) if p.skipped else None)
    exhibits = dict(workers.run(job, [*wanted], "Collecting evidence", relay))
    page = _page(matches, settings, relations or {}, problems, exhibits, _short_names([*wanted]))
    file.write_text("\n".join(page), "utf-8", "backslashreplace")


def _moments(match: Match) -> tuple[list[float], list[float]]:
    """Times that correspond, in the query and in the reference."""
    shares = _MOMENTS if match.query_end - match.query_start >= 1 else [0.5]
    return (
        [match.query_start + share * (match.query_end - match.query_start) for share in shares],
        [match.ref_start + share * (match.ref_end - match.ref_start) for share in shares],
    )


def _exhibit(
    sources: Mapping[Path, Source], wanted: Mapping[Path, set[float]], path: Path
) -> _Exhibit:
    source, frames = sources[path], {}
    with suppress(UnreadableVideo):  # identical files are paired even if they have no pictures
        frames = {time: frame(source, time, _FRAME_SIDE) for time in wanted[path]}
    if not source.online:
        return _Exhibit(frames)
    stamp, digest = read_digest(path)
    return _Exhibit(frames, digest, stamp.size)


def _short_names(paths: Sequence[Path]) -> dict[Path, str]:
    """The page is for someone else, so it names only as many folders as tell the files apart."""
    namesakes = defaultdict(list)
    for path in paths:
        namesakes[path.name].append(path)
    names: dict[Path, str] = {}
    for group in namesakes.values():
        parts = {path: absolute(path).parts for path in group}
        depths = range(1, max(map(len, parts.values())) + 1)
        distinct = len(set(parts.values()))
        depth = next(d for d in depths if len({p[-d:] for p in parts.values()}) == distinct)
        names |= {path: str(Path(*parts[path][-depth:])) for path in group}
    return names


def _page(
    matches: Sequence[Match],
    settings: Mapping[str, object],
    relations: Mapping[tuple[str, str], str],
    problems: Sequence[Problem],
    exhibits: Mapping[Path, _Exhibit],
    names: Mapping[Path, str],
) -> Iterator[str]:
    found = counted(len(matches), "matching segment") if matches else "No copy found"
    style = files(__package__).joinpath("report.css").read_text("utf-8")
    yield '<!doctype html><html lang="en"><meta charset="utf-8">'
    yield f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
    yield '<meta name="viewport" content="width=device-width, initial-scale=1">'
    yield f"<title>reelmatch report: {found}</title><style>{style}</style>"
    yield f'<header><p class="brand">reelmatch report</p><h1>{found}</h1>'
    yield "<p>Times count from each video's first picture. Outlines mark the part that is shared."
    if len(matches) > MOST_ILLUSTRATED:
        yield f"Frames are shown for the first {MOST_ILLUSTRATED} segments."
    yield "</p></header>"
    for number, match in enumerate(matches, 1):
        relation = relations.get((match.query_id, match.ref_id))
        yield from _section(number, match, relation, exhibits, names)
    if names:
        yield "<h2>Files</h2><table><tr><th>File<th>Bytes<th>SHA-256"
    for path, name in names.items():
        exhibit = exhibits.get(path)
        yield f"<tr><td>{escape(name)}"
        if exhibit and exhibit.digest:
            yield f"<td>{exhibit.bytes:,}<td><code>{exhibit.digest}</code>"
        else:
            cause = "offline, or changed since it was added" if exhibit else "could not be read"
            yield f'<td colspan="2">No checksum: {cause}'
    yield "</table>" if names else ""
    if problems:
        yield "<h2>Problems</h2><table>"
        yield from (f"<tr><th>{escape(Path(p.path).name)}<td>{escape(p.cause)}" for p in problems)
        yield "</table>"
    made = {"made": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC", "reelmatch": version("reelmatch")}
    yield "<h2>Settings</h2><table>"
    for name, value in {**made, **settings}.items():
        yield f"<tr><th>{escape(name)}<td>{escape(str(value))}"
    yield "</table></html>"


def _section(
    number: int,
    match: Match,
    relation: str | None,
    exhibits: Mapping[Path, _Exhibit],
    names: Mapping[Path, str],
) -> Iterator[str]:
    query, reference = Path(match.query_id), Path(match.ref_id)
    tags = [*([relation] if relation else []), f"score {match.score:.2f}", *edits(match)]
    yield f"<section><h2>{number}. {escape(names[query])} and {escape(names[reference])}</h2><p>"
    yield from (f'<span class="tag">{escape(tag)}</span>' for tag in tags)
    yield "</p>"
    sides = (
        (query, match.query_start, match.query_end, match.query_region),
        (reference, match.ref_start, match.ref_end, match.ref_region),
    )
    for (path, start, end, region), times in zip(sides, _moments(match), strict=True):
        exhibit = exhibits.get(path, _Exhibit({}))
        stored = " (stored thumbnails)" if exhibit.frames and not exhibit.digest else ""
        yield f"<h3>{escape(names[path])}, {timecode(start)} to {timecode(end)}{stored}</h3>"
        yield '<div class="frames">'
        for time in times if number <= MOST_ILLUSTRATED else ():
            if time in exhibit.frames:
                yield _figure(exhibit.frames[time], time, region)
        yield "</div>"
    yield "</section>"


def _figure(jpeg: bytes, time: float, region: Region) -> str:
    inset = region.top, 1 - region.right, 1 - region.bottom, region.left
    outline = " ".join(f"{max(0, share):.1%}" for share in inset)
    return (
        f'<figure><div><img alt="The frame at {time:.2f} s" '
        f'src="data:image/jpeg;base64,{b64encode(jpeg).decode()}">'
        f'<i style="inset: {outline}"></i></div><figcaption>{time:.2f} s</figcaption></figure>'
    )
