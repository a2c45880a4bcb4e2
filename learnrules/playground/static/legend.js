// The legend of a plane. Where points can be drawn, it also chooses their class, or the eraser.

import { colour, marker, sheet } from "./canvas.js";
import { button, element } from "./dom.js";
import { LETTERS } from "./points.js";

export const ERASER = -1;
export let brush = 0; // the class of the next point

const shown = new WeakMap(); // what each legend says

export function showLegend(box, scene) {
  const { classes = [], editable = false } = scene ?? {};
  const names = editable && classes.length < LETTERS.length ? [...classes, "new"] : classes;
  if (brush >= names.length) brush = 0;
  const now = JSON.stringify([names, editable, innerWidth, innerHeight]);
  if (now !== shown.get(box)) {
    shown.set(box, now);
    const tool = (name, value) =>
      button(name, () => choose(box, value), { className: "quiet", value, disabled: !editable });
    const tools = names.map(tool);
    box.replaceChildren(...tools, ...(editable ? [tool("erase", ERASER)] : []));
    tools.forEach(addMarker);
    for (const each of [...box.children].slice(0, classes.length)) each.classList.add("class");
  }
  choose(box, brush);
}

function addMarker(tool, k) {
  tool.prepend(element("canvas"));
  const { pen } = sheet(tool.firstChild);
  pen.fillStyle = colour(k);
  marker(pen, k, 0.5, 0.53, 0.36);
  pen.fill();
}

function choose(box, value) {
  brush = value;
  for (const tool of box.children) tool.ariaPressed = String(!tool.disabled && Number(tool.value) === brush);
}
