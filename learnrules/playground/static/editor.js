// A plane in which points are added, dragged and deleted: by mouse, by finger or from the keyboard.

import * as address from "./address.js";
import { ARROWS, pointer } from "./canvas.js";
import { rerun } from "./clock.js";
import { showDataMenu, useData } from "./data.js";
import { brush, ERASER } from "./legend.js";
import { drawPlane } from "./plane.js";
import { asEntries, LETTERS, withDrawnPoints } from "./points.js";

const REACH = 0.8; // rem, within which a point is picked up
const FINGER = 1.5; // the same for a finger
const HOLD = 300; // milliseconds for which a finger rests on a point to pick it up
const EDGE = 0.2; // rem between a dragged point and the edge of the plane

/** A line to show under a plane. */
export function hint(scene) {
  if (!scene?.editable)
    return scene?.features?.length > 2 ? "A slice, with the other inputs at their means." : "";
  if (matchMedia("(pointer: coarse)").matches) return "Tap to add a point. Hold a point to move it.";
  return "Click to add a point, drag to move, right-click to delete.";
}

/** Let the user edit the points on this canvas. Returns the function that shows a scene from the server. */
export function editPlane(canvas) {
  let sent;
  let scene;
  let frame;
  let held = -1; // the row that is being dragged
  let finger = null; // one that has touched the plane, and may yet tap, hold or swipe
  let cursor = null; // the keyboard's place

  function show(given) {
    sent = given;
    scene = withDrawnPoints(sent);
    frame = drawPlane(canvas, scene && { ...scene, cursor });
    canvas.classList.toggle("editable", Boolean(scene?.editable));
  }

  /** Change the points. Those of a built-in set or a file become the user's own, in the window that is on show. */
  function edit(change) {
    const [points, labels] = [[...scene.points], scene.points.map((_, row) => scene.labels?.[row] ?? 0)];
    change(points, labels);
    (address.has("points") ? address.set : useData)(asEntries(points, labels, frame.window));
    showDataMenu();
    show(sent && { ...sent, wrong: [], current: [], classes: scene.tones ? sent.classes : [...LETTERS] });
    rerun();
  }

  function nearest([x, y], reach = scene.points.length > 50 ? REACH / 2 : REACH) {
    const distances = scene.points.map(frame.place).map((place) => Math.hypot(place[0] - x, place[1] - y));
    const least = Math.min(...distances);
    return least < reach ? distances.indexOf(least) : -1;
  }

  function inside([x, y], edge = EDGE) {
    const { left, top, width, height } = frame.box;
    const between = (value, low, high) => Math.min(Math.max(value, low + edge), high - edge);
    return [between(x, left, left + width), between(y, top, top + height)];
  }

  function add(place) {
    edit((points, labels) => {
      points.push(frame.value(inside(place)));
      labels.push(Math.max(0, brush));
    });
  }

  function move(row, place) {
    edit((points) => points.splice(row, 1, frame.value(inside(place))));
  }

  function remove(row) {
    if (row < 0) return;
    edit((points, labels) => {
      points.splice(row, 1);
      labels.splice(row, 1);
    });
  }

  function press(event, place) {
    const row = nearest(place);
    if (event.button === 2 || event.shiftKey || brush === ERASER) return remove(row);
    if (row < 0) add(place);
    held = row < 0 ? scene.points.length - 1 : row;
    canvas.setPointerCapture(event.pointerId);
  }

  /** A finger changes nothing at first, since it may be scrolling the page. */
  function touch(place) {
    const pickUp = () => {
      held = nearest(place, FINGER);
      if (held >= 0) forgetFinger();
    };
    finger = { place, timer: brush === ERASER ? null : setTimeout(pickUp, HOLD) };
  }

  function forgetFinger() {
    clearTimeout(finger?.timer);
    finger = null;
  }

  canvas.onpointerdown = (event) => {
    const place = pointer(event);
    forgetFinger();
    if (!scene?.editable || !event.isPrimary || String(inside(place, 0)) !== String(place)) return;
    if (event.pointerType === "mouse") press(event, place);
    else touch(place);
  };
  canvas.onpointermove = (event) => {
    const [x, y] = pointer(event);
    if (held >= 0) move(held, [x, y]);
    else if (finger && Math.hypot(x - finger.place[0], y - finger.place[1]) > REACH) forgetFinger();
  };
  canvas.onpointerup = () => {
    if (finger && brush === ERASER) remove(nearest(finger.place, FINGER));
    else if (finger && nearest(finger.place) < 0) add(finger.place);
    letGo();
  };
  canvas.onpointercancel = canvas.onlostpointercapture = letGo;
  function letGo() {
    held = -1;
    forgetFinger();
  }
  // The page does not scroll under a point that is held.
  canvas.addEventListener("touchmove", (event) => held >= 0 && event.preventDefault(), { passive: false });
  canvas.onmousedown = (event) => {
    event.preventDefault(); // a click does not take the arrow keys away from the clock
    document.activeElement.blur();
  };
  canvas.oncontextmenu = () => !scene?.editable;

  canvas.onkeydown = (event) => {
    if (!scene?.editable) return;
    const place = frame.place(cursor ?? scene.window.map(([low, high]) => (low + high) / 2));
    const way = ARROWS[event.key] ?? [0, 0];
    const next = inside(place.map((at, axis) => at + (way[axis] * REACH) / 2));
    const row = nearest(place);
    if (event.key === "Enter") add(place);
    else if (event.key === "Delete" || event.key === "Backspace") remove(row);
    else if (!ARROWS[event.key]) return;
    else if (event.shiftKey && row >= 0) move(row, next);
    event.preventDefault();
    cursor = frame.value(next);
    show(sent);
  };
  canvas.onblur = () => {
    cursor = null;
    show(sent);
  };
  return show;
}
