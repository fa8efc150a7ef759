// Two tracks, with a ribbon from each part of the left video to where it lies in the right one.

import { fill, h } from "./dom.js";
import { timecode } from "./words.js";

const HUES = ["#e8802a", "#3b8fe0", "#2faa74", "#b265d8", "#d9527a", "#a89a1c"];

export function tinted(element, segment) {
  element.style.setProperty("--hue", HUES[segment.source % HUES.length]);
  return element;
}

class Track {
  #head = h(".head");
  #spans = h("div");
  name = h("span.small.soft.clip");
  length = h("span.small.soft.figures");
  element = h(".track", this.#spans, this.#head);
  seconds = 0;

  constructor(side, onSeek) {
    this.side = side;
    this.element.onpointerdown = this.element.onpointermove = (event) => {
      if (event.buttons !== 1) return;
      this.element.setPointerCapture(event.pointerId);
      const { left, width } = this.element.getBoundingClientRect();
      onSeek(((event.clientX - left) / width) * this.seconds);
    };
  }

  percent(time) {
    return `${Math.min(100, Math.max(0, (100 * time) / (this.seconds || 1)))}%`;
  }

  draw(name, seconds, segments, current) {
    this.seconds = Math.max(seconds, ...segments.map((segment) => segment[this.side].end));
    this.name.textContent = this.name.title = name;
    this.length.textContent = timecode(this.seconds);
    const spans = segments.map((segment) => {
      const { start, end } = segment[this.side];
      const span = tinted(
        h(segment.source === current.source ? ".span.current" : ".span"),
        segment,
      );
      Object.assign(span.style, { left: this.percent(start), width: this.percent(end - start) });
      span.title = segment.name;
      return span;
    });
    fill(this.#spans, spans);
  }

  point(time) {
    this.#head.hidden = time === null;
    this.#head.style.left = this.percent(time);
  }
}

export class Timeline {
  #ribbons = h(".ribbons");

  constructor(onSeekLeft, onSeekRight) {
    [this.left, this.right] = [new Track("left", onSeekLeft), new Track("right", onSeekRight)];
    const cells = (track) => [track.name, track.element, track.length];
    this.element = h(".timeline", cells(this.left), this.#ribbons, cells(this.right));
  }

  draw(leftName, leftSeconds, rightSeconds, segments, current) {
    const own = segments.filter((segment) => segment.source === current.source);
    this.left.draw(leftName, leftSeconds, segments, current);
    this.right.draw(current.name, rightSeconds, own, current);
    const ribbons = own.map((segment) => {
      const top = [segment.left.start, segment.left.end].map((t) => `${this.left.percent(t)} 0`);
      const bottom = [segment.right.end, segment.right.start].map(
        (t) => `${this.right.percent(t)} 100%`,
      );
      const ribbon = tinted(h("div"), segment);
      ribbon.style.clipPath = `polygon(${[...top, ...bottom].join(", ")})`;
      return ribbon;
    });
    fill(this.#ribbons, ribbons);
  }
}
