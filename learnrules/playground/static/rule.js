// The panel that chooses one rule and its settings, for Learn and for Remember.

import * as address from "./address.js";
import { restart } from "./clock.js";
import { buildControls, labelled, ruleOptions } from "./controls.js";
import { byId, element } from "./dom.js";

const NAMES =
  "Edit it, and press Enter. Use rate, the weight w, its input x, the output y, the target d and the net input net.";

/** For a rule whose formula is a setting: a box that holds it, ready to be edited. */
function formulaBox({ name }, key, rule) {
  const usual = rule.formula.replace("Δw = ", "");
  const input = element("input", { type: "text", name, autocomplete: "off", autocapitalize: "off" });
  Object.assign(input, { spellcheck: false, value: address.get(`${key}.${name}`) || usual });
  input.onchange = () => {
    address.set({ [`${key}.${name}`]: input.value.trim() || null });
    input.value = input.value.trim() || usual;
    restart();
  };
  return [labelled("Δw =", input), element("small", { className: "hint" }, NAMES)];
}

/** `key` is the rule's entry in the address, and `controlsOf(rule)` lists its controls. */
export function openRulePanel(rules, key, controlsOf) {
  function show() {
    const rule = rules.find(({ name }) => name === address.get(key));
    byId("rule").replaceChildren(...ruleOptions(rules, address.get(key)));
    const controls = rule ? controlsOf(rule) : [];
    const typed = controls.find((about) => about.formula);
    byId("formula").replaceChildren(
      ...(typed ? formulaBox(typed, key, rule) : [rule?.formula].filter(Boolean)),
    );
    byId("summary").textContent = rule?.summary ?? "";
    buildControls(
      byId("settings"),
      controls.filter((about) => about !== typed),
      key,
      (name) => {
        if (name === "network") choose(address.get(key), address.get(`${key}.network`) || null);
        else restart();
      },
    );
    if (!rule) byId("rule").value = "";
  }

  /** Another rule or network has other settings, so only the seed and a typed formula are kept. */
  function choose(name, network) {
    const seed = address.get(`${key}.random_state`) || null;
    const formula = name === address.get(key) && byId("formula").querySelector("input");
    address.clear(key);
    if (formula) address.set({ [`${key}.${formula.name}`]: formula.value });
    if (key === "memory") address.set({ temperature: null }); // other weights have another scale
    address.set({ [key]: name, [`${key}.network`]: network, [`${key}.random_state`]: seed });
    show();
    restart();
  }

  byId("rule").onchange = (event) => choose(event.target.value, null);
  show();
}
