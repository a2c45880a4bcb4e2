// The fields that state an exercise. A drawn one and a typed one each keep their own entries in the address:
// "typed" is the rule, "typed.rate" one of its settings, and "typed-inputs" a field.

import * as address from "./address.js";
import { buildControls, labelled, ruleOptions, showDefaults } from "./controls.js";
import { byId, element, write } from "./dom.js";

// For each field: what an empty one shows, and its meaning.
const FIELDS = {
  drawn: {
    seed: ["0", "Each seed gives other numbers"],
    version: ["1", "The number on a printed sheet that has the same seed and settings"],
    steps: ["default", "The rows of the answer"],
    inputs: ["default", "The number of inputs, or of units in a recurrent net"],
  },
  typed: {
    inputs: ["a row on each line", "The training rows, or the patterns to store"],
    desired: ["none", "A target for each row of the inputs"],
    weights: ["default", "The starting weights: a row for each receiving unit, and | between layers"],
    biases: ["default", "The starting biases, with | between layers"],
    probe: ["none", "Rows to answer after training, or the state that a recall starts from"],
  },
};
const EXAMPLE = { "typed-inputs": "1 2\n-1 2\n0 -1", "typed-desired": "1 0 0" };

const fault = byId("exercise-error");
let menu;
let changed;
let lastEdited;
let typing; // a timer: a pause in typing shows the exercise so far
let shownControls = "";

export const origin = () => (address.get("origin") === "typed" ? "typed" : "drawn");
const ruleName = () => address.get(origin()) || "perceptron";
const ruleNamed = (name) =>
  menu.rules.find((rule) => rule.name === name) ??
  menu.rules.find((rule) => rule.name === menu.other_names[name]);

/** The exercise, as a request names it. */
export function wish() {
  const fields = Object.keys(FIELDS[origin()]).map((name) => [
    name,
    address.get(`${origin()}-${name}`).trim(),
  ]);
  const filled = Object.fromEntries(fields.filter(([, text]) => text));
  return { rule: ruleName(), settings: address.group(origin()), [origin()]: filled };
}

export function openForm(given, onchange) {
  [menu, changed, lastEdited, shownControls] = [given, onchange, undefined, ""];
  if (origin() === "typed" && !address.has("typed-inputs") && !address.has("typed")) address.set(EXAMPLE);
  for (const each of byId("origin").children) each.ariaPressed = String(each.value === origin());
  showFault("");
  byId("exercise-fields").replaceChildren(ruleField(), ...Object.entries(FIELDS[origin()]).map(field));
  showSettings({});
}

function ruleField() {
  const others = Object.keys(menu.other_names).filter((name) => ruleNamed(name)?.name !== name);
  const rules = [...menu.rules, ...others.sort().map((name) => ({ name, family: "other names" }))];
  const select = element("select", { name: "rule" }, ...ruleOptions(rules, ruleName()));
  select.value = ruleName();
  select.onchange = () => {
    const usual = Object.values(ruleNamed(select.value).controls)[0].map(({ name }) => name);
    for (const name of Object.keys(address.group(origin())))
      if (!usual.includes(name)) address.set({ [`${origin()}.${name}`]: null });
    address.set({ [origin()]: select.value });
    showSettings({});
    edited("rule");
  };
  return labelled("rule", select);
}

function field([name, [placeholder, meaning]]) {
  const key = `${origin()}-${name}`;
  const look = { name, placeholder, value: address.get(key), spellcheck: false, autocomplete: "off" };
  const input =
    origin() === "typed"
      ? element("textarea", look)
      : element("input", { ...look, type: "text", inputMode: "numeric" });
  const grow = () => {
    input.rows = Math.min(8, input.value.split("\n").length);
  };
  input.oninput = () => {
    address.set({ [key]: input.value });
    grow();
    clearTimeout(typing);
    typing = setTimeout(() => changed({ unfinished: true }), 600);
  };
  input.onchange = () => edited(name);
  grow();
  return labelled(name, input, meaning);
}

function edited(name) {
  clearTimeout(typing);
  lastEdited = name;
  changed();
}

/** The controls of the network that the exercise runs on. A drawn one offers those that its question can state. */
export function showSettings({ network, fixable, settings }) {
  const all = ruleNamed(ruleName())?.controls ?? {};
  const kinds = Object.keys(all);
  const kind = [network, address.get(`${origin()}.network`), kinds[0]].find((name) => kinds.includes(name));
  const offered = ({ name }) =>
    address.has(`${origin()}.${name}`) ||
    (origin() === "typed" ? !(name in FIELDS.typed) : (fixable ?? []).includes(name));
  const choice = {
    name: "network",
    help: "where the rule runs",
    choices: kinds,
    default: kind,
    closed: true,
  };
  const controls = [...(kinds.length > 1 ? [choice] : []), ...(all[kind] ?? []).filter(offered)].map(
    (about) => ({
      ...about,
      main: origin() === "typed" && about.main !== false,
    }),
  );

  const box = byId("exercise-settings");
  const names = JSON.stringify([ruleName(), controls.map(({ name }) => name)]);
  if (names !== shownControls) {
    const inFocus = box.contains(document.activeElement) && document.activeElement.name;
    if (box.contains(fault)) box.after(fault);
    const unfolded = box.querySelector("details")?.open;
    buildControls(box, controls, origin(), edited);
    if (unfolded && inFocus) box.querySelector("details")?.setAttribute("open", "");
    inputNamed(inFocus)?.focus();
    shownControls = names;
  }
  if (settings) showDefaults(box, { ...settings, network });
}

const inputs = () => [...byId("setting-card").querySelectorAll("input, select, textarea")];
const inputNamed = (name) => inputs().find((input) => input.name === name);

/** The field that was last edited, if the message names it or no other. Otherwise the first that it names. */
function causeOf(message) {
  const words = message.replaceAll("-", "_").match(/[a-z]\w*/gi) ?? [];
  const named = words
    .map((word) => inputNamed(word))
    .filter((input) => input?.value && input.name !== "rule");
  const last = inputNamed(lastEdited);
  return named.includes(last) ? last : (named[0] ?? last ?? inputNamed("rule"));
}

/** Put a message under the field that caused it or, given "", take it away. */
export function showFault(message) {
  if (message && message === fault.textContent && fault.isConnected) return;
  for (const input of inputs()) input.ariaInvalid = null;
  write(fault, message);
  const cause = message && causeOf(message);
  if (!cause) return byId("exercise-settings").after(fault);
  cause.ariaInvalid = "true";
  cause.closest("label").after(fault);
  if (cause.closest("details")) cause.closest("details").open = true;
}
