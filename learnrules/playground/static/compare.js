// The Compare view: several rules on the same data. Its clock counts the rows that each has seen.

import * as address from "./address.js";
import { seat } from "./api.js";
import { rerun } from "./clock.js";
import { ruleOptions } from "./controls.js";
import { drawCurves } from "./curves.js";
import { openDataPanel, outlook, ownTable, showAxes, source } from "./data.js";
import { button, byId, element, write } from "./dom.js";
import { editPlane, hint } from "./editor.js";
import { noCurve, score } from "./learn.js";
import { showLegend } from "./legend.js";
import { complain } from "./message.js";
import { withDrawnPoints } from "./points.js";
import { askForFrames } from "./uploads.js";

export const round = "Epoch";

let menu;
let panels = []; // one for each rule. It keeps its seat and its last frame while the others come and go.
let seats = 0;

/** Each rule is a spec, as on the command line: "delta:rate=0.1,epochs=50". */
const specs = () => address.get("rules").split("|").slice(0, menu.most.runs);

function split(spec) {
  const [name, ...settings] = spec.split(":");
  return [name, settings.join(":")];
}

/** The clock stays where it is, so the other rules do too. */
function change(list) {
  address.set({ rules: list.join("|") });
  rerun();
}

function rival(spec, index) {
  const [name, settings] = split(spec);
  const rules = menu.rules.filter((rule) => rule.learns.length);
  const select = element("select", { ariaLabel: `Rule ${index + 1}` }, ...ruleOptions(rules, name));
  const input = element("input", { type: "text", value: settings, spellcheck: false, autocapitalize: "off" });
  Object.assign(input, { placeholder: "setting=value, …", ariaLabel: `Settings of rule ${index + 1}` });
  const update = () =>
    change(specs().with(index, [select.value, input.value.trim()].filter(Boolean).join(":")));
  input.onchange = update;
  select.onchange = () => {
    input.value = "";
    update();
  };
  const remove = () => resize(specs().toSpliced(index, 1), panels.toSpliced(index, 1));
  const look = { className: "quiet", ariaLabel: `Remove rule ${index + 1}`, disabled: specs().length === 1 };
  const problem = element("p", { className: "problem" });
  return element("div", { className: "rival" }, select, button("✕", remove, look), input, problem);
}

function newPanel() {
  const title = element("div", { className: "title" }, element("h2"), element("b"));
  const [plane, curve] = ["plane", "curve"].map((className) => element("canvas", { className }));
  const verdict = element("p", { className: "scroll" });
  const card = element("section", { className: "card" }, title, plane, curve, verdict);
  return { seat: seat(seats++), card, showPlane: editPlane(plane), experiment: "", frame: {}, drawn: "" };
}

function resize(list, kept) {
  address.set({ rules: list.join("|") });
  panels = kept;
  showPanels();
  rerun();
}

function showPanels() {
  panels = specs().map((_, index) => panels[index] ?? newPanel());
  byId("rivals").replaceChildren(...specs().map(rival));
  byId("compare").replaceChildren(...panels.map((panel) => panel.card));
  byId("compare").dataset.count = panels.length;
  byId("add-rule").disabled = panels.length >= menu.most.runs;
}

byId("add-rule").onclick = () => resize([...specs(), "delta"], panels);

export function open(given) {
  menu = given;
  openDataPanel(menu);
  showPanels();
}

/** If one rule takes a column of the user's table as its target, then that column is an input to none. */
function sharedData() {
  const taught = (spec) => menu.rules.some((rule) => rule.taught && rule.name === split(spec)[0]);
  return ownTable() ? { ...source(), labelled: specs().some(taught) } : source();
}

export function runs() {
  return specs().map((rule, index) => {
    const { seat, frame } = panels[index];
    return { seat, experiment: { rule, ...sharedData() }, step: frame.step ?? 0, ...outlook() };
  });
}

/** The step at which a rule has seen so many rows. Only its first frame tells how many rows make a step. */
function stepAt(clock, panel, run) {
  const { per_epoch: perEpoch, rows } = panel.frame;
  if (panel.experiment !== JSON.stringify(run.experiment) || !rows) return null;
  return Math.floor(clock * (perEpoch / rows) + 1e-6);
}

export async function show(clock) {
  const [shown, asked] = [panels, runs()];
  const steps = asked.map((run, index) => stepAt(clock, shown[index], run));
  const { frames, error, offline } = await askForFrames(
    asked.map((run, index) => ({ ...run, step: steps[index] ?? 0 })),
  );
  if (byId("compare").hidden) return null;
  if (error) {
    complain(error);
    return offline ? { offline } : null;
  }
  const good = frames.filter((frame) => !frame.error);
  showProblems(shown === panels ? frames : []);
  showAxes(good[0]?.scene);
  showBrushes(withDrawnPoints(good[0]?.scene));
  for (const [index, frame] of frames.entries()) draw(shown[index], asked[index], frame);
  if (!good.length) return null;

  const seen = (frame) => Math.ceil((frame.step * frame.rows) / frame.per_epoch);
  const late = frames.filter(
    (frame, index) => !frame.error && !frame.done && frame.step < (steps[index] ?? 1),
  );
  const done = good.every((frame) => frame.done);
  const step = done ? Math.max(...good.map(seen)) : Math.min(clock, ...late.map(seen));
  return { step, perEpoch: good[0].rows, done, behind: late.length > 0 && clock > 0 };
}

/** What stops every rule is a problem of the data. Any other is shown under its rule's settings. */
function showProblems(frames) {
  const shared = frames.every((frame) => frame.error === frames[0].error);
  complain(shared ? frames[0]?.error : "", byId("preview"));
  for (const [index, line] of byId("rivals").querySelectorAll(".problem").entries())
    write(line, (!shared && frames[index].error) || "");
}

function showBrushes(scene) {
  showLegend(byId("brushes").firstChild, scene);
  write(byId("brushes").lastChild, hint(scene));
}

function draw(panel, run, frame) {
  Object.assign(panel, { experiment: JSON.stringify(run.experiment), frame });
  const [title, plane, curve, verdict] = panel.card.children;
  const [name, settings] = split(run.experiment.rule);
  write(title.firstChild, `${name} ${settings.replaceAll(/,(?=\w+=)/g, ", ")}`.trim());
  write(title.lastChild, score(frame));
  write(verdict, frame.error ?? frame.diagnosis ?? (frame.step ? "Learning…" : "Ready."));
  verdict.classList.toggle("waiting", !frame.error && !frame.diagnosis);
  const size = [plane.clientWidth, plane.clientHeight, devicePixelRatio];
  const now = JSON.stringify([panel.experiment, run.axes, run.window, frame.step, frame.error, size]);
  if (panel.drawn === now) return; // a rule that has finished is not drawn again
  panel.drawn = now;
  panel.showPlane(frame.scene);
  drawCurves(curve, frame.curves ?? [], frame.error ? "" : noCurve(frame));
}
