// Building elements. Strings always become text, never markup.

/** h("button.primary", {onclick}, "Scan"). Children that are false, null or "" are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export const tag = (text, kind = text) => h(`span.tag.${kind.replace(/\W/g, "")}`, text);

export const logo = () => h("img", { src: "/static/icon.svg", alt: "" });

/** An empty or an error state. */
export const notice = (title, text, ...more) =>
  h(".notice", logo(), h("h2", title), h("p", text), more);

export function choice(label, options, onchange) {
  const entries = Object.entries(options).map(([value, text]) => h("option", { value }, text));
  return h("select", { ariaLabel: label, onchange }, entries);
}

/** A search box that reports once the typing pauses. */
export function filterBox(placeholder, onchange) {
  let timer;
  const oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(onchange, 150);
  };
  return h("input", { type: "search", placeholder, ariaLabel: placeholder, oninput });
}

export function toast(text, { error = false, action } = {}) {
  const shelf = document.getElementById("toasts");
  const element = h(error ? ".toast.error.row" : ".toast.row", h("span.grow", text), action);
  element.addEventListener("click", () => element.remove());
  shelf.querySelectorAll(".toast:not(.error)").forEach((older) => older.remove());
  shelf.append(element);
  if (shelf.children.length > 3) shelf.firstChild.remove();
  setTimeout(() => element.remove(), error ? 15000 : 7000);
}

/** Resolves to whether the person agreed. With no `verb`, it only informs. */
export function ask(title, body, verb) {
  const cancel = h("button", { onclick: () => dialog.close() }, verb ? "Cancel" : "Close");
  const agree = verb && h("button.primary", { onclick: () => dialog.close("yes") }, verb);
  const dialog = h("dialog", h("h2", title), body, h(".row", cancel, agree));
  document.body.append(dialog);
  dialog.showModal();
  (agree || cancel).focus();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}
