// Makes one picture of the open view: its drawings and their titles, as and where they are on the screen.

import { element } from "./dom.js";

const MARGIN = 8; // pixels
const LEFT_OUT = ".key, .title button:not(.class)"; // a legend keeps its classes, and loses its tools

const onShow = (node) => node.getClientRects().length > 0 && getComputedStyle(node).visibility === "visible";
const all = (parent, selector) => [...parent.querySelectorAll(selector)].filter(onShow);

/** The smallest box around these elements, with a margin. */
function around(nodes) {
  const boxes = nodes.map((node) => node.getBoundingClientRect());
  const left = Math.min(...boxes.map((box) => box.left)) - MARGIN;
  const top = Math.min(...boxes.map((box) => box.top)) - MARGIN;
  const width = Math.max(...boxes.map((box) => box.right)) + MARGIN - left;
  const height = Math.max(...boxes.map((box) => box.bottom)) + MARGIN - top;
  return { left, top, width, height };
}

/** Write each word of a title where the page has it. */
function copyText(pen, title) {
  const texts = document.createTreeWalker(title, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const { data, parentElement } = texts.currentNode;
    if (!onShow(parentElement) || parentElement.closest(LEFT_OUT)) continue;
    const style = getComputedStyle(parentElement);
    pen.font = `${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
    pen.letterSpacing = style.letterSpacing === "normal" ? "0px" : style.letterSpacing;
    pen.fillStyle = style.color;
    for (const { 0: word, index } of data.matchAll(/\S+/g)) {
      const range = new Range();
      range.setStart(texts.currentNode, index);
      range.setEnd(texts.currentNode, index + word.length);
      const { left, top, height } = range.getBoundingClientRect();
      pen.fillText(style.textTransform === "uppercase" ? word.toUpperCase() : word, left, top + height / 2);
    }
  }
}

function copyCard(pen, card) {
  const { x, y, width, height } = card.getBoundingClientRect();
  pen.save();
  pen.clip(new Path2D(`M ${x} ${y} h ${width} v ${height} h ${-width} z`));
  for (const title of all(card, ".title")) copyText(pen, title);
  for (const canvas of all(card, "canvas")) {
    if (!canvas.width || !canvas.height || canvas.closest(LEFT_OUT)) continue;
    const box = canvas.getBoundingClientRect();
    pen.drawImage(canvas, box.x, box.y, box.width, box.height);
  }
  pen.restore();
}

/** A PNG with this caption at its foot, or null if nothing is drawn. */
export function picture(caption) {
  const cards = all(document, "main .card").filter((card) => all(card, "canvas").length);
  if (!cards.length) return null;
  const { left, top, width, height } = around(cards);
  const { fontSize, fontFamily, color } = getComputedStyle(document.body);
  const foot = 2 * Number.parseFloat(fontSize);
  const sheet = element("canvas", {
    width: width * devicePixelRatio,
    height: (height + foot) * devicePixelRatio,
  });
  const pen = sheet.getContext("2d");
  pen.fillStyle = "white";
  pen.fillRect(0, 0, sheet.width, sheet.height);
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: `${fontSize} ${fontFamily}`, fillStyle: color, textBaseline: "middle" });
  pen.fillText(caption, 2 * MARGIN, height + foot / 3, width - 4 * MARGIN);
  pen.translate(-left, -top);
  for (const card of cards) copyCard(pen, card);
  return new Promise((resolve) => sheet.toBlob(resolve));
}
