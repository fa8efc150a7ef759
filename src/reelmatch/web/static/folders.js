// Choosing one of the served folders, or a folder inside them.

import { h } from "./dom.js";

export const startWithFolder = () => [
  "The server reads only the folders that it is started with. Stop it and run ",
  h("code", "reelmatch serve ~/Videos"),
];

/** Gives the elements for a toolbar, and a function for the chosen paths. */
export function folderBox(id, folders, onEnter) {
  const input = h("input", {
    type: "text",
    ariaLabel: "Folder",
    spellcheck: false,
    placeholder: folders.length > 1 ? `All ${folders.length} folders` : folders[0],
    title: "Leave empty for all that is served, or type a folder inside it",
    onkeydown: ({ key }) => key === "Enter" && onEnter(),
  });
  input.setAttribute("list", id);
  const known = h(
    "datalist",
    { id },
    folders.map((value) => h("option", { value })),
  );
  return [[input, known], () => (input.value.trim() ? [input.value.trim()] : folders)];
}
