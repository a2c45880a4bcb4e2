// Builds controls from the settings that the library declares. Their values live in the address.

import * as address from "./address.js";
import { element } from "./dom.js";

export function ruleOptions(rules, chosen) {
  const families = [...new Set(rules.map((rule) => rule.family))];
  const options = (family) =>
    rules
      .filter((rule) => rule.family === family)
      .map(({ name }) => new Option(name, name, false, name === chosen));
  return families.map((family) => element("optgroup", { label: family }, ...options(family)));
}

export const labelled = (name, input, title = "") =>
  element("label", { className: "control", title }, name, input);

function control(about, key, changed) {
  const options = about.choices.map((choice) => new Option(choice, choice));
  const input = about.closed
    ? element("select", {}, new Option(about.default, ""), ...options)
    : element("input", { type: "text", placeholder: about.default, autocomplete: "off", spellcheck: false });
  input.autocapitalize = "off";
  Object.assign(input, { name: about.name, value: address.get(key) });
  input.classList.toggle("unset", !input.value);
  input.onchange = () => {
    input.classList.toggle("unset", !input.value);
    address.set({ [key]: input.value.trim() || null });
    changed(about.name);
  };
  const label = labelled(about.name.replace("random_state", "seed").replaceAll("_", " "), input, about.help);
  if (!about.closed) {
    input.setAttribute("list", key);
    label.append(element("datalist", { id: key }, ...options));
  }
  return label;
}

/** Fill a box with the main controls, and fold the rest away unless one of them is set. */
export function buildControls(box, controls, prefix, changed) {
  const make = (about) => control(about, `${prefix}.${about.name}`, changed);
  const rest = controls.filter((about) => !about.main);
  const open = rest.some((about) => address.has(`${prefix}.${about.name}`));
  box.replaceChildren(...controls.filter((about) => about.main).map(make));
  if (rest.length)
    box.append(element("details", { open }, element("summary", {}, "More settings"), ...rest.map(make)));
}

/** An empty control shows, in grey, the value that is in force. */
export function showDefaults(box, settings) {
  for (const input of box.querySelectorAll("input, select")) {
    const [holder, property] = input.options ? [input.options[0], "text"] : [input, "placeholder"];
    const value = input.value ? "default" : settings[input.name];
    if (value !== undefined && holder[property] !== value) holder[property] = value;
  }
}
