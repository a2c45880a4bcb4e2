// The first rows of the user's table, shown beside the controls that say how to read it.

import { call } from "./api.js";
import { byId, element } from "./dom.js";

let previewed = "null";

/** `source` names a file or a typed table. With null, the preview is taken away. */
export async function showPreview(source) {
  const asked = JSON.stringify(source);
  if (asked === previewed) return;
  previewed = asked;
  const { tables = [], choices = {}, error } = source ? await call("preview", source) : {};
  if (asked !== previewed) return;
  if (error) previewed = ""; // ask again with the next frame, which also tells the user what is wrong
  byId("preview").replaceChildren(...tables.map(table));
  for (const [name, values] of Object.entries(choices))
    byId(`data.${name}`)?.replaceChildren(...values.map((value) => new Option(value, value)));
}

function table({ title, header, rows }) {
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const lines = rows.map((row) => line("td", row));
  return element("table", {}, element("caption", {}, title), line("th", header), ...lines);
}
