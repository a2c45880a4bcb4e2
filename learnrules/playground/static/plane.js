// Draws a scene: the data in the plane, with the network's boundary, prototypes or weight vectors.

import {
  axes,
  COLOURS,
  circle,
  colour,
  GREY,
  INK,
  line,
  marker,
  sheet,
  shorten,
  stroke,
  text,
} from "./canvas.js";
import { drawRegions } from "./regions.js";

/** `scene.tones` gives each class its colour and shape. Returns the maps between data and canvas. */
export function drawPlane(canvas, scene) {
  const paper = sheet(canvas);
  if (!scene) return null;
  const { pen } = paper;
  const box = { left: 3.2, top: 0.4, width: paper.width - 3.9, height: paper.height - 2.7 };
  const frame = axes(paper, box, scene.arrows ? toScale(scene.window, box) : scene.window, {
    bare: !scene.names[1],
  });
  const { place } = frame;
  text(paper, shorten(scene.names[0], 40), box.left + box.width / 2, paper.height - 0.5, { ink: INK });
  text(paper, shorten(scene.names[1], 30), 0.5, box.top + box.height / 2, { ink: INK, turn: -Math.PI / 2 });
  pen.beginPath();
  pen.rect(box.left, box.top, box.width, box.height);
  pen.clip();

  const tone = (k) => scene.tones?.[k] ?? k;
  if (scene.regions) {
    drawRegions(pen, box, scene.regions, (k) => (scene.regions.named ? colour(tone(k)) : "#ffffff"));
  }
  const radius = Math.min(
    0.6,
    Math.max(0.16, Math.min(box.width, box.height) / 6 / scene.points.length ** 0.45),
  );
  drawPoints(pen, scene.points.map(place), scene.labels, radius);
  stroke(pen, INK, radius / 5, () => {
    for (const row of scene.wrong ?? [])
      if (scene.points[row]) circle(pen, ...place(scene.points[row]), 1.75 * radius);
  });
  if (scene.line) stroke(pen, COLOURS[4], 0.2, () => line(pen, scene.line.map(place)));
  stroke(pen, COLOURS[4], 0.14, () => {
    for (const [[left, bottom], [right, top]] of (scene.boxes ?? []).map((corners) => corners.map(place)))
      pen.rect(left, top, right - left, bottom - top);
  });
  if (scene.units) drawUnits(pen, scene.units.map(place), scene.lattice ?? []);
  if (scene.arrows) drawArrows(paper, scene.arrows.map(place));
  stroke(pen, `${COLOURS[2]}99`, 0.3, () => {
    for (const point of scene.current ?? []) circle(pen, ...place(point), 1.75 * radius + 0.35);
  });
  if (scene.cursor) stroke(pen, INK, 0.1, () => cross(pen, place(scene.cursor), 0.9));
  drawNote(paper, box, scene.note);
  canvas.ariaDescription = scene.note ?? "";
  return frame;
}

/** A sentence along the top of the plane, unless that is so small that it would hide the points. */
function drawNote(paper, box, note = "") {
  const lines = note.match(new RegExp(`\\S.{0,${Math.floor(box.width / 0.5)}}(?= |$)`, "g")) ?? [];
  if (lines.length > 2) return;
  for (const [k, words] of lines.entries())
    text(paper, words, box.left + 0.4, box.top + 0.8 + 1.1 * k, { align: "left", ink: INK, halo: true });
}

/** A window widened until both axes have one scale, so that right angles look right. */
function toScale(window, { width, height }) {
  const unit = Math.max((window[0][1] - window[0][0]) / width, (window[1][1] - window[1][0]) / height);
  return window.map(([low, high], axis) =>
    [-1, 1].map((side) => (low + high + side * unit * [width, height][axis]) / 2),
  );
}

function drawPoints(pen, places, labels, radius) {
  Object.assign(pen, { strokeStyle: "white", lineWidth: radius / 4 });
  for (const [row, [x, y]] of places.entries()) {
    pen.fillStyle = labels ? colour(labels[row]) : `${GREY}66`;
    pen.beginPath();
    marker(pen, labels ? labels[row] : 0, x, y, radius);
    pen.fill();
    if (places.length <= 50) pen.stroke();
  }
}

function cross(pen, [x, y], reach) {
  line(pen, [
    [x - reach, y],
    [x + reach, y],
  ]);
  line(pen, [
    [x, y - reach],
    [x, y + reach],
  ]);
}

function drawUnits(pen, places, lattice) {
  stroke(pen, `${INK}99`, 0.08, () => {
    for (const [a, b] of lattice) line(pen, [places[a], places[b]]);
  });
  const reach = places.length > 30 ? 0.18 : 0.38;
  for (const [ink, width] of [
    ["white", 0.9 * reach],
    [INK, 0.45 * reach],
  ]) {
    stroke(pen, ink, width, () => {
      for (const point of places) cross(pen, point, reach);
    });
  }
}

function drawArrows(paper, [origin, ...tips]) {
  for (const [k, tip] of tips.entries()) {
    const angle = Math.atan2(tip[1] - origin[1], tip[0] - origin[0]);
    const from = (turn, length) => [
      tip[0] + length * Math.cos(angle + turn),
      tip[1] + length * Math.sin(angle + turn),
    ];
    stroke(paper.pen, COLOURS[4], 0.22, () => {
      line(paper.pen, [origin, tip]);
      line(paper.pen, [from(2.7, 0.7), tip, from(-2.7, 0.7)]);
    });
    text(paper, tips.length > 1 ? `w${k + 1}` : "w", ...from(0, 0.9), { ink: INK, halo: true });
  }
}
