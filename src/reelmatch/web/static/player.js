// Two videos in step. One clock, in the left video's time, drives both, and waits for the slower.

import { fill, h, tag } from "./dom.js";
import { Screen } from "./screen.js";
import { Timeline, tinted } from "./timeline.js";
import { nameOf, span, timecode } from "./words.js";

/** Matches as segments in the left video's order. With `turned`, that is the reference. */
export function segmentsOf(matches, turned = false) {
  const sources = [];
  const side = (match, name) => ({
    start: match[`${name}_start`],
    end: match[`${name}_end`],
    region: match[`${name}_region`],
  });
  const segments = matches.map((match) => {
    const [left, right] = (turned ? ["ref", "query"] : ["query", "ref"]).map((s) => side(match, s));
    const path = turned ? match.query_id : match.ref_id;
    if (!sources.includes(path)) sources.push(path);
    const length = left.end - left.start;
    const speed = length > 0.5 && right.end > right.start ? (right.end - right.start) / length : 1;
    return { match, left, right, speed, path, name: nameOf(path), source: sources.indexOf(path) };
  });
  return segments.sort((a, b) => a.left.start - b.left.start);
}

export class Player {
  #time = 0;
  #playing = false;
  #sound = false;
  #flip = false;
  #lastTick = 0;
  #frame;
  #current;
  #right;
  #slot = h("div");
  #clock = h("span.figures.soft");
  #about = h(".row.wrap.grow");
  #play = h("button.primary", { onclick: () => this.toggle(), title: "Space" }, "Play");
  #mute = h("button.quiet", { onclick: () => this.toggleSound() }, "Sound");
  #mirror = h("button.quiet", { onclick: () => this.toggleFlip() }, "Flip back");
  #timeline = new Timeline(
    (time) => this.seek(time),
    (time) => this.#seekRight(time),
  );
  #left;
  #name;
  #segments;
  #query;
  #rows;
  #onSource;

  /** `captions` go under the screens. `onSource` hears which video the right one now shows. */
  constructor({ path, name, segments, query = {}, captions, onSource = () => {} }) {
    [this.#name, this.#segments, this.#query, this.#onSource] = [name, segments, query, onSource];
    this.#left = new Screen({ path, ...query });
    this.#left.loaded.then(() => this.#draw());
    this.#rows = segments.map((segment) => this.#row(segment));
    const sides = [this.#left.element, this.#slot].map((top, n) => h(".side", top, captions[n]));
    this.element = h(
      ".player",
      h(".screens", sides),
      h(".transport.row", this.#play, this.#clock, this.#about, this.#mirror, this.#mute),
      this.#timeline.element,
      segments.length > 1 && h(".list", this.#rows),
    );
    this.#open(segments[0]);
    this.#frame = requestAnimationFrame((now) => this.#tick(now));
    document.addEventListener("visibilitychange", this.pause); // a hidden page gets no ticks
  }

  keys = {
    " ": () => this.toggle(),
    ArrowLeft: () => this.seek(this.#time - 2),
    ArrowRight: () => this.seek(this.#time + 2),
    ",": () => this.#step(-1),
    ".": () => this.#step(1),
    m: () => this.toggleSound(),
    f: () => this.toggleFlip(),
  };

  pause = () => {
    if (this.#playing) this.toggle();
    this.#drive(false);
  };

  toggle() {
    if (this.#time >= this.#left.seconds) this.#open(this.#segments[0]);
    this.#playing = !this.#playing && this.#left.seconds > 0;
    this.#play.textContent = this.#playing ? "Pause" : "Play";
  }

  toggleSound() {
    this.#mute.ariaPressed = this.#sound = !this.#sound;
    this.#left.muted = !this.#sound;
  }

  toggleFlip() {
    this.#mirror.ariaPressed = this.#flip = !this.#flip;
  }

  seek(time) {
    this.#time = Math.min(Math.max(0, time), this.#left.seconds);
  }

  close() {
    cancelAnimationFrame(this.#frame);
    document.removeEventListener("visibilitychange", this.pause);
    this.#left.close();
    this.#right.close();
  }

  #step(by) {
    const at = this.#segments.indexOf(this.#current) + by;
    this.#open(this.#segments.at(at % this.#segments.length));
  }

  #seekRight(time) {
    const { source } = this.#current;
    const holds = (s) => s.source === source && s.right.start <= time && time <= s.right.end;
    const segment = this.#segments.find(holds);
    if (!segment) return;
    this.#select(segment);
    this.seek(segment.left.start + (time - segment.right.start) / segment.speed);
  }

  #open(segment) {
    this.#select(segment);
    // A match's very first frame may be the one before the cut.
    const { start, end } = segment.left;
    this.#time = start + Math.min(0.3, (end - start) / 2);
  }

  #select(segment) {
    if (segment.path !== this.#current?.path) {
      this.#right?.close();
      this.#right = new Screen({ path: segment.path, ...this.#query });
      this.#right.loaded.then(() => this.#draw());
      fill(this.#slot, this.#right.element);
      this.#onSource(segment.path);
    }
    this.#current = segment;
    this.#draw();
  }

  #draw() {
    const [current, left] = [this.#current, this.#left];
    this.#timeline.draw(this.#name, left.seconds, this.#right.seconds, this.#segments, current);
    this.#rows.forEach((row, n) => (row.ariaCurrent = this.#segments[n] === current));
    this.#mirror.hidden = !current.match.mirrored;
    this.#play.disabled = this.#mute.disabled = !left.seconds;
    fill(this.#about, tags(current.match));
  }

  #row(segment) {
    const { left, right, name, path, match } = segment;
    return h(
      "button.item.row",
      { onclick: () => this.#open(segment), title: path },
      tinted(h("span.swatch"), segment),
      h("span.figures", span(left.start, left.end)),
      h("span.soft", "is"),
      h("span.strong.clip", name),
      h("span.figures.grow", span(right.start, right.end)),
      tags(match),
    );
  }

  #covers({ left }) {
    return left.start <= this.#time && this.#time <= left.end;
  }

  #tick(now) {
    const ready = this.#left.ready && this.#right.ready;
    if (this.#playing && ready) {
      this.seek(this.#time + Math.min(now - this.#lastTick, 250) / 1000);
      if (this.#time >= this.#left.seconds) this.pause();
    }
    this.#lastTick = now;
    const next = !this.#covers(this.#current) && this.#segments.find((s) => this.#covers(s));
    if (next) this.#select(next);
    this.#drive(this.#playing && ready);
    this.#frame = requestAnimationFrame((later) => this.#tick(later));
  }

  #drive(running) {
    const { left, right, speed, match } = this.#current;
    const inside = this.#covers(this.#current);
    const there = right.start + speed * (this.#time - left.start);
    this.#left.follow(this.#time, running ? 1 : 0);
    this.#right.follow(
      Math.min(Math.max(there, right.start), right.end),
      running && inside ? speed : 0,
    );
    this.#left.mark(inside && left.region);
    this.#right.mark(inside && right.region, !inside);
    this.#right.flipped = this.#flip && match.mirrored;
    this.#timeline.left.point(this.#time);
    this.#timeline.right.point(inside ? there : null);
    const clock = timecode(this.#time) + (inside ? ` is ${timecode(there)}` : "");
    if (this.#clock.textContent !== clock) this.#clock.textContent = clock;
  }
}

const tags = (match) =>
  [`score ${match.score.toFixed(2)}`, ...match.edits].map((text) => tag(text, "plain"));
