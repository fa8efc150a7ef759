// What is in quarantine, and bringing it back.

import { get } from "./api.js";
import { fill, h, notice, tag } from "./dom.js";
import { restore } from "./verdicts.js";
import { counted, fileSize, nameOf, totalSize } from "./words.js";

const MOST_ROWS = 500;

export function quarantineView() {
  const element = h(".sheet");

  async function load() {
    const files = (await get("/api/quarantine")).reverse();
    if (!files.length) {
      const text = "Copies that you set aside wait here until you restore or purge them.";
      return fill(element, notice("The quarantine is empty", text));
    }
    const row = ({ path, keeper, bytes, clean }) =>
      h(
        ".row",
        h(".grow", h("p.strong.clip", nameOf(path)), h("p.soft.small.clip", path)),
        clean === files[0].clean && tag("last move"),
        h("span.soft.small.clip.judgement", { title: keeper }, keeper && `kept: ${nameOf(keeper)}`),
        h("span.figures.amount", fileSize(bytes)),
      );
    const heading = h(
      ".grow",
      h("h1", `${counted(files.length, "file")} · ${totalSize(files)}`),
      h("p.soft", "No space is freed until you run ", h("code", "reelmatch purge")),
    );
    fill(
      element,
      h(
        ".row.wrap",
        heading,
        h("button", { onclick: () => restore(true) }, "Restore all"),
        h("button.primary", { onclick: () => restore() }, "Undo the last move"),
      ),
      h(".list", files.slice(0, MOST_ROWS).map(row)),
      files.length > MOST_ROWS && h("p.soft", `And ${files.length - MOST_ROWS} older ones.`),
    );
  }

  addEventListener("verdict", () => element.isConnected && load());
  return { element, enter: load };
}
