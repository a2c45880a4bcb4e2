// Tints the plane by the network's answer, and draws the borders, by marching squares.
//
// The server says whose each point of a grid is, and by what lead. A border crosses between two points where
// the lead, taken as falling in a straight line, is zero.

import { unpack } from "./api.js";
import { GREY, INK } from "./canvas.js";

const traced = new WeakMap(); // for each pen, its last paths: many steps change no answer

export function drawRegions(pen, box, regions, colourOf) {
  const key = [...Object.values(box), regions.owner, regions.lead].join();
  if (traced.get(pen)?.key !== key) traced.set(pen, { key, ...trace(box, regions) });
  const { areas, border } = traced.get(pen);
  for (const [k, area] of areas) {
    pen.fillStyle = `${colourOf(k)}30`;
    pen.fill(area);
  }
  Object.assign(pen, { strokeStyle: regions.named ? INK : GREY, lineWidth: regions.named ? 0.14 : 0.06 });
  pen.stroke(border);
}

function trace({ left, top, width, height }, regions) {
  const { side } = regions;
  const owner = unpack(regions.owner, Uint8Array);
  const lead = regions.lead ? unpack(regions.lead, Float32Array) : new Float32Array(owner.length).fill(1);
  const [wide, high] = [width / (side - 1), height / (side - 1)];
  const place = (i) => [left + (i % side) * wide, top + height - Math.floor(i / side) * high];
  const border = new Path2D();

  /** The part of a mixed cell that is k's. */
  function cut(area, corners, k) {
    const [outline, crossings] = [[], []];
    for (const [n, from] of corners.entries()) {
      const to = corners[(n + 1) % 4];
      if (owner[from] === k) outline.push(place(from));
      if ((owner[from] === k) === (owner[to] === k)) continue;
      const [a, b, share] = [place(from), place(to), lead[from] / (lead[from] + lead[to])];
      crossings.push([a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1])]);
      outline.push(crossings.at(-1));
    }
    for (const [n, point] of outline.entries()) area[n ? "lineTo" : "moveTo"](...point);
    if (owner[corners[0]] !== k) crossings.push(crossings.shift()); // so that each pair leaves and comes back
    for (const [n, point] of crossings.entries()) border[n % 2 ? "lineTo" : "moveTo"](...point);
  }

  const areas = new Map([...new Set(owner)].map((k) => [k, new Path2D()]));
  for (let row = 0; row < side - 1; row++) {
    let start = row * side; // of a stretch of cells with one owner, which is drawn as one rectangle
    for (let i = start; i < (row + 1) * side; i++) {
      const last = i % side === side - 1;
      const k = owner[i];
      if (!last && owner[i + 1] === k && owner[i + side] === k && owner[i + side + 1] === k) continue;
      if (i > start) areas.get(owner[start]).rect(...place(start), (i - start) * wide, -high);
      start = i + 1;
      const corners = last ? [] : [i, i + 1, i + side + 1, i + side];
      for (const each of new Set(corners.map((corner) => owner[corner]))) cut(areas.get(each), corners, each);
    }
  }
  return { areas, border };
}
