// Draws the units and their weights: thick for large, blue for positive, and red dashes for negative.

import {
  circle,
  figure,
  GREY,
  INK,
  line,
  NEGATIVE,
  PALE,
  POSITIVE,
  sheet,
  shorten,
  stroke,
  text,
} from "./canvas.js";

export function drawNetwork(canvas, network, otherwise) {
  const paper = sheet(canvas);
  if (!network) return text(paper, otherwise, paper.width / 2, paper.height / 2);
  const layers = network.ring ? ring(paper, network) : columns(paper, network);
  const links = [];
  for (const [index, weights] of network.weights.entries()) {
    const [senders, receivers] = network.ring ? [layers[0], layers[0]] : layers.slice(index);
    for (const [k, row] of weights.entries()) {
      const values = network.ring
        ? row.slice(0, k)
        : network.biases
          ? [...row, network.biases[index][k]]
          : row;
      for (const [j, weight] of values.entries()) links.push({ from: senders[j], to: receivers[k], weight });
    }
  }
  drawLinks(
    paper,
    links.filter((link) => link.weight !== null),
  );
  for (const unit of layers.flat()) drawUnit(paper, unit);
  for (const [index, size] of network.sizes.entries()) {
    const drawn = network.names[index].length;
    const x = network.ring ? paper.width / 2 : layers[index][0].x;
    if (drawn < size)
      text(paper, `${drawn} of ${size}`, Math.min(Math.max(x, 2.2), paper.width - 2.2), paper.height - 0.45);
  }
}

/** A layer that feeds biased units ends in a unit whose output is always 1. */
function columns({ width, height }, { names, sizes, biases }) {
  const room = height - (sizes.some((size, k) => size > names[k].length) ? 1 : 0);
  const left = names[0].some((name) => name.length > 3) || names[0].length > 8 ? 7 : 1.5;
  return names.map((layer, index) => {
    const all = biases && index < names.length - 1 ? [...layer, "1"] : layer;
    const gap = Math.min(7, room / all.length);
    return all.map((name, k) => ({
      name,
      x: left + ((width - left - 1.5) * index) / (names.length - 1),
      y: room / 2 + gap * (k - (all.length - 1) / 2),
      radius: Math.min(1.15, 0.42 * gap),
      constant: k === layer.length,
      beside: index === 0 && left > 2 && k < layer.length,
    }));
  });
}

function ring({ width, height }, { names: [names] }) {
  const reach = Math.min(width, height - 1.5) / 2 - 1.2;
  const radius = Math.min(1.15, (2.6 * reach) / names.length);
  const angle = (k) => (2 * Math.PI * k) / names.length;
  const at = (k) => ({
    x: width / 2 + reach * Math.sin(angle(k)),
    y: height / 2 - reach * Math.cos(angle(k)),
  });
  return [names.map((name, k) => ({ name: shorten(name, 3), radius, ...at(k) }))];
}

function drawLinks(paper, links) {
  const { pen } = paper;
  const largest = Math.max(1, ...links.map((link) => Math.abs(link.weight)));
  const few = links.length <= 9;
  pen.lineCap = "butt";
  for (const { from, to, weight } of links) {
    const strength = Math.abs(weight) / largest;
    pen.globalAlpha = few ? 1 : 0.25 + 0.7 * strength;
    pen.setLineDash(weight < 0 && few ? [0.6, 0.25] : []);
    const ink = weight > 0 ? POSITIVE : weight < 0 ? NEGATIVE : PALE;
    stroke(pen, ink, 0.06 + strength * (few ? 0.35 : 0.2), () =>
      line(pen, [
        [from.x, from.y],
        [to.x, to.y],
      ]),
    );
  }
  pen.globalAlpha = 1;
  pen.setLineDash([]);
  for (const { from, to, weight } of few ? links : []) {
    const [x, y] = [from.x + 0.28 * (to.x - from.x), from.y + 0.28 * (to.y - from.y)];
    text(paper, figure(weight), x, y, { ink: INK, halo: true });
  }
}

function drawUnit(paper, { name, x, y, radius, constant, beside }) {
  const { pen } = paper;
  stroke(pen, constant ? PALE : INK, 0.18, () => circle(pen, x, y, radius));
  pen.fillStyle = constant ? "#f2f4f7" : "white";
  pen.fill();
  if (beside) text(paper, shorten(name, 12), x - radius - 0.3, y, { align: "right", ink: INK });
  else if (radius > 0.75) text(paper, name, x, y, { ink: constant ? GREY : INK });
}
