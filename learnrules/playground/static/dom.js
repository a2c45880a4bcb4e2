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

const message = byId("message");
const home = message.parentElement; // where it floats, if no control is its cause
let complaint = "";

/** Show what went wrong, under the control that it names or else under `cause`. Given nothing, take it away. */
export function complain(text = "", cause = null) {
  if (text === complaint && message.isConnected) return;
  complaint = text;
  message.textContent = text;
  message.hidden = !text;
  for (const input of document.querySelectorAll(".control [aria-invalid]")) input.ariaInvalid = null;
  const named = text ? namedControls(text) : [];
  for (const input of named) {
    input.ariaInvalid = "true";
    input.closest("details:not([open])")?.before(input.closest(".control")); // out of "More settings"
  }
  const place = named[0]?.closest(".control") ?? (text ? cause : null);
  if (place) place.after(message);
  else home.append(message);
  if (place) message.scrollIntoView({ block: "nearest" });
}

/** A message names a control by its flag, as in "--decimal" or "task=", or speaks of one that the user has set. */
function namedControls(text) {
  const words = new Set(text.replaceAll("seed", "random_state seed").match(/\w+/g));
  const flagged = ({ name }) => text.includes(`--${name.replaceAll("_", "-")}`) || text.includes(` ${name}=`);
  const inputs = [...document.querySelectorAll(".control [name]")].filter(
    (input) => !input.closest("[hidden]"),
  );
  return [...inputs.filter((input) => input.value && words.has(input.name)), ...inputs.filter(flagged)];
}

/** Add advice to the message about `text`, if that is still on show. */
export function advise(text, ...advice) {
  if (text === complaint) message.replaceChildren(text, element("span", { className: "advice" }, ...advice));
}

export const count = new Intl.NumberFormat("en").format;
