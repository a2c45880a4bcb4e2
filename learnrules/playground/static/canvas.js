// What every drawing shares: the style of the library's plots, a sharp canvas, and axes.

// biome-ignore format: a table
export const COLOURS = [
  "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00",
  "#56B4E9", "#F0E442", "#332288", "#882255", "#999933",
];
export const [INK, GREY, PALE] = ["#222222", "#666666", "#BBBBBB"];
export const [POSITIVE, NEGATIVE] = [COLOURS[0], COLOURS[4]];
export const colour = (index) => COLOURS[index % COLOURS.length];

// As [corners, turn, inner radius]: a circle, triangles, a square, a diamond, stars.
// biome-ignore format: a table
const SHAPES = [
  [0], [3, 0], [4, 0.5], [4, 0], [3, 0.5], [4, 0, 0.45], [4, 0.5, 0.45], [5, 0, 0.5], [3, 0.25], [3, 0.75], [5, 0],
];

/** Add the shape of a class to the path. Classes differ by shape as well as by colour. */
export function marker(pen, index, x, y, radius) {
  const [corners, turn, inner] = SHAPES[index % SHAPES.length];
  if (!corners) return circle(pen, x, y, radius);
  for (let k = 0; k < corners; k += inner ? 0.5 : 1) {
    const angle = (2 * Math.PI * (k + turn)) / corners;
    const reach = radius * (corners === 3 || inner ? 1.4 : 1.25) * (k % 1 ? inner : 1);
    pen[k ? "lineTo" : "moveTo"](x + reach * Math.sin(angle), y - reach * Math.cos(angle));
  }
  pen.closePath();
}

export function circle(pen, x, y, radius) {
  pen.moveTo(x + radius, y);
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

const pixelsOf = (canvas) =>
  [canvas.clientWidth, canvas.clientHeight].map((length) => Math.round(length * devicePixelRatio));
const isStretched = (canvas) => String(pixelsOf(canvas)) !== String([canvas.width, canvas.height]);

// Text beside a canvas can change its size after it was drawn. The page then redraws, as for a new window size.
const sizes = new ResizeObserver((changes) => {
  if (changes.some(({ target }) => target.clientWidth && isStretched(target)))
    dispatchEvent(new Event("resize"));
});

/** A cleared canvas with a pixel for each of the screen's. Lengths are in rem, so drawings grow with the text. */
export function sheet(canvas) {
  const page = getComputedStyle(document.documentElement);
  const rem = Number.parseFloat(page.fontSize);
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  if (isStretched(canvas)) [canvas.width, canvas.height] = pixelsOf(canvas);
  sizes.observe(canvas);
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.scale(rem * devicePixelRatio, rem * devicePixelRatio);
  pen.lineJoin = pen.lineCap = "round";
  pen.textBaseline = "middle";
  pen.font = `${0.86 * rem}px ${page.fontFamily}`;
  return { pen, rem, width: width / rem, height: height / rem };
}

/** Text is drawn at its true size, since browsers space very small fonts badly. */
export function text(
  { pen, rem },
  words,
  x,
  y,
  { align = "center", ink = GREY, turn = 0, halo = false } = {},
) {
  pen.save();
  pen.translate(x, y);
  pen.rotate(turn);
  pen.scale(1 / rem, 1 / rem);
  Object.assign(pen, { textAlign: align, fillStyle: ink, strokeStyle: "white", lineWidth: 0.7 * rem });
  if (halo) pen.strokeText(words, 0, 0);
  pen.fillText(words, 0, 0);
  pen.restore();
}

/** Stroke whatever `trace` adds to a new path. */
export function stroke(pen, ink, width, trace) {
  pen.beginPath();
  trace();
  Object.assign(pen, { strokeStyle: ink, lineWidth: width });
  pen.stroke();
}

export function line(pen, points) {
  for (const [k, [x, y]] of points.entries()) pen[k ? "lineTo" : "moveTo"](x, y);
}

export function figure(value, digits = 3) {
  const rounded = Number(value.toPrecision(digits));
  const plain = rounded === 0 || (Math.abs(rounded) >= 1e-3 && Math.abs(rounded) < 1e6);
  return (plain ? String(rounded) : rounded.toExponential()).replaceAll("-", "−");
}

export const shorten = (words, most) => (words.length > most ? `${words.slice(0, most - 1)}…` : words);

/** About so many round numbers between two limits. */
function ticks([low, high], about, least = 0) {
  const rough = (high - low) / Math.max(2, about);
  const power = 10 ** Math.floor(Math.log10(rough));
  const gap = Math.max(least, power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10));
  const first = Math.ceil(low / gap);
  return Array.from(
    { length: Math.min(30, Math.floor(high / gap) - first + 1) },
    (_, k) => (first + k) * gap,
  );
}

/** Draw the axes of a window [[left, right], [bottom, top]] in a box, and return the maps between the two. */
export function axes(paper, box, [across, up], { whole = [false, false], bare = false } = {}) {
  const { left, top, width, height } = box;
  const place = ([x, y]) => [
    left + (width * (x - across[0])) / (across[1] - across[0]),
    top + (height * (up[1] - y)) / (up[1] - up[0]),
  ];
  const value = ([x, y]) => [
    across[0] + ((x - left) / width) * (across[1] - across[0]),
    up[1] - ((y - top) / height) * (up[1] - up[0]),
  ];
  stroke(paper.pen, "#e9ecf0", 0.07, () => {
    for (const x of ticks(across, width / 3.5, Number(whole[0]))) {
      const [at] = place([x, 0]);
      line(paper.pen, [
        [at, top],
        [at, top + height],
      ]);
      text(paper, figure(x, 8), at, top + height + 0.75);
    }
    for (const y of bare ? [] : ticks(up, height / 2, Number(whole[1]))) {
      const [, at] = place([0, y]);
      line(paper.pen, [
        [left, at],
        [left + width, at],
      ]);
      text(paper, figure(y, 8), left - 0.35, at, { align: "right" });
    }
  });
  stroke(paper.pen, PALE, 0.07, () =>
    line(paper.pen, [
      [left, top],
      [left, top + height],
      [left + width, top + height],
    ]),
  );
  return { place, value, box, window: [across, up] };
}

/** Where a pointer is on a canvas, in rem. */
export function pointer(event) {
  const rem = Number.parseFloat(getComputedStyle(document.documentElement).fontSize);
  const { left, top } = event.currentTarget.getBoundingClientRect();
  return [(event.clientX - left) / rem, (event.clientY - top) / rem];
}

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
