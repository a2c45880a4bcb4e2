// Draws values over time: the learning curves, and the energy of a recall.

import { axes, COLOURS, circle, figure, INK, line, sheet, stroke, text } from "./canvas.js";

/** Each curve is { name, x, y }, and has a panel of its own. With `upTo` it is drawn only so far. */
export function drawCurves(canvas, curves, otherwise = "") {
  const paper = sheet(canvas);
  if (!curves.length) return text(paper, otherwise, paper.width / 2, paper.height / 2);
  const shown = paper.height > 11 && paper.width > 12 ? curves : curves.slice(0, 1);
  const each = paper.height / shown.length;
  for (const [index, curve] of shown.entries()) {
    const box = { left: 3.2, top: index * each + 1.3, width: paper.width - 4.4, height: each - 2.7 };
    drawCurve(paper, box, curve, COLOURS[index ? 4 : 0]);
  }
}

function drawCurve(paper, box, { name, x, y, upTo = y.length }, ink) {
  const { pen } = paper;
  const known = y.filter((value) => value !== null);
  const [low, high] = [Math.min(0, ...known), Math.max(...known)];
  const up = [low < 0 ? low - 0.05 * (high - low) : 0, high > low ? high + 0.05 * (high - low) : low + 1];
  const { place } = axes(paper, box, [[x[0], Math.max(x.at(-1), x[0] + 1)], up], {
    whole: [true, known.every(Number.isInteger)],
  });
  const points = x
    .slice(0, upTo)
    .map((at, k) => [at, y[k]])
    .filter(([, value]) => value !== null);
  if (!points.length) return;
  stroke(pen, ink, 0.15, () => line(pen, points.map(place)));
  stroke(pen, ink, 0.26, () => circle(pen, ...place(points.at(-1)), 0.13));
  text(paper, `${name} ${figure(points.at(-1)[1], 4)}`, box.left + box.width, box.top - 0.7, {
    align: "right",
    ink: INK,
  });
}
