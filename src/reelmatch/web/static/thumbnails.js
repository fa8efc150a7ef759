// Thumbnails load when they come into sight, two at a time, which leaves connections for the rest.

import { address } from "./api.js";
import { h } from "./dom.js";

const AT_ONCE = 2;
const boxes = new WeakMap(); // those still empty, with their addresses
const inSight = new Set();
let loading = 0;

const watcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting && boxes.has(target)) inSight.add(target);
    else inSight.delete(target);
  }
  loadMore();
});

/** `video` has a `path`, and `info` unless it cannot be decoded. */
export function thumbnail({ path, info }, query = {}) {
  const box = h(".thumbnail");
  if (info) {
    // Late enough to be past a fade-in, and early enough to be quick to reach.
    const time = Math.min(info.seconds / 4, 20).toFixed(1);
    boxes.set(box, address("/media/frame", { path, time, ...query }));
    watcher.observe(box);
  }
  return box;
}

function forget(box) {
  boxes.delete(box);
  inSight.delete(box);
  watcher.unobserve(box);
}

function loadMore() {
  for (const box of inSight) {
    if (loading === AT_ONCE) return;
    loading++;
    const image = h("img", { src: boxes.get(box), alt: "" });
    forget(box);
    image.onload = image.onerror = ({ type }) => {
      if (type === "load") box.append(image);
      loading--;
      loadMore();
    };
  }
}
