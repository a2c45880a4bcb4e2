// Drawn points, which the address holds as "0.5 1 A;2 0 B".

import * as address from "./address.js";

export const LETTERS = "ABCDEFGHIJ";

function drawnRows() {
  const rows = address
    .get("points")
    .split(";")
    .map((point) => point.trim().split(" "));
  return rows.filter(([, , letter]) => letter?.length === 1 && LETTERS.includes(letter));
}

/** The address's window, as [[left, right], [bottom, top]], widened until it holds every point. */
export function drawnWindow() {
  const limits = (address.get("window") || "-2 2 -2 2").split(" ").map(Number);
  return [0, 1].map((axis) => {
    const [low, high] = limits.slice(2 * axis);
    const values = drawnRows()
      .map((row) => Number(row[axis]))
      .filter(Number.isFinite);
    const [least, most] = [Math.min(low, ...values), Math.max(high, ...values)];
    const room = 0.05 * (most - least);
    return [least < low ? least - room : low, most > high ? most + room : high];
  });
}

/** The scene to draw. Drawn points come from the address, so they follow the pointer without waiting. */
export function withDrawnPoints(scene) {
  if (!address.has("points")) return scene;
  const valid = drawnRows();
  return {
    window: drawnWindow(),
    names: ["x1", "x2"],
    ...scene,
    points: valid.map(([x, y]) => [Number(x), Number(y)]),
    labels: valid.map(([, , letter]) => LETTERS.indexOf(letter)),
    tones: scene?.classes.map((letter) => LETTERS.indexOf(letter)),
    classes: [...LETTERS.slice(0, Math.max(1, ...valid.map(([, , letter]) => LETTERS.indexOf(letter))) + 1)],
    editable: true,
  };
}

/** The entries of the address for these points, rounded to what a pointer can tell apart. */
export function asEntries(points, labels, window) {
  const digits = window.map(([low, high]) =>
    Math.min(20, Math.max(0, 3 - Math.floor(Math.log10(high - low)))),
  );
  const round = (value, axis) => Number(value.toFixed(digits[axis]));
  return {
    points: points.map((point, row) => [...point.map(round), LETTERS[labels[row]]].join(" ")).join(";"),
    window: window.flatMap((limits, axis) => limits.map((limit) => round(limit, axis))).join(" "),
  };
}
