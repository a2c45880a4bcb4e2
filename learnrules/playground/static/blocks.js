// Sets out a document of headings, sentences and tables. All of it is added as text.

import { element } from "./dom.js";

const TAGS = { heading: "h3", code: "pre", text: "p" };

export function showBlocks(box, blocks = []) {
  box.replaceChildren(
    ...blocks.map((block) =>
      block.kind === "table" ? table(block) : element(TAGS[block.kind], {}, block.text),
    ),
  );
}

/** A wide table scrolls by itself, also with the keyboard. */
function table({ header, rows, numeric }) {
  const line = (tag, cells) =>
    element(
      "tr",
      {},
      ...cells.map((text, k) => element(tag, { className: numeric[k] ? "number" : "" }, text)),
    );
  const head = element("thead", {}, line("th", header));
  const body = element("tbody", {}, ...rows.map((row) => line("td", row)));
  return element("div", { className: "wide" }, element("table", {}, head, body));
}
