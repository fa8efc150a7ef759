"""Tables as people save them, and ids as people write them."""

import pytest

from reelmatch.errors import ReelmatchError
from reelmatch.evaluation.score import score
from reelmatch.evaluation.segments import Copy, read_truth, write_truth
from reelmatch.evaluation.tables import read_records

CLEAN = """query_id,ref_id,query_start,query_end,ref_start,ref_end,edit
q1,café,0,10.5,20.25,30.75,crop
q2,,,,,,crop
"""
ROWS = [Copy("q1", "café", (0, 10.5, 20.25, 30.75), "crop"), Copy("q2", edit="crop")]


def each_row(change):
    return "\n".join(",".join(change(line.split(","))) for line in CLEAN.splitlines())


SAVED = {
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "other column order": each_row(lambda cells: cells[::-1]),
    "other letter case": CLEAN.replace("query_", "Query ").replace("ref_", "REF_"),
    "an edit in two cases": CLEAN.replace(",,crop", ",,Crop"),
    "blank rows": ("\n" + CLEAN).replace("\n", "\n,,,,,,\n\n \n"),
    "a title": "sep=,\nMy copies, 2024\n" + CLEAN,
    "quotes": each_row(lambda cells: [f'"{cell}"' for cell in cells]),
    "spaces": each_row(lambda cells: [f" {cell} " for cell in cells]),
    "more columns": each_row(lambda cells: ["note", *cells, "", ""]),
    "a separate accent": CLEAN.replace("é", "e\u0301"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_table_reads_as_the_clean_one(tmp_path, form):
    (tmp_path / "truth.csv").write_bytes(SAVED[form].encode())
    assert list(read_truth(tmp_path / "truth.csv").rows()) == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("ref_id", "source"), "line 1: the header has no column ref_id"),
        (CLEAN.replace("edit", "ref_id"), "line 1: there are two columns named ref_id"),
        (CLEAN.replace("ref_end", "until"), "line 2: ref_end is missing from the header"),
        (CLEAN.replace("10.5", "0:10"), "line 2: query_end is '0:10', not a number"),
        (CLEAN.replace("10.5", "inf"), "line 2: query_end is 'inf', not a number"),
        (CLEAN.replace("10.5", ""), "line 2: query_end is blank"),
        (CLEAN.replace("30.75", "3"), "line 2: ref_end is before ref_start"),
        (CLEAN.replace("10.5", "10,5"), "line 2: the header has 7 cells, but this row has 8"),
        (CLEAN.replace(",", ";").replace("10.5", "10,5"), "line 2: ref_start is '20.25'"),
        (CLEAN.replace("café", ""), "line 2: ref_id is blank, yet it has times"),
        (CLEAN.replace("q2", "\n"), "line 4: query_id is blank"),
        (CLEAN.replace("q2", '"q2'), "line 3: a quotation mark is out of place"),
        (CLEAN + "checked on Friday", "line 4: the header has 7 cells, but this row has 1"),
        (CLEAN + "q,r,0,1,0,1,a\n" * 3000 + "q,r,x,1,0,1,a", "line 3004: query_start is 'x'"),
        (CLEAN.encode("cp1252"), "line 2: this is not UTF-8"),
        (CLEAN.splitlines()[0], "there are no rows"),
        ("", "line 1: the header has no column query_id"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_faulty_table_is_refused_with_its_line_and_cause(tmp_path, content, message):
    path = tmp_path / "truth.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(ReelmatchError, match=f"truth.csv.*{message}"):
        read_truth(path)


@pytest.mark.parametrize(
    ("row", "message"),
    [("q,r,0,5,0,5,", "score is blank"), ("q,r,2,2,0,5,1", "the best match has no length")],
)
def test_faulty_matches(scored, row, message):
    with pytest.raises(ReelmatchError, match=f"matches.csv, line 2: {message}"):
        scored(["q,r,0,5,0,5"], [row])


@pytest.mark.parametrize("text", ['\ufeff"a, b",c', "a, b;c;;", '"a, b"\tc'])
def test_a_list_without_a_header(tmp_path, text):
    (tmp_path / "list").write_bytes(f"{text}\r\n,,\r\nd   e\r\n".encode())
    records = read_records(tmp_path / "list", ("one", "two"), spaces=True)
    assert list(records) == [(1, ["a, b", "c"]), (3, ["d", "e"])]


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ReelmatchError, match=r"absent\.csv: no such file"):
        score(tmp_path / "absent.csv", tmp_path / "absent.csv")


@pytest.mark.parametrize(
    ("true", "found", "same"),
    [
        ("clip", "/films/clip.mp4", True),
        ("films/clip.mp4", "clip", True),
        ("./films/clip.mp4", r"C:\all\films\clip.MP4", True),
        ("take.2", "films/take.2.mkv", True),
        ("clip.mp4", "films/clip.mp4.webm", True),
        ("-clip", "'-clip.mp4", True),
        ("Clip", "clip.mp4", True),
        ("12", "films/0012.mp4", True),
        ("R000012", "12", True),
        ("take", "take.2", False),
        ("clip.mp4", "clip.webm", False),
        ("old/clip.mp4", "new/clip.mp4", False),
    ],
)
def test_ids_may_be_paths_or_stems(scored, true, found, same):
    assert scored([f"q,{true},0,5,0,5"], [f"q,{found},0,5,0,5,1"])["recall"] == same


def test_an_exact_stem_wins_over_a_loose_one(scored):
    figures = scored(["q,Clip,0,5,0,5"], ["q,clip.mp4,0,5,0,5,2", "q,Clip.mp4,0,5,0,5,1"])
    assert figures["micro_ap"] == 0.5


@pytest.mark.parametrize(
    ("true", "found"), [(["clip"], ["a/clip.mp4", "b/clip.mp4"]), (["a/c.mp4", "b/c.mp4"], ["c"])]
)
def test_an_id_that_may_mean_two_videos_is_refused(scored, true, found):
    with pytest.raises(ReelmatchError, match=r"matches\.csv, line \d: .* may be .* give its path"):
        scored([f"q,{name},0,5,0,5" for name in true], [f"q,{name},0,5,0,5,1" for name in found])


def test_written_ids_stay_text_in_a_spreadsheet_and_read_back(tmp_path):
    rows = [Copy("=1+1", "@a, b", (0, 1, 0, 1))]
    write_truth(tmp_path / "truth.csv", rows)
    assert "'=1+1" in (tmp_path / "truth.csv").read_text()
    assert list(read_truth(tmp_path / "truth.csv").rows()) == rows
