// The message that says what went wrong. It stands beside its cause.

import { byId, element } from "./dom.js";

const message = byId("message");
const home = message.parentElement; // where it floats, if no control is its cause
let complaint = "";
let changed = null; // the control that the user has changed since all was well

addEventListener("change", ({ target }) => {
  changed = target.closest(".control");
});

/** Show what went wrong, or take the message away. If no control is to blame, it goes under `cause`. */
export function complain(text = "", cause = null) {
  if (!text) changed = null;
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
  const place = text && [named[0]?.closest(".control"), changed, cause].find((node) => node?.isConnected);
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
  if (text !== complaint) return;
  message.replaceChildren(text, element("span", { className: "advice" }, ...advice));
  message.scrollIntoView({ block: "nearest" });
}
