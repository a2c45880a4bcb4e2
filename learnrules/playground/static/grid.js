// Patterns of 10 × 10 pixels, held as strings of zeros and ones: drawing them, and drawing on them.

import { unpack } from "./api.js";
import { ARROWS, COLOURS, NEGATIVE, POSITIVE, pointer, sheet, stroke } from "./canvas.js";

export const SIDE = 10;
export const BLANK = "0".repeat(SIDE * SIDE);
const OFF = [233, 236, 240]; // red, green and blue
const ON = [22, 40, 58];

export const withPixel = (pattern, index, bit) => pattern.slice(0, index) + bit + pattern.slice(index + 1);
export const flipped = (pattern, index) => withPixel(pattern, index, pattern[index] === "1" ? "0" : "1");

function square({ width, height }) {
  const size = Math.min(width, height);
  return { left: (width - size) / 2, top: (height - size) / 2, size, cell: size / SIDE };
}

/** The pixel `marked` gets a frame. */
export function drawGrid(canvas, pattern, marked = -1) {
  const paper = sheet(canvas);
  const { pen } = paper;
  const { left, top, cell } = square(paper);
  const gap = cell > 1 ? 0.06 : -0.02;
  const rectangle = (i) => [
    left + (i % SIDE) * cell + gap,
    top + Math.floor(i / SIDE) * cell + gap,
    cell - 2 * gap,
    cell - 2 * gap,
  ];
  for (let i = 0; i < SIDE * SIDE; i++) {
    const shade = Number(pattern[i]) || 0; // a unit's output may lie between 0 and 1
    pen.fillStyle = `rgb(${OFF.map((off, k) => Math.round(off + shade * (ON[k] - off)))})`;
    pen.fillRect(...rectangle(i));
  }
  if (marked >= 0 && marked < SIDE * SIDE)
    stroke(pen, COLOURS[1], 0.25, () => pen.rect(...rectangle(marked)));
  return { left, top, cell };
}

/** Let the pointer and the keyboard draw. Returns the function that shows the pattern. */
export function editGrid(canvas, get, set) {
  let cursor = 0;
  let paint = null; // the bit that a stroke lays down
  const show = () => drawGrid(canvas, get(), document.activeElement === canvas ? cursor : -1);

  function touch(event) {
    const { left, top, cell } = show();
    const [x, y] = pointer(event);
    const [column, row] = [Math.floor((x - left) / cell), Math.floor((y - top) / cell)];
    if (Math.min(column, row) < 0 || Math.max(column, row) >= SIDE) return;
    const index = row * SIDE + column;
    paint ??= flipped(get(), index)[index];
    if (get()[index] !== paint) set(withPixel(get(), index, paint));
  }

  canvas.onpointerdown = (event) => {
    paint = null;
    canvas.setPointerCapture(event.pointerId);
    touch(event);
  };
  canvas.onpointermove = (event) => canvas.hasPointerCapture(event.pointerId) && touch(event);
  canvas.onmousedown = (event) => {
    event.preventDefault(); // a click does not take the arrow keys away from the clock
    document.activeElement.blur();
  };
  canvas.onkeydown = (event) => {
    const move = ARROWS[event.key];
    if (move) cursor = (cursor + move[0] + move[1] * SIDE + SIDE * SIDE) % (SIDE * SIDE);
    else if (event.key === "Enter") set(flipped(get(), cursor));
    else return;
    event.preventDefault();
    show();
  };
  canvas.onfocus = canvas.onblur = show;
  return show;
}

/** A heat map of weights, as an image with a pixel for each. */
export function heatMap({ columns, values }) {
  const weights = unpack(values, Float32Array);
  const largest = weights.reduce((most, weight) => Math.max(most, Math.abs(weight)), 1e-30);
  const [plus, minus] = [POSITIVE, NEGATIVE].map((ink) =>
    ink.match(/\w\w/g).map((hex) => Number.parseInt(hex, 16)),
  );
  const image = new ImageData(columns, weights.length / columns);
  for (const [i, weight] of weights.entries()) {
    image.data.set([...(weight > 0 ? plus : minus), (255 * Math.abs(weight)) / largest], 4 * i);
  }
  const canvas = new OffscreenCanvas(image.width, image.height);
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

export function drawHeatMap(canvas, image) {
  const paper = sheet(canvas);
  const { left, top, size } = square(paper);
  paper.pen.imageSmoothingEnabled = false;
  paper.pen.drawImage(image, left, top, size, size);
}
