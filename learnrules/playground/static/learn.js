// The Learn view: one rule on one set of data.

import * as address from "./address.js";
import { call, seat } from "./api.js";
import { refresh, restart } from "./clock.js";
import { showDefaults } from "./controls.js";
import { drawCurves } from "./curves.js";
import { openDataPanel, outlook, ownTable, showAxes, source } from "./data.js";
import { button, byId, count, write } from "./dom.js";
import { editPlane, hint } from "./editor.js";
import { showLegend } from "./legend.js";
import { advise, complain } from "./message.js";
import { drawNetwork } from "./network.js";
import { withDrawnPoints } from "./points.js";
import { openRulePanel } from "./rule.js";
import { askForFrames } from "./uploads.js";
import { showWorking } from "./working.js";

export const round = "Epoch";

const MARKS =
  "A green ring marks this step’s row, and a black one a wrong answer. The diagnosis comes at the end.";

const STOPPED = "The run cannot start. The orange message says why.";

const showPlane = editPlane(byId("plane"));

let menu;
let lastData = {}; // the last scene that could be drawn, and its source
let lastStep = 0;
let lastFrame = {};
let found = {}; // the cause that the experiments found, and for which experiment

/** A rule that fits several networks gets a control to choose among them. */
function controlsOf({ controls, learns }) {
  const network = { name: "network", help: "where the rule runs", choices: learns, default: learns[0] };
  const own = controls[learns.find((kind) => kind === address.get("rule.network")) ?? learns[0]];
  return learns.length > 1 ? [{ ...network, closed: true, main: true }, ...own] : own;
}

export function open(given) {
  menu = given;
  openDataPanel(menu);
  openRulePanel(
    menu.rules.filter((rule) => rule.learns.length),
    "rule",
    controlsOf,
  );
}

/** The requests for what is on show. */
export function runs() {
  const experiment = { rule: address.get("rule"), settings: address.group("rule"), ...source() };
  return [{ seat: seat("learn"), experiment, step: lastStep, ...outlook() }];
}

export function score({ scene, rows }) {
  return scene?.errors === undefined ? "" : `${count(scene.errors)} of ${count(rows)} wrong`;
}

export const noCurve = (frame) => (frame.done ? "It has no curve." : "No curve yet.");

export async function show(step, working) {
  const answer = await askForFrames([{ ...runs()[0], step, working, network: true }]);
  if (byId("learn").hidden) return null;
  const frame = answer.frames?.[0] ?? answer;
  complain(frame.error, ownTable() && !frame.offline ? byId("preview") : null);
  if (frame.offline) return frame;
  if (frame.error && ownTable()) await offerRules(frame.error);
  byId("learn").classList.toggle("failed", Boolean(frame.error));
  write(byId("score"), score(frame));
  lastFrame = frame;
  showVerdict();
  showWorking(frame, working);
  showAxes(frame.scene);
  showScene(frame.scene ?? dataAlone());
  if (frame.error) return null;
  showDefaults(byId("settings"), frame.settings);
  drawNetwork(byId("network"), frame.network, frame.network === null ? "It stores the rows themselves." : "");
  drawCurves(byId("curve"), frame.curves, noCurve(frame));
  lastStep = frame.step;
  return {
    step: frame.step,
    perEpoch: frame.per_epoch,
    done: frame.done,
    again: frame.again,
    behind: !frame.done && frame.step < step,
  };
}

/** After a mistake in a setting, the data stay on show, without what the network made of them. */
function dataAlone() {
  if (lastData.source !== JSON.stringify(source())) return undefined;
  const { points, labels, classes, window, names, editable } = lastData.scene;
  return { points, labels, classes, window, names, editable };
}

function showScene(sent) {
  if (sent) lastData = { scene: sent, source: JSON.stringify(source()) };
  const scene = withDrawnPoints(sent);
  showLegend(byId("legend"), scene);
  write(byId("plane-hint"), hint(scene));
  showPlane(sent); // last, since the legend and the hint decide how much room it has
}

/** If the rule does not suit the user's table, offer those that do. */
async function offerRules(error) {
  const { about, rules = [] } = await call("suited", runs()[0].experiment);
  const choose = (rule) => {
    address.clear("rule");
    address.set({ rule });
    open(menu);
    restart();
  };
  if (rules.length) advise(error, about, ...rules.map((rule) => button(rule, () => choose(rule))));
}

const wish = () => JSON.stringify(runs()[0].experiment);

function showVerdict() {
  const { error, diagnosis, about, untested } = lastFrame;
  const cause = diagnosis && found.wish === wish() ? found.cause : "";
  write(byId("verdict"), error ? STOPPED : `${cause} ${diagnosis ?? `${about}. ${MARKS}`}`.trim());
  byId("verdict").classList.toggle("waiting", !diagnosis);
  byId("find-cause").hidden = !untested || Boolean(cause);
}

byId("find-cause").onclick = async () => {
  const asked = wish();
  byId("find-cause").disabled = true;
  const answer = await call("cause", runs()[0]);
  byId("find-cause").disabled = false;
  found = { wish: asked, cause: answer.cause ?? answer.error };
  showVerdict();
};

byId("enlarge").onclick = () => {
  write(byId("enlarge"), byId("learn").classList.toggle("enlarged") ? "Shrink" : "Enlarge");
  refresh();
};
