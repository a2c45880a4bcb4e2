// Drawn points, which the address holds as "0.5 1 A;2 0 B".

import * as address from "./address.js";

export const LETTERS = "ABCDEFGHIJ";

/** The scene to draw. Drawn points come from the address, so they follow the pointer without waiting. */
export function withDrawnPoints(scene) {
  if (!address.has("points")) return scene;
  const rows = address
    .get("points")
    .split(";")
    .map((point) => point.trim().split(" "));
  const valid = rows.filter(([, , letter]) => letter?.length === 1 && LETTERS.includes(letter));
  const [left, right, bottom, top] = (address.get("window") || "-2 2 -2 2").split(" ").map(Number);
  return {
    window: [
      [left, right],
      [bottom, top],
    ],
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
