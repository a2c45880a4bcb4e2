// The panel that chooses one rule and its settings, for Learn and for Remember.

import * as address from "./address.js";
import { restart } from "./clock.js";
import { buildControls, ruleOptions } from "./controls.js";
import { byId } from "./dom.js";

/** `key` is the rule's entry in the address, and `controlsOf(rule)` lists its controls. */
export function openRulePanel(rules, key, controlsOf) {
  function show() {
    const rule = rules.find(({ name }) => name === address.get(key));
    byId("rule").replaceChildren(...ruleOptions(rules, address.get(key)));
    byId("formula").textContent = rule?.formula ?? "";
    byId("summary").textContent = rule?.summary ?? "";
    buildControls(byId("settings"), rule ? controlsOf(rule) : [], key, (name) => {
      if (name === "network") choose(address.get(key), address.get(`${key}.network`) || null);
      else restart();
    });
    if (!rule) byId("rule").value = "";
  }

  /** Another rule or network has other settings, so only the seed is kept. */
  function choose(name, network) {
    const seed = address.get(`${key}.random_state`) || null;
    address.clear(key);
    address.set({ [key]: name, [`${key}.network`]: network, [`${key}.random_state`]: seed });
    show();
    restart();
  }

  byId("rule").onchange = (event) => choose(event.target.value, null);
  show();
}
