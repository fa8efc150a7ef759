// The references that a search looks among.

import { address, post, remove, request } from "./api.js";
import { ask, fill, filterBox, h, notice, tag, toast } from "./dom.js";
import { folderBox, startWithFolder } from "./folders.js";
import { follow, problemList, resume } from "./tasks.js";
import { thumbnail } from "./thumbnails.js";
import { counted, fileSize, folderOf, nameOf, quality, timecode } from "./words.js";

const PAGE = 100;

export function libraryView({ folders }) {
  const text = filterBox("Filter by name or folder", () => load());
  const [folder, chosenPaths] = folderBox("added", folders, () => addButton.click());
  const addButton = h("button.primary", { onclick: add }, "Add videos");
  const [tally, problems] = [h("span.soft"), h(".problems", { hidden: true })];
  const [list, sheet] = [h(".list"), h(".sheet")];
  const moreButton = h("button", { onclick: () => load(list.children.length) }, "Show more");
  let listing = 0;

  async function load(offset = 0) {
    const mine = ++listing;
    const response = await request(address("/api/videos", { q: text.value, offset, limit: PAGE }));
    const [videos, total] = [await response.json(), Number(response.headers.get("X-Total-Count"))];
    if (mine !== listing) return;
    if (!offset) fill(list);
    list.append(...videos.map(row));
    tally.textContent = counted(total, "video");
    moreButton.hidden = list.children.length >= total;
    if (offset) return;
    const advice = "Add the videos that you want to find copies of. Only fingerprints are stored.";
    const empty = text.value
      ? notice("No such video", "Try another part of its name.")
      : notice("The library is empty", folders.length ? advice : startWithFolder());
    fill(sheet, total ? [list, moreButton] : empty);
  }

  async function add() {
    await watch(await post("/api/videos", { paths: chosenPaths() }));
  }

  async function watch(started) {
    addButton.disabled = true;
    try {
      const job = await follow("Adding videos", started);
      fill(problems, problemList(job)).hidden = !job.problem_count;
      const { added, unchanged } = job.result ?? {};
      toast(
        added
          ? `Added ${counted(added.length, "video")}; ${unchanged.length} unchanged.`
          : "Stopped.",
      );
    } finally {
      addButton.disabled = false;
      await load();
    }
  }

  async function forget({ path, online }) {
    const loss = online
      ? "The file is not touched."
      : "It is offline, so it cannot be added again now.";
    const warning = h("p", `Searches will no longer find it. ${loss}`);
    if (!(await ask(`Remove ${nameOf(path)} from the library?`, warning, "Remove"))) return;
    await remove("/api/videos", { path });
    await load();
  }

  const row = (video) =>
    h(
      ".row",
      { title: video.path },
      thumbnail(video),
      h(
        ".grow",
        h("p.strong.clip", nameOf(video.path)),
        h("p.soft.small.clip", folderOf(video.path)),
      ),
      !video.online && tag("offline"),
      h("span.soft.small.figures.facts", quality(video)),
      h("span.figures.amount", timecode(video.info.seconds)),
      h("span.figures.amount", fileSize(video.bytes)),
      h("button.quiet", { onclick: () => forget(video) }, "Remove"),
    );

  resume("add", watch);
  const adding = folders.length > 0 && [folder, addButton];
  return {
    element: h(".view", h(".toolbar.row.wrap", adding, h(".grow"), tally, text, problems), sheet),
    enter: () => load(),
    keys: () => ({ "/": () => text.focus() }),
  };
}
