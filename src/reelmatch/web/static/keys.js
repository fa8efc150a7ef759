// The keyboard.

import { ask, h } from "./dom.js";
import { undo } from "./verdicts.js";

const HELP = [
  ["J K", "Next and previous group"],
  ["] [", "Next and previous pair in the group"],
  ["1 2", "Keep the left or the right file"],
  ["X", "Quarantine the lesser file of the two"],
  ["N", "Not a duplicate"],
  ["Z", "Undo"],
  ["Space", "Play or pause"],
  ["← →", "Back or on two seconds"],
  [". ,", "Next and previous segment"],
  ["F", "Flip a mirrored match back"],
  ["M", "Sound of the left video"],
  ["/", "Filter"],
];

export function showKeys() {
  const entry = ([keys, meaning]) => [
    h(
      "dt",
      keys.split(" ").map((key) => h("kbd", key)),
    ),
    h("dd", meaning),
  ];
  return ask("Keys", h("dl", HELP.map(entry)));
}

/** `current` gives the open view's actions, by key. */
export function listenForKeys(current) {
  // A button that keeps the focus after a click would take the space bar for itself.
  addEventListener("click", ({ detail, target }) => detail && target.closest("button, a")?.blur());
  addEventListener("keydown", (event) => {
    const { target, repeat } = event;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    if (document.querySelector("dialog")) return;
    if (target.matches("input:not([type=checkbox]), select")) {
      if (key === "Escape") target.blur();
      return;
    }
    const shortcut = event.metaKey || (event.ctrlKey && !event.altKey); // both together are AltGr
    if ((shortcut && key !== "z") || (event.altKey && key.startsWith("Arrow"))) return;
    if (key === " " && target.matches("button, input, summary")) return;
    const action = { "?": showKeys, z: undo, ...current() }[key];
    if (!action) return;
    event.preventDefault();
    if (!repeat || /^(Arrow|j$|k$)/.test(key)) action();
  });
}
