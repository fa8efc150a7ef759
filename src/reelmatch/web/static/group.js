// One duplicate group: a pair of its files in the player, the verdict buttons, and all its files.

import { fill, h, notice, tag } from "./dom.js";
import { Player, segmentsOf } from "./player.js";
import { thumbnail } from "./thumbnails.js";
import * as verdicts from "./verdicts.js";
import { counted, fileSize, folderOf, nameOf, quality, timecode } from "./words.js";

const AS_IT_IS = { as_added: false };
const RANKS = { keep: 0, review: 1, redundant: 2 };

const SENTENCES = {
  identical: () => "The same bytes",
  duplicate: () => "The same footage throughout",
  contained: (pair) => `${nameOf(pair.query_id)} lies within ${nameOf(pair.ref_id)}`,
  overlap: () => "They share some footage",
};

export class GroupView {
  #case;
  #pair;
  #sides; // the paths on the left and on the right
  #shown; // what the player was built for
  #heading = h(".row.wrap");
  #stage = h("div");
  #captions = [h(".side"), h(".side")];
  #files = h(".list");
  element = h(".detail");
  player = null;

  keys = {
    1: () => this.#press(0, "keep"),
    2: () => this.#press(1, "keep"),
    x: () => this.#case && this.#press(this.#lesser(), "danger"),
    n: () => this.#heading.querySelector("button:enabled")?.click(),
    "[": () => this.#step(-1),
    "]": () => this.#step(1),
  };

  show(found) {
    const same = found && this.#case?.group.id === found.group.id;
    const pair = same && found.group.pairs.find((other) => samePair(other, this.#pair));
    this.#case = found;
    if (!found) {
      this.#play(null);
      fill(this.element);
      return;
    }
    if (!same) fill(this.element, this.#heading, this.#stage, this.#files);
    const members = found.group.members.filter((member) => !found.held[member.path]);
    const worst = members.reduce(
      (a, b) => (RANKS[b.verdict] > RANKS[a.verdict] ? b : a),
      members[0],
    );
    this.#choose(pair || (worst ? this.#pairFor(worst) : found.group.pairs[0]));
  }

  #member(path) {
    return this.#case.group.members.find((member) => member.path === path);
  }

  /** With the file that it was judged against, where the two were compared directly. */
  #pairFor({ path, keeper }) {
    const has = (pair, name) => pair.query_id === name || pair.ref_id === name;
    const own = this.#case.group.pairs.filter((pair) => has(pair, path));
    const present = ({ query_id: a, ref_id: b }) => !this.#case.held[a] && !this.#case.held[b];
    const judged = own.find((pair) => has(pair, keeper));
    return judged && present(judged) ? judged : (own.find(present) ?? judged ?? own[0]);
  }

  #step(by) {
    if (!this.#case) return;
    const { pairs } = this.#case.group;
    this.#choose(pairs.at((pairs.indexOf(this.#pair) + by) % pairs.length));
  }

  #lesser() {
    const [left, right] = this.#sides.map((path) => RANKS[this.#member(path)?.verdict]);
    return left > right ? 0 : 1;
  }

  #press(side, kind) {
    if (this.#case) this.#captions[side].querySelector(`button.${kind}`).click();
  }

  #choose(pair) {
    const { group, summary, held, dismissed } = this.#case;
    const both = [pair.query_id, pair.ref_id];
    this.#pair = pair;
    this.#sides = group.members.map(({ path }) => path).filter((path) => both.includes(path));
    const apart = dismissed.some((paths) => paths.every((path) => both.includes(path)));
    const frozen = both.some((path) => held[path]);
    const gain = summary.gain ? ` · ${fileSize(summary.gain)} to gain` : "";
    fill(
      this.#heading,
      h(
        ".grow",
        h("h1.clip", apart ? "Marked as no duplicate" : SENTENCES[pair.relation](pair)),
        h("p.soft", `Group ${group.id} · ${counted(summary.files, "file")}${gain}`),
      ),
      h(
        "button",
        { disabled: frozen, onclick: () => verdicts.dismiss(...both, apart) },
        apart ? "A duplicate after all " : "Not a duplicate ",
        h("kbd", "N"),
      ),
    );
    this.#captions.forEach((caption, side) => fill(caption, this.#caption(side, frozen || apart)));
    fill(
      this.#files,
      group.members.map((member) => this.#row(member)),
    );
    this.#play(this.#sides.map((path) => held[path] ?? path));
  }

  #play(places) {
    if (JSON.stringify(places) === this.#shown) return;
    this.#shown = JSON.stringify(places);
    this.player?.close();
    this.player = null;
    if (!places) return;
    if (this.#sides.some((path) => !this.#member(path).info)) {
      const text = "These files cannot be decoded, so only their bytes were compared.";
      fill(this.#stage, h(".player", notice("No picture", text), h(".screens", this.#captions)));
      return;
    }
    const segments = segmentsOf(this.#pair.matches, this.#sides[0] === this.#pair.ref_id);
    this.player = new Player({
      path: places[0],
      name: nameOf(this.#sides[0]),
      segments: segments.map((segment) => ({ ...segment, path: places[1] })),
      query: AS_IT_IS,
      captions: this.#captions,
    });
    fill(this.#stage, this.player.element);
  }

  #caption(side, frozen) {
    const [member, other] = [side, 1 - side].map((n) => this.#member(this.#sides[n]));
    const { kept, held } = this.#case;
    const share = this.#pair[member.path === this.#pair.query_id ? "query_share" : "ref_share"];
    const keep = {
      disabled: Boolean(held[member.path]) || kept === member.path,
      onclick: () => verdicts.keep(member.path, kept),
    };
    const remove = { disabled: frozen, onclick: () => verdicts.quarantine(member, other, share) };
    return [
      h(
        "div",
        h(
          ".row",
          h("span.strong.clip", { title: member.path }, nameOf(member.path)),
          this.#tag(member),
        ),
        h("p.soft.small.clip", `${quality(member)} · ${fileSize(member.bytes)}`),
      ),
      h(
        ".row.wrap",
        h("button.keep", keep, "Keep this one ", h("kbd", String(side + 1))),
        h("button.danger", remove, "Quarantine ", side === this.#lesser() && h("kbd", "X")),
      ),
    ];
  }

  #tag({ path, verdict }) {
    return tag(this.#case.held[path] ? "in quarantine" : verdict);
  }

  #row(member) {
    const { path, info, aliases, reason, bytes } = member;
    return h(
      "button.item.row",
      {
        ariaCurrent: this.#sides.includes(path),
        title: [path, ...aliases].join("\nalso at "),
        onclick: () => this.#choose(this.#pairFor(member)),
      },
      thumbnail({ path: this.#case.held[path] ?? path, info }, AS_IT_IS),
      h(".grow", h("p.strong.clip", nameOf(path)), h("p.soft.small.clip", folderOf(path))),
      h(".judgement.row", this.#tag(member), h("span.soft.small", reason)),
      h(
        "span.soft.figures.facts",
        info && `${info.width}×${info.height} · ${timecode(info.seconds)}`,
      ),
      h("span.figures.amount", fileSize(bytes)),
    );
  }
}

const samePair = (a, b) => a.query_id === b.query_id && a.ref_id === b.ref_id;
