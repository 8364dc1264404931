// Building elements. Text only ever becomes a text node, so names from a rulesheet stay text.

/** `element("button.wide", {onclick, disabled, "--size": 3}, "Label", child)` */
export function element(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = document.createElement(name || "div");
  node.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (value === false || value === null || value === undefined) continue;
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (key.startsWith("--")) node.style.setProperty(key, value);
    else if (key === "classes") node.classList.add(...Object.keys(value).filter((c) => value[c]));
    else node.setAttribute(key, value === true ? "" : value);
  }
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

/** The elements of a picture or a panel that the server has drawn, and whose texts it has escaped. */
export function drawing(markup) {
  return [...new DOMParser().parseFromString(markup, "text/html").body.children];
}

/** Replace what a container holds. The focus stays with the element that has the same `data-key`. */
export function refill(container, ...children) {
  const fresh = element("", {}, ...children);
  const focused = container.contains(document.activeElement) ? document.activeElement : null;
  container.replaceChildren(...fresh.childNodes);
  if (!focused) return;
  const keyed = [...container.querySelectorAll("[data-key]:not(:disabled)")];
  const same = keyed.find((node) => node.dataset.key === focused.dataset.key);
  (same ?? keyed[0] ?? container).focus({ preventScroll: true });
}

let fading;

/** A passing remark, such as why a click did nothing. What must be mended is shown in its place. */
export function say(message) {
  const alert = document.getElementById("alert");
  alert.textContent = message && message[0].toUpperCase() + message.slice(1);
  alert.onclick = () => say("");
  clearTimeout(fading);
  fading = setTimeout(() => (alert.textContent = ""), 5000 + 60 * message.length);
}

export function titled(name) {
  const words = name.replaceAll("_", " ").replace(/(?<=[a-z])[A-Z](?=[a-z])/g, (capital) => ` ${capital.toLowerCase()}`);
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export const heading = (text) => element("h2", {}, text);
export const field = (name, ...inputs) => element("label.field", {}, element("span", {}, name), inputs);
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export function setTitle(title) {
  document.title = document.getElementById("title").textContent = title;
}

/** Open a dialog, which Escape, its cross or a click beside it closes. */
export function openDialog(title, ...parts) {
  const cross = element("button.cross", { type: "button", "aria-label": "Close", onclick: () => dialog.close() }, "×");
  const onpointerdown = ({ target }) => target === dialog && dialog.close();
  const top = element(".dialog-top", {}, heading(title), cross);
  const dialog = element("dialog", { "aria-label": title, onclose: () => dialog.remove(), onpointerdown }, top, ...parts);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Let a board's script bring its own look. */
export function useStyles(css) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  document.adoptedStyleSheets.push(sheet);
}
