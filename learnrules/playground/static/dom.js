// Small helpers for the page. Text is only ever added as text.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function button(text, onclick, properties = {}) {
  return element("button", { type: "button", onclick, ...properties }, text);
}

/** Leaves a node alone if it already says this, so that playing costs no layout. */
export function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export const count = new Intl.NumberFormat("en").format;

export function download(blob, name) {
  const link = element("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10_000);
}
