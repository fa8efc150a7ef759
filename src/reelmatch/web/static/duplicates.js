// Scanning, and the list of groups. The server sorts and filters; pages load as the list scrolls.

import { get, post } from "./api.js";
import { choice, fill, filterBox, h, notice, tag, toast } from "./dom.js";
import { folderBox, startWithFolder } from "./folders.js";
import { GroupView } from "./group.js";
import { follow, problemList, resume } from "./tasks.js";
import { thumbnail } from "./thumbnails.js";
import * as verdicts from "./verdicts.js";
import { counted, fileSize, nameOf } from "./words.js";

const PAGE = 50;
const ORDERS = {
  gain: "Most to gain",
  files: "Most files",
  bytes: "Largest",
  length: "Longest",
  name: "Name",
};
const RELATIONS = {
  "": "Any relation",
  identical: "Identical",
  duplicate: "Duplicate",
  contained: "Contained",
  overlap: "Overlap",
};
const STATUSES = {
  "": "Any status",
  redundant: "Redundant",
  review: "To review",
  settled: "Settled",
};

export function duplicatesView({ folders }) {
  if (!folders.length) return { element: notice("No folder to scan", startWithFolder()) };

  const detail = new GroupView();
  const rows = new Map(); // by group
  let [selected, total, gain, listing, loading] = [null, 0, 0, 0, null];

  const text = filterBox("Filter by name or folder", () => list());
  const sort = choice("Sort", ORDERS, () => list());
  const relation = choice("Relation", RELATIONS, () => list());
  const status = choice("Status", STATUSES, () => list());
  const groups = h(".groups", { onscroll: () => nearEnd() && more() });
  const sidebar = h(".sidebar", h(".filters", text, sort, relation, status), groups);
  const split = h(".split", sidebar, detail.element);

  const [folder, chosenPaths] = folderBox("scanned", folders, () => scanButton.click());
  const thorough = h("input", { type: "checkbox" });
  const scanButton = h("button.primary", { onclick: scan }, "Scan");
  const cleanButton = h(
    "button",
    { onclick: () => verdicts.clean(gain) },
    "Quarantine all redundant",
  );
  const [tally, problems, body] = [h("span.soft"), h(".problems", { hidden: true }), h(".view")];
  const hint = "Decode everything, to find short and heavy edits too";
  const option = h("label.row.soft", { title: hint }, thorough, "Thorough");
  const toolbar = h(
    ".toolbar.row.wrap",
    folder,
    scanButton,
    option,
    h(".grow"),
    tally,
    cleanButton,
    problems,
  );

  const nearEnd = () => groups.scrollHeight - groups.scrollTop - groups.clientHeight < 600;
  const filters = () => ({
    sort: sort.value,
    relation: relation.value,
    status: status.value,
    q: text.value,
  });

  async function scan() {
    await watch(await post("/api/scan", { paths: chosenPaths(), thorough: thorough.checked }));
  }

  async function watch(started) {
    scanButton.disabled = true;
    if (!split.isConnected)
      fill(body, notice("Scanning", "You can stop at any time and go on later."));
    try {
      const job = await follow("Scanning", started);
      fill(problems, problemList(job)).hidden = !job.problem_count;
      if (job.state === "cancelled") toast("The scan was stopped.");
    } finally {
      scanButton.disabled = false;
      await select(null);
      await list();
    }
  }

  function showTotals(page) {
    gain = page.gain;
    cleanButton.hidden = !gain;
    if (!page.scan) return;
    const counts = [counted(page.scan.videos, "video"), counted(page.scan.groups, "group")];
    fill(tally, counts.join(" · "), gain && [" · ", h("span.strong", `${fileSize(gain)} to gain`)]);
  }

  async function list() {
    const mine = ++listing;
    const page = await get("/api/groups", { ...filters(), limit: PAGE });
    if (mine !== listing) return;
    showTotals(page);
    if (!page.scan) {
      const promise = "Scan to see which videos repeat or contain each other. No file is touched.";
      return fill(body, notice("Find your duplicates", promise));
    }
    if (!page.scan.videos) return fill(body, notice("No videos here", "Choose another folder."));
    if (!page.scan.groups) {
      const advice = page.scan.thorough ? "" : " A thorough scan also finds short and heavy edits.";
      return fill(
        body,
        notice(
          "No duplicates",
          `Nothing is repeated among ${counted(page.scan.videos, "video")}.${advice}`,
        ),
      );
    }
    if (!body.contains(split)) fill(body, split);
    rows.clear();
    fill(groups, !page.total && notice("No such group", "Loosen the filters.")).scrollTop = 0;
    append(page);
    await select(rows.has(selected) ? selected : (page.groups[0]?.id ?? null));
  }

  function more() {
    if (rows.size >= total) return null;
    const mine = listing;
    // Pages overlap, since verdicts may have moved groups up in the order.
    return (loading ??= get("/api/groups", {
      ...filters(),
      offset: Math.max(0, rows.size - PAGE),
      limit: 2 * PAGE,
    })
      .then((page) => mine === listing && append(page))
      .finally(() => (loading = null)));
  }

  function append(page) {
    total = page.total;
    for (const summary of page.groups.filter(({ id }) => !rows.has(id))) {
      const row = h("button.item.row.group", { onclick: () => select(summary.id) });
      rows.set(summary.id, describe(row, summary));
      groups.append(row);
    }
  }

  async function select(id) {
    if (rows.has(selected)) rows.get(selected).ariaCurrent = false;
    selected = id;
    if (id === null) return detail.show(null);
    rows.get(id).ariaCurrent = true;
    const found = await get(`/api/groups/${id}`);
    if (selected === id) detail.show(found);
  }

  async function step(by) {
    if (by > 0 && [...rows.keys()].at(-1) === selected) await more();
    const ids = [...rows.keys()];
    const id = ids[ids.indexOf(selected) + by];
    if (id === undefined) return;
    rows.get(id).scrollIntoView({ block: "nearest" });
    await select(id);
  }

  /** Rows keep their places after a verdict, so that the list does not move under the reader. */
  async function refresh() {
    const mine = listing;
    const page = await get("/api/groups", { changed: true, limit: 1e9 });
    if (mine !== listing) return;
    showTotals(page);
    for (const summary of page.groups)
      if (rows.has(summary.id)) describe(rows.get(summary.id), summary);
    if (selected !== null) await select(selected);
  }

  addEventListener("verdict", refresh);
  list().then(() => resume("scan", watch));
  const [next, previous] = [() => step(1), () => step(-1)];
  const keys = {
    j: next,
    k: previous,
    ArrowDown: next,
    ArrowUp: previous,
    "/": () => text.focus(),
  };
  return {
    element: h(".view", toolbar, body),
    keys: () => ({
      ...keys,
      ...(detail.player?.keys ?? {}),
      ...(selected === null ? {} : detail.keys),
    }),
    leave: () => detail.player?.pause(),
  };
}

function describe(row, summary) {
  const { cover, files, gain, relations, status } = summary;
  if (row.shown === JSON.stringify(summary)) return row;
  row.shown = JSON.stringify(summary);
  const size = cover.info ? ` · ${cover.info.width}×${cover.info.height}` : "";
  return fill(
    row,
    thumbnail(cover, { as_added: false }),
    h(
      ".grow",
      h(
        ".row",
        h("span.strong.clip.grow", nameOf(cover.path)),
        tag(gain ? fileSize(gain) : status, status),
      ),
      h("p.soft.small.clip", relations.join(", ")),
      h("p.soft.small.clip", counted(files, "file") + size),
    ),
  );
}
