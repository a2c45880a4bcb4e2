// The Compare view: several rules on the same data. Its clock counts the rows that each has seen.

import * as address from "./address.js";
import { call, seat } from "./api.js";
import { restart } from "./clock.js";
import { ruleOptions } from "./controls.js";
import { drawCurves } from "./curves.js";
import { openDataPanel, outlook, showAxes, source } from "./data.js";
import { button, byId, complain, element, write } from "./dom.js";
import { noCurve, score } from "./learn.js";
import { drawPlane } from "./plane.js";
import { withDrawnPoints } from "./points.js";

export const round = "Epoch";

const drawn = new WeakMap(); // what each card shows: a rule that has finished is not drawn again

let menu;
let known = { experiments: "", frames: [] }; // the last answer, which tells how many rows make a step

/** Each rule is a spec, as on the command line: "delta:rate=0.1,epochs=50". */
const specs = () => address.get("rules").split("|").slice(0, menu.most.runs);

function change(list) {
  address.set({ rules: list.join("|") });
  restart();
}

function rival(spec, index) {
  const [name, ...settings] = spec.split(":");
  const rules = menu.rules.filter((rule) => rule.learns.length);
  const select = element("select", { ariaLabel: `Rule ${index + 1}` }, ...ruleOptions(rules, name));
  const input = element("input", { type: "text", value: settings.join(":"), spellcheck: false });
  Object.assign(input, { placeholder: "setting=value, …", ariaLabel: `Settings of rule ${index + 1}` });
  const update = () =>
    change(specs().with(index, [select.value, input.value.trim()].filter(Boolean).join(":")));
  input.onchange = update;
  select.onchange = () => {
    input.value = "";
    update();
  };
  const remove = () => resize(specs().toSpliced(index, 1));
  const look = { className: "quiet", ariaLabel: `Remove rule ${index + 1}`, disabled: specs().length === 1 };
  return element("div", { className: "rival" }, select, button("✕", remove, look), input);
}

function card() {
  const title = element("div", { className: "title" }, element("h2"), element("b"));
  const canvases = ["plane", "curve"].map((className) => element("canvas", { className }));
  return element("section", { className: "card" }, title, ...canvases, element("p", { className: "scroll" }));
}

function resize(list) {
  change(list);
  open(menu);
}

export function open(given) {
  menu = given;
  openDataPanel(menu);
  byId("rivals").replaceChildren(...specs().map(rival));
  byId("compare").replaceChildren(...specs().map(card));
  byId("compare").dataset.count = specs().length;
  byId("add-rule").disabled = specs().length >= menu.most.runs;
  byId("add-rule").onclick = () => resize([...specs(), "delta"]);
}

export function runs() {
  return specs().map((rule, index) => {
    const step = known.frames[index]?.step ?? 0;
    return { seat: seat(index), experiment: { rule, ...source() }, step, ...outlook() };
  });
}

export async function show(clock) {
  const asked = runs();
  const experiments = JSON.stringify(asked.map((run) => run.experiment));
  const measured = experiments === known.experiments;
  for (const [index, run] of asked.entries()) {
    const { per_epoch: perEpoch = 0, rows = 1 } = (measured && known.frames[index]) || {};
    run.step = Math.floor(clock * (perEpoch / rows) + 1e-6);
  }
  const { frames, error } = await call("frames", { runs: asked });
  if (byId("compare").hidden) return null;
  complain(error);
  if (error) return null;
  known = { experiments, frames };
  const good = frames.filter((frame) => !frame.error);
  showAxes(good[0]?.scene);
  for (const [index, frame] of frames.entries()) draw(byId("compare").children[index], asked[index], frame);
  if (!good.length) return null;

  const seen = (frame) => Math.ceil((frame.step * frame.rows) / frame.per_epoch);
  const late = good.filter(
    (frame) => !frame.done && (!measured || frame.step < asked[frames.indexOf(frame)].step),
  );
  const done = good.every((frame) => frame.done);
  const step = done ? Math.max(...good.map(seen)) : Math.min(clock, ...late.map(seen));
  return { step, perEpoch: good[0].rows, done, behind: late.length > 0 && clock > 0 };
}

function draw(section, run, frame) {
  if (!section) return; // its rule was removed meanwhile
  const now = JSON.stringify([run.experiment, run.axes, frame.step, frame.error, innerWidth, innerHeight]);
  if (drawn.get(section) === now) return;
  drawn.set(section, now);
  const [title, plane, curve, verdict] = section.children;
  write(title.firstChild, run.experiment.rule.split(":")[0]);
  write(title.lastChild, score(frame));
  write(verdict, frame.error ?? frame.diagnosis ?? (frame.step ? "Learning…" : "Ready."));
  verdict.classList.toggle("waiting", !frame.error && !frame.diagnosis);
  drawPlane(plane, withDrawnPoints(frame.scene));
  drawCurves(curve, frame.curves ?? [], frame.error ? "" : noCurve(frame));
}
