// The panel that chooses the data: a built-in set, drawn points, a typed table or a file.

import * as address from "./address.js";
import { refresh, restart } from "./clock.js";
import { buildControls, labelled } from "./controls.js";
import { byId, element } from "./dom.js";
import { drawnWindow } from "./points.js";
import { showPreview } from "./preview.js";

const ENTRIES = ["data", "points", "window", "table", "file", "name", "axes"]; // of the address, about the data

let menu;
let earlier = []; // the entries of the user's own data, which stay in the menu when other data are chosen

export const ownTable = () => address.has("table") || address.has("file");
export const limits = () => menu.most;

/** The part of an experiment that names its data. */
export function source() {
  if (address.has("points")) return { points: address.get("points") };
  const options = address.group("data");
  if (address.has("table")) return { table: address.get("table"), options };
  if (address.has("file")) return { file: address.get("file"), name: address.get("name"), options };
  return { data: address.get("data"), options };
}

/** The part of a request that says how the data are seen. */
export function outlook() {
  return { axes: address.get("axes"), window: address.has("points") ? drawnWindow().flat().join(" ") : "" };
}

function present() {
  const names = [...ENTRIES, ...Object.keys(address.group("data")).map((name) => `data.${name}`)];
  return Object.fromEntries(names.filter(address.has).map((name) => [name, address.get(name)]));
}

const content = ({ points, table, file }) => points ?? table ?? file; // nothing, for a built-in set
const otherThanPresent = () => earlier.filter((entries) => content(entries) !== content(present()));

function title({ points, table, name }) {
  if (points !== undefined) return `your points (${points.split(";").filter(Boolean).length})`;
  return table === undefined ? name : `your table (${table.split("\n").length} lines)`;
}

export function useData(entries) {
  if (content(present())) earlier = [present(), ...otherThanPresent()];
  address.clear("data");
  address.set({ ...Object.fromEntries(ENTRIES.map((name) => [name, null])), ...entries });
  openDataPanel(menu);
}

export function openDataPanel(given) {
  menu = given;
  showDataMenu();
  buildControls(byId("options"), dataControls(), "data", () => {
    address.set({ axes: null });
    restart();
  });
  showPreview(null);
}

export function showDataMenu() {
  const own = content(present()) === undefined ? [] : [new Option(title(present()), "own")];
  const kept = otherThanPresent().map((entries, k) => new Option(title(entries), `earlier ${k}`));
  const builtIn = Object.keys(menu.data).map((name) => new Option(name, name));
  byId("data").replaceChildren(...own, ...kept, ...builtIn, new Option("blank: draw your own", "blank"));
  byId("data").value = own.length ? "own" : address.get("data");
}

/** A table has many options. Those that are not set are folded away, until a message names one. */
function dataControls() {
  if (address.has("points")) return [];
  const isMain = (name) => name === "target" || address.has(`data.${name}`);
  if (ownTable()) return menu.reading.map((about) => ({ ...about, main: isMain(about.name) }));
  return Object.hasOwn(menu.data, address.get("data")) ? menu.data[address.get("data")] : [];
}

let axesShown = "";

/** With more than two inputs, the plane is a slice along two of them. */
export function showAxes({ features = [], axes = [] } = {}) {
  const now = JSON.stringify([features, axes]);
  if (now === axesShown) return;
  axesShown = now;
  const selects = (features.length > 2 ? axes : []).map((chosen, k) => {
    const options = features.map((name, place) => new Option(name, place + 1, false, place === chosen));
    const onchange = ({ target }) => {
      const pair = axes.with(k, target.value - 1);
      address.set({
        axes: (pair[0] === pair[1] ? axes.toReversed() : pair).map((place) => place + 1).join(),
      });
      refresh();
    };
    return labelled(["across", "up"][k], element("select", { onchange }, ...options));
  });
  byId("axes").replaceChildren(...selects);
}

byId("data").onchange = ({ target: { value } }) => {
  if (value.startsWith("earlier ")) useData(otherThanPresent()[Number(value.split(" ")[1])]);
  else useData(value === "blank" ? { points: "", window: "-2 2 -2 2" } : { data: value });
  restart();
};
