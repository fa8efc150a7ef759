// Searching the library for a video or a still that is dropped anywhere on the page.

import { get, remove, upload } from "./api.js";
import { fill, h, logo, notice } from "./dom.js";
import { Player, segmentsOf } from "./player.js";
import { follow, problemList, progressBar } from "./tasks.js";
import { counted, fileSize, folderOf, nameOf } from "./words.js";

export function searchView({ upload_limit: limit }) {
  const picker = h("input", {
    type: "file",
    hidden: true,
    onchange: () => search(picker.files[0]),
  });
  const sheet = h(".sheet");
  let [player, job, sending] = [null, null, null];

  const chooser = (text) => h("button.primary", { onclick: () => picker.click() }, text);

  async function invite() {
    const { videos } = await get("/api/health");
    if (sending) return;
    const scope = videos
      ? `It is compared with the ${counted(videos, "video")} in your library. Up to ${fileSize(limit)}.`
      : [
          "The library is empty. First ",
          h("a", { href: "#library" }, "add the videos"),
          " to search among.",
        ];
    const title = h("h1", "Drop a video or a still here");
    fill(sheet, h(".dropzone", logo(), title, h("p.soft", scope), chooser("Choose a file")));
  }

  /** The server holds the upload only for as long as it is shown. */
  function discard() {
    sending?.abort();
    player?.close();
    if (job) remove(`/api/jobs/${job.id}`, {}, { keepalive: true }).catch(() => {});
    player = job = sending = null;
  }

  async function search(file) {
    if (!file) return;
    discard();
    picker.value = "";
    const mine = (sending = new AbortController());
    const fail = (cause) =>
      fill(sheet, notice("That could not be searched", cause, chooser("Choose another")));
    if (file.size > limit)
      return fail(`${file.name} is larger than the limit of ${fileSize(limit)}.`);
    fill(sheet, notice("Searching", file.name));
    const bar = progressBar(file.name, () => mine.abort());
    try {
      const sent = (fraction) => bar.show("Uploading", fraction);
      const started = await upload("/api/jobs/find", file, sent, mine.signal).finally(bar.close);
      const ended = started && (await follow(file.name, (job = started)));
      if (sending !== mine) return;
      if (ended?.state === "done") return show(file, ended);
      discard();
      await invite();
    } catch (error) {
      if (sending === mine) fail(error.message);
    }
  }

  function show(file, ended) {
    const { matches, upload: path } = ended.result;
    if (!matches.length) {
      const text = `Nothing in ${file.name} matches a video in the library.`;
      return fill(
        sheet,
        notice("No copy found", text, problemList(ended), chooser("Search another")),
      );
    }
    const caption = (name, about) => [h("p.strong.clip", name), h("p.soft.small.clip", about)];
    const captions = [h("div", caption(file.name, `Your file · ${fileSize(file.size)}`)), h("div")];
    const onSource = (source) => fill(captions[1], caption(nameOf(source), folderOf(source)));
    player = new Player({
      path,
      name: file.name,
      segments: segmentsOf(matches),
      captions,
      onSource,
    });
    const sources = new Set(matches.map((match) => match.ref_id)).size;
    const summary = `${counted(matches.length, "segment")} from ${counted(sources, "video")}`;
    const heading = h(".grow", h("h1.clip", summary), h("p.soft.clip", `found in ${file.name}`));
    const again = h("button", { onclick: () => picker.click() }, "Search another");
    fill(sheet, h(".row", heading, again), problemList(ended), player.element);
  }

  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("dragging");
  });
  addEventListener("dragleave", () => document.body.classList.remove("dragging"));
  for (const type of ["drop", "paste"]) {
    addEventListener(type, (event) => {
      const [file] = (event.dataTransfer ?? event.clipboardData).files;
      document.body.classList.remove("dragging");
      if (!file) return;
      event.preventDefault();
      location.hash = "search";
      search(file);
    });
  }
  addEventListener("pagehide", discard);

  return {
    element: h(".view", picker, sheet),
    enter: invite,
    keys: () => player?.keys,
    leave: () => player?.pause(),
  };
}
