// Play, pause, step and go back. The clock says which step is wanted, and the open view shows it.
//
// A view's `show(step, worked)` answers { step, perEpoch, done, behind }, or nothing if it failed.
// It is `behind` when the server needs more calls to get there. If the server is down, it answers { offline }.

import * as address from "./address.js";
import { byId, count, write } from "./dom.js";

const END = Number.MAX_SAFE_INTEGER;
const READABLE = 10; // steps a second, up to which the arithmetic is shown during play
const RETRY = 1000; // milliseconds between calls to a server that is down
const START = { step: 0, perEpoch: 1, done: false };

let view;
let shown = START;
let wanted = 0; // runs on in fractions of a step
let furthest = 0;
let playing = false;
let busy = null; // one call at a time is under way, and `stale` asks for another after it
let stale = false;
let stopping = false;
let retry;
let edition = 0; // counts the changes of experiment, so that a late answer moves nothing

/** Show a view, at the step that the address gives. */
export function open(opened) {
  view = opened;
  shown = START;
  write(byId("epoch"), view.round);
  const at = address.get("at");
  restart(at === "end" ? END : Math.min(END, Math.max(0, Number.parseInt(at, 10) || 0)));
}

/** Stop, and leave the keys alone, until a view is opened again. */
export function close() {
  view = undefined;
  playing = stale = false;
  edition++;
}

/** The experiment has changed: start it again. */
export function restart(step = 0) {
  playing = false;
  shown = { ...shown, step: 0, done: false };
  wanted = step;
  rerun();
}

/** The experiment has changed a little: show it at the same step, or again at its end. */
export function rerun() {
  edition++;
  furthest = 0;
  stopping = false;
  refresh();
}

/** Show the wanted step. The promise is kept once it is on show. */
export function refresh() {
  if (!view) return null;
  stale = true;
  busy ??= catchUp();
  showControls();
  return busy;
}

async function catchUp() {
  try {
    while (stale) {
      stale = false;
      const [asked, began, worked] = [Math.floor(wanted), edition, !playing || pace() <= READABLE];
      const result = await view.show(asked, worked);
      clearTimeout(retry);
      if (result?.offline) waitForServer();
      else if (began === edition) arrive(result, asked, worked);
    }
  } finally {
    busy = null;
    showControls();
  }
}

/** Keep the step on show, and ask again until the server is back. */
function waitForServer() {
  playing = stale = false;
  shown = { ...shown, behind: false };
  retry = setTimeout(refresh, RETRY);
}

function arrive(result, asked, worked) {
  shown = result ?? START;
  furthest = Math.max(furthest, shown.step);
  if (!result || (shown.done && wanted >= asked)) {
    stale ||= Boolean(shown.again) || (playing && shown.done && !worked); // to get the last step's arithmetic
    playing = false;
    if (shown.done) wanted = END;
  } else if (stopping) {
    wanted = shown.step + (worked && !shown.behind ? 0 : 1); // one more step, to have its arithmetic
    stale = true;
  } else if (shown.behind) stale = true;
  stopping = false;
  address.set({ at: wanted === END ? "end" : String(playing ? shown.step : Math.floor(wanted)) });
  showControls();
}

/** Steps a second. Left to itself it speeds up, so that runs of 10 and of 100,000 steps both play well. */
function pace() {
  const chosen = Number(byId("speed").value);
  return chosen || view.pace?.(shown) || Math.max(2.5, shown.perEpoch / 4) + 0.7 * shown.step;
}

let lastTick = 0;
function tick(now) {
  const seconds = Math.min(0.1, (now - lastTick) / 1000);
  lastTick = now;
  if (playing) {
    const before = Math.floor(wanted);
    wanted = Math.max(wanted, Math.min(wanted + pace() * seconds, shown.step + 1 + pace() / 4));
    if (Math.floor(wanted) > before) refresh();
  }
  requestAnimationFrame(tick);
}
requestAnimationFrame(tick);

const running = () => playing || (Boolean(shown.behind) && !stopping);

export function pause() {
  if (!running()) return busy;
  playing = false;
  stopping = true;
  return refresh();
}

function toggle() {
  if (running()) return pause();
  wanted = shown.done ? 0 : here() + 1;
  if (shown.done) shown = { ...shown, step: 0, done: false };
  playing = true;
  refresh();
}

const here = () => (wanted === END || shown.behind ? shown.step : Math.floor(wanted));

function go(step) {
  playing = stopping = false;
  wanted = Math.max(0, step);
  refresh();
}

function showControls() {
  if (!view) return;
  const epoch = Math.ceil(shown.step / shown.perEpoch);
  write(byId("play"), running() ? "Pause" : shown.done ? "Replay" : "Play");
  write(byId("position"), `${view.round} ${count(epoch)} · step ${count(shown.step)}`);
  Object.assign(byId("timeline"), { max: furthest, value: wanted === END ? shown.step : wanted });
  document.body.ariaBusy = String(busy !== null || playing);
}

const ACTIONS = {
  play: toggle,
  reset: () => go(0),
  back: () => go(here() - 1),
  step: () => go(here() + 1),
  epoch: () => go((Math.floor(here() / shown.perEpoch) + 1) * shown.perEpoch),
  finish: () => go(END),
};
const KEYS = { " ": "play", Home: "reset", ArrowLeft: "back", ArrowRight: "step", End: "finish" };

/** On a small screen the view is below its settings, so scroll down to it. */
function bringViewUp() {
  scrollBy(0, Math.max(0, document.querySelector("main").getBoundingClientRect().top));
}

for (const [id, action] of Object.entries(ACTIONS)) {
  byId(id).onclick = () => {
    if (byId("message")?.hidden !== false) bringViewUp();
    action();
  };
}
byId("timeline").oninput = (event) => go(event.target.valueAsNumber);

// A button that was clicked gives the focus back, so that Space plays. One that was reached with Tab keeps it.
document.addEventListener("click", ({ detail, target }) => {
  if (detail && !target.closest("dialog")) target.closest("button, summary")?.blur();
});

document.addEventListener("keydown", (event) => {
  const name = event.shiftKey && event.key === "ArrowRight" ? "epoch" : KEYS[event.key];
  const users = event.key === " " ? "input:not([type=range]), button, summary" : "input"; // of this key
  const taken = event.target.closest(`${users}, select, textarea, dialog`);
  if (!view || !name || taken || event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey)
    return;
  event.preventDefault();
  ACTIONS[name]();
});
