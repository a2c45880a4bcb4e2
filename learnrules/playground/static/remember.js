// The Remember view: store drawn patterns, spoil one, and watch the network settle.

import * as address from "./address.js";
import { call, seat, unpack, working } from "./api.js";
import { figure } from "./canvas.js";
import { rerun, restart } from "./clock.js";
import { showDefaults } from "./controls.js";
import { drawCurves } from "./curves.js";
import { button, byId, element, write } from "./dom.js";
import { BLANK, drawGrid, drawHeatMap, editGrid, flipped, heatMap } from "./grid.js";
import { complain } from "./message.js";
import { openRulePanel } from "./rule.js";

export const round = "Sweep";
export const pace = ({ perEpoch, step }) => Math.max(2, 0.4 * perEpoch + 0.3 * step);

const UNUSED = ["temperature", "task", "scale", "validation"]; // the slider sets the first; the rest need targets

let menu;
let recall = { request: "" }; // the last one, whole: playing it needs no server

function patterns() {
  if (!address.has("patterns")) return Object.values(menu.letters).slice(0, 4);
  return address.get("patterns").split("-").filter(Boolean);
}

function probe() {
  const spoiled = Array.from({ length: 20 }, (_, k) => (k * k * 7 + k * 24 + 3) % BLANK.length);
  return address.get("probe") || [...new Set(spoiled)].reduce(flipped, menu.letters.A);
}

function setProbe(pattern) {
  address.set({ probe: pattern });
  showProbe();
  restart();
}

const showProbe = editGrid(byId("probe"), probe, setProbe);

function setPatterns(list) {
  address.set({ patterns: list.join("-") });
  showStored();
  restart();
}

function showStored() {
  const items = patterns().map((pattern, k) => {
    const use = button(element("canvas"), () => setProbe(pattern), {
      title: `Use pattern ${k + 1} as the probe`,
    });
    const look = { className: "quiet", ariaLabel: `Forget pattern ${k + 1}` };
    const forget = button("✕", () => setPatterns(patterns().toSpliced(k, 1)), look);
    return element("figure", {}, use, element("figcaption", {}, k + 1), forget);
  });
  byId("stored").replaceChildren(...items);
  for (const [k, item] of items.entries()) drawGrid(item.querySelector("canvas"), patterns()[k]);
  byId("store").disabled = items.length >= menu.most.patterns;
}

export function open(given) {
  menu = given;
  const controlsOf = (rule) => rule.controls[rule.remembers].filter(({ name }) => !UNUSED.includes(name));
  openRulePanel(
    menu.rules.filter((rule) => rule.remembers),
    "memory",
    controlsOf,
  );
  showStored();
}

export function runs() {
  const experiment = { rule: address.get("memory"), settings: address.group("memory"), patterns: patterns() };
  return [{ seat: seat("remember"), experiment, probe: probe(), temperature: address.get("temperature") }];
}

export async function show(wanted) {
  const [run] = runs();
  const request = JSON.stringify(run);
  write(byId("degrees"), figure(Number(run.temperature)));
  showProbe();
  if (recall.request !== request || !recall.states) {
    recall = { request, ...(await call("recall", run)) };
    if (recall.states)
      Object.assign(recall, { states: unpack(recall.states, Uint8Array), weights: heatMap(recall.weights) });
  }
  const open = !byId("remember").hidden;
  working((open && recall.learning) || "");
  if (!open) return null;
  complain(recall.error);
  if (recall.offline) return recall;
  byId("remember").classList.toggle("failed", !recall.states);
  write(byId("outcome"), "");
  showTemperature(recall.hottest ?? 2);
  if (!recall.states) return recall.learning ? { step: 0, perEpoch: 1, done: false, behind: true } : null;

  const { states, energies, units } = recall;
  const step = Math.min(wanted, energies.length - 1);
  const done = step === energies.length - 1;
  write(
    byId("outcome"),
    done ? recall.diagnosis : step ? "" : "Press Play: the units take turns to follow their inputs.",
  );
  byId("outcome").classList.toggle("waiting", !done);
  showDefaults(byId("settings"), recall.settings);
  const shades = states.subarray(step * BLANK.length, (step + 1) * BLANK.length);
  drawGrid(
    byId("state"),
    Array.from(shades, (shade) => shade / 255),
    done ? -1 : units[step],
  );
  drawHeatMap(byId("weights"), recall.weights);
  drawCurves(byId("energy"), [{ name: "energy", x: [...energies.keys()], y: energies, upTo: step + 1 }]);
  return { step, perEpoch: recall.per_sweep, done };
}

/** The slider's range suits the weights. A network whose units are not random has none. */
function showTemperature(hottest) {
  const value = Number(address.get("temperature")) || 0;
  const max = Math.max(hottest, value);
  Object.assign(byId("temperature"), { max, step: max / 40 || 1, disabled: !max });
  byId("temperature").value = value;
}

byId("store").onclick = () => setPatterns([...patterns(), probe()]);
byId("forget").onclick = () => setPatterns([]);
byId("wipe").onclick = () => setProbe(BLANK);
byId("spoil").onclick = () => {
  const pixels = new Set();
  while (pixels.size < 15) pixels.add(Math.floor(Math.random() * BLANK.length));
  setProbe([...pixels].reduce(flipped, probe()));
};
byId("temperature").oninput = (event) => {
  address.set({ temperature: event.target.value });
  rerun();
};
