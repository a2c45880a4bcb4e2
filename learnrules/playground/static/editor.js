// The plane of the Learn view, in which points are added, dragged and deleted, and its legend.

import * as address from "./address.js";
import { ARROWS, colour, marker, pointer, sheet } from "./canvas.js";
import { rerun } from "./clock.js";
import { useData } from "./data.js";
import { button, byId, element, write } from "./dom.js";
import { drawPlane } from "./plane.js";
import { asEntries, LETTERS, withDrawnPoints } from "./points.js";

const ERASER = -1;
const REACH = 0.8; // rem, within which a point is picked up
const canvas = byId("plane");

let sent; // the server's scene
let scene;
let frame;
let brush = 0;
let held = -1; // the row that is being dragged
let cursor = null; // the keyboard's place
let legendShown = "";

export function showScene(given) {
  sent = given;
  scene = withDrawnPoints(sent);
  frame = drawPlane(canvas, scene && { ...scene, cursor });
  canvas.classList.toggle("editable", Boolean(scene?.editable));
  const slice = scene?.features?.length > 2 ? "A slice, with the other inputs at their means." : "";
  write(
    byId("plane-hint"),
    scene?.editable ? "Click to add a point, drag to move, right-click to delete." : slice,
  );
  showLegend(scene?.classes ?? [], Boolean(scene?.editable));
}

/** Where points can be drawn, the legend also chooses their class. */
function showLegend(classes, editable) {
  const spare = editable && classes.length < LETTERS.length ? ["new"] : [];
  const names = [...classes, ...spare];
  if (brush >= names.length) brush = 0;
  const now = JSON.stringify([names, editable, innerWidth, innerHeight]);
  if (now !== legendShown) {
    legendShown = now;
    const tool = (name, value) =>
      button(name, () => choose(value), { className: "quiet", value, disabled: !editable });
    const tools = names.map(tool);
    byId("legend").replaceChildren(...tools, ...(editable ? [tool("erase", ERASER)] : []));
    for (const [k, made] of tools.entries()) {
      made.prepend(element("canvas"));
      const { pen } = sheet(made.firstChild);
      pen.fillStyle = colour(k);
      marker(pen, k, 0.5, 0.53, 0.36);
      pen.fill();
    }
    choose(brush);
  }
}

function choose(value) {
  brush = value;
  for (const tool of byId("legend").children)
    tool.ariaPressed = String(!tool.disabled && Number(tool.value) === brush);
}

/** Change the points. Those of a built-in set or a file become the user's own. */
function edit(change) {
  const [points, labels] = [[...scene.points], scene.points.map((_, row) => scene.labels?.[row] ?? 0)];
  change(points, labels);
  (address.has("points") ? address.set : useData)(asEntries(points, labels, scene.window));
  showScene(sent && { ...sent, wrong: [], current: [], classes: scene.tones ? sent.classes : [...LETTERS] });
  rerun();
}

function nearest([x, y]) {
  const distances = scene.points.map(frame.place).map((place) => Math.hypot(place[0] - x, place[1] - y));
  const least = Math.min(...distances);
  return least < (scene.points.length > 50 ? REACH / 2 : REACH) ? distances.indexOf(least) : -1;
}

function inside([x, y]) {
  const { left, top, width, height } = frame.box;
  return [Math.min(Math.max(x, left), left + width), Math.min(Math.max(y, top), top + height)];
}

function add(place) {
  edit((points, labels) => {
    points.push(frame.value(place));
    labels.push(Math.max(0, brush));
  });
}

function remove(row) {
  if (row < 0) return;
  edit((points, labels) => {
    points.splice(row, 1);
    labels.splice(row, 1);
  });
}

canvas.onpointerdown = (event) => {
  const place = pointer(event);
  if (!scene?.editable || String(inside(place)) !== String(place)) return;
  const row = nearest(place);
  if (event.button === 2 || event.shiftKey || brush === ERASER) return remove(row);
  if (row < 0) add(place);
  held = row < 0 ? scene.points.length - 1 : row;
  canvas.setPointerCapture(event.pointerId);
};
canvas.onpointermove = (event) => {
  if (held >= 0) edit((points) => points.splice(held, 1, frame.value(inside(pointer(event)))));
};
canvas.onlostpointercapture = () => {
  held = -1;
};
canvas.onmousedown = (event) => {
  event.preventDefault(); // a click does not take the arrow keys away from the clock
  document.activeElement.blur();
};
canvas.oncontextmenu = () => !scene?.editable;

canvas.onkeydown = (event) => {
  if (!scene?.editable) return;
  const place = frame.place(cursor ?? scene.window.map(([low, high]) => (low + high) / 2));
  const move = ARROWS[event.key] ?? [0, 0];
  const next = inside(place.map((at, axis) => at + (move[axis] * REACH) / 2));
  const row = nearest(place);
  if (event.key === "Enter") add(place);
  else if (event.key === "Delete" || event.key === "Backspace") remove(row);
  else if (!ARROWS[event.key]) return;
  else if (event.shiftKey && row >= 0) edit((points) => points.splice(row, 1, frame.value(next)));
  event.preventDefault();
  cursor = frame.value(next);
  showScene(sent);
};
canvas.onblur = () => {
  cursor = null;
  showScene(sent);
};
