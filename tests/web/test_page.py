"""The page in real Chromium."""

import re
from base64 import b64encode
from statistics import median

import pytest
from playwright.sync_api import expect

from reelmatch import Dupes, Group, Match, Member, Pair, Relation, Tally, Verdict

# Each video's place and rate, at moments when both are playing.
SAMPLES = """async () => {
  const samples = [];
  while (samples.length < 30) {
    await new Promise((resolve) => setTimeout(resolve, 30));
    const videos = [...document.querySelectorAll("video")];
    if (videos.length === 2 && videos.every((video) => !video.paused && !video.seeking))
      samples.push(videos.flatMap((video) => [video.currentTime, video.playbackRate]));
    if (document.querySelector(".transport button").textContent === "Play") break;
  }
  return samples;
}"""
SETTLED = """() => {
  const videos = [...document.querySelectorAll("video")];
  const shown = videos.filter((video) => video.readyState >= 2 && !video.seeking && video.paused);
  return shown.length === 2 ? shown.map((video) => video.currentTime) : [];
}"""
DROP = """([name, data]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def button(page, name):
    return page.get_by_role("button", name=name)


def scan(page):
    expect(page.get_by_text("Find your duplicates")).to_be_visible()
    button(page, "Scan").click()


def drop(page, file):
    expect(button(page, "Scan")).to_be_visible()
    page.evaluate(DROP, [file.name, b64encode(file.read_bytes()).decode()])


def test_scan_quarantine_and_undo(site, page):
    name = "<b>copy &amp; paste.mp4"
    first, copy = site.put("other.mp4"), site.put("other.mp4", name)
    (site.videos / "broken.mp4").write_text("no video")
    scan(page)
    expect(page.locator(".group")).to_have_text([re.compile("other.mp4.*identical")])
    expect(page.locator(".group img")).to_be_visible()
    expect(page.locator("details")).to_contain_text("broken.mp4: not a video")
    files = page.locator(".detail > .list > *")
    expect(files.last).to_contain_text(name)

    button(page, re.compile("Quarantine X")).click()
    expect(files.last).to_contain_text("in quarantine")
    assert first.exists() and not copy.exists()
    button(page, "Undo Z").click()
    expect(files.last).to_contain_text("redundant")
    assert copy.read_bytes() == first.read_bytes()

    for key, verdict in [
        ("n", "marked as no duplicate"),
        ("z", "keep.*oldest"),
        ("2", "redundant"),
        ("x", "in quarantine"),
    ]:
        page.keyboard.press(key)
        expect(files.first).to_contain_text(re.compile(verdict))
    assert copy.exists() and not first.exists()
    page.reload()
    page.get_by_role("link", name="Quarantine").click()
    button(page, "Undo the last move").click()
    expect(page.get_by_text("The quarantine is empty")).to_be_visible()
    assert first.exists()


def test_a_dropped_video_plays_in_step_with_its_source(site, page):
    site.library.add(site.put("film.mp4"))
    drop(page, site.masters / "upload.mp4")
    expect(page.locator("h1")).to_have_text("1 segment from 1 video")
    expect(page.locator(".transport")).to_contain_text("mirrored")
    site.until(lambda: page.evaluate(SETTLED))
    expect(page.locator(".region:visible")).to_have_count(2)
    page.keyboard.press("Space")
    samples = page.evaluate(SAMPLES)
    assert samples[-1][0] > samples[0][0]
    assert median(abs(there - (6 + 1.25 * here)) for here, _, there, _ in samples) < 0.2
    assert median(theirs / ours for _, ours, _, theirs in samples) == pytest.approx(1.25, abs=0.2)

    if page.locator(".transport button").first.text_content() == "Pause":
        page.keyboard.press("Space")
    track = page.locator(".track").first
    track.click(position={"x": track.bounding_box()["width"] * 0.75, "y": 5})
    site.until(lambda: page.evaluate(SETTLED) == pytest.approx([4.8, 12], abs=0.2))
    page.reload()
    site.until(lambda: not site.uploads())


def test_an_unplayable_excerpt_gets_a_preview_and_a_warning(site, page):
    _, excerpt = site.put("film.mp4"), site.put("excerpt.avi")
    scan(page)
    expect(page.locator("h1")).to_have_text("excerpt.avi lies within film.mp4")
    expect(page.locator(".badge").last).to_have_text("Preview")
    site.until(lambda: page.evaluate(SETTLED))
    track = page.locator(".track").first
    track.click(position={"x": track.bounding_box()["width"] * 14 / 16, "y": 5})
    # That is 11 seconds into the excerpt, and so 1 second into its preview's second part.
    site.until(lambda: page.evaluate(SETTLED) == pytest.approx([14, 1], abs=0.2))

    page.keyboard.press("x")
    expect(page.locator("dialog")).to_contain_text("an excerpt")
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_have_count(0)
    assert excerpt.exists()
    page.keyboard.press("x")
    button(page, "Quarantine anyway").click()
    expect(page.locator(".toast")).to_contain_text("Moved excerpt.avi")
    assert not excerpt.exists()

    page.get_by_role("link", name="Quarantine").click()  # the group is redrawn out of sight
    expect(page.locator("h1")).to_contain_text("1 file")
    page.keyboard.press("z")
    expect(page.get_by_text("The quarantine is empty")).to_be_visible()
    page.get_by_role("link", name="Duplicates").click()
    expect(page.locator(".thumbnail img")).to_have_count(3)


def test_a_still_is_found_with_the_original_offline(site, page):
    film = site.put("film.mp4")
    page.get_by_role("link", name="Library").click()
    button(page, "Add videos").click()
    expect(page.locator(".list")).to_contain_text("film.mp4")
    film.unlink()
    page.get_by_role("link", name="Search").click()
    page.set_input_files("input[type=file]", site.masters / "still.png")
    expect(page.locator(".badge").last).to_have_text("Offline: stored thumbnails")
    expect(page.locator(".picture img")).to_be_visible()
    site.until(lambda: abs(page.locator("video").evaluate("video => video.currentTime") - 8) < 0.5)

    page.set_input_files("input[type=file]", site.masters / "other.mp4")
    expect(page.get_by_text("No copy found")).to_be_visible()
    page.set_input_files("input[type=file]", __file__)
    expect(page.locator(".notice")).to_contain_text("test_page.py: not a video")


def test_ten_thousand_groups_load_a_page_at_a_time(site, page, monkeypatch):
    def group(number):
        a, b = (str(site.videos / f"{number:05}{side}.mp4") for side in "ab")
        members = (
            Member(a, (), number, None, Verdict.KEEP, "the oldest"),
            Member(b, (), number, None, Verdict.REDUNDANT, "identical", a),
        )
        relation = Relation.IDENTICAL if number % 2 else Relation.DUPLICATE
        return Group(number, members, (Pair(b, a, relation, (Match(b, a, 0, 1, 0, 1, 1),), 1, 1),))

    found = Dupes(tuple(map(group, range(1, 10_001))), (), (), Tally(20_000, 20_000, 1, 1), None)
    monkeypatch.setattr(site.library, "dupes", lambda *_, **__: found)
    scan(page)
    groups = page.locator(".group")
    expect(groups).to_have_count(50)
    expect(groups.first).to_contain_text("10000a.mp4")
    groups.last.scroll_into_view_if_needed()
    expect(groups).to_have_count(100)
    page.get_by_label("Sort").select_option("name")
    expect(groups.first).to_contain_text("00001a.mp4")
    page.get_by_label("Relation").select_option("duplicate")
    page.get_by_label("Filter by name").fill("0777")
    expect(groups).to_have_text([re.compile(f"0777{digit}a") for digit in "02468"])
    page.keyboard.press("Escape")
    page.keyboard.press("j")
    expect(page.locator(".detail")).to_contain_text("Group 7772")


def test_without_the_link_the_page_is_locked(page):
    page.context.clear_cookies()
    page.reload()
    expect(page.get_by_text("This page is locked")).to_be_visible()
