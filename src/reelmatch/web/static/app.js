// Starting the page, and switching between its views.

import { get } from "./api.js";
import { fill, h, notice, toast } from "./dom.js";
import { duplicatesView } from "./duplicates.js";
import { listenForKeys, showKeys } from "./keys.js";
import { libraryView } from "./library.js";
import { quarantineView } from "./quarantine.js";
import { searchView } from "./search.js";

const main = document.querySelector("main");
const root = document.documentElement;

root.dataset.theme = localStorage.theme ?? "";
document.getElementById("help").onclick = showKeys;
document.getElementById("theme").onclick = () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = localStorage.theme = theme === system ? "" : theme;
};

addEventListener("unhandledrejection", ({ reason }) => {
  if (reason.status !== 401) toast(reason.message, { error: true });
});
addEventListener("signedout", () => {
  const how = [
    "Open the link that ",
    h("code", "reelmatch serve"),
    " printed. It holds the key to this page.",
  ];
  fill(main, notice("This page is locked", how));
});

function start(health) {
  const views = {
    duplicates: duplicatesView(health),
    search: searchView(health),
    library: libraryView(health),
    quarantine: quarantineView(),
  };
  let view;

  function open() {
    const named = location.hash.slice(1);
    const home = health.folders.length || !health.videos ? "duplicates" : "search";
    const name = Object.hasOwn(views, named) ? named : home;
    view?.leave?.();
    view = views[name];
    for (const link of document.querySelectorAll("nav a")) {
      link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
    }
    fill(main, view.element);
    view.enter?.();
  }

  addEventListener("hashchange", open);
  listenForKeys(() => view.keys?.());
  open();
}

get("/api/health").then(start, (error) => {
  const retry = h("button.primary", { onclick: () => location.reload() }, "Try again");
  if (error.status !== 401) fill(main, notice("Something is wrong", error.message, retry));
});
