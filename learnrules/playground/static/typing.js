// The dialog in which a table is typed or pasted. The address holds the table, so a link does too.

import * as address from "./address.js";
import { restart } from "./clock.js";
import { limits, useData } from "./data.js";
import { byId, count, download, write } from "./dom.js";

const box = byId("table");
let opened = ""; // the address's table when the dialog was last opened

byId("type").onclick = () => {
  if (address.has("table") && address.get("table") !== opened) box.value = address.get("table");
  opened = address.get("table"); // what was typed since then, and not used, is still in the box
  write(byId("table-problem"), "");
  byId("typing").showModal();
  box.focus();
};

function problemWith(table) {
  if (!table.trim()) return "The table is empty. Type or paste some rows.";
  if (table.length <= limits().table) return "";
  return `A link can hold ${count(limits().table)} characters. Save this table, and open it with File…`;
}

byId("use-table").onclick = () => {
  const table = box.value.replace(/^\n+|\n+$/g, "");
  write(byId("table-problem"), problemWith(table));
  if (problemWith(table)) return;
  byId("typing").close();
  byId("type").blur(); // so that Space plays
  useData({ table });
  restart();
};

byId("save-table").onclick = () => download(new Blob([box.value]), "table.csv");

byId("leave-table").onclick = () => byId("typing").close();
