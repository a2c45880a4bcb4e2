// The panel that chooses the data: a built-in set, a file, or drawn points.

import * as address from "./address.js";
import { call } from "./api.js";
import { refresh, restart } from "./clock.js";
import { buildControls, labelled } from "./controls.js";
import { byId, complain, element } from "./dom.js";

let menu;

/** The part of an experiment that names its data. */
export function source() {
  if (address.has("points")) return { points: address.get("points") };
  const options = address.group("data");
  if (address.has("file")) return { file: address.get("file"), name: address.get("name"), options };
  return { data: address.get("data"), options };
}

/** The part of a request that says how the data are seen. */
export const outlook = () => ({ axes: address.get("axes"), window: address.get("window") });

export function useData(entries) {
  address.clear("data");
  address.set({ data: null, file: null, name: null, points: null, window: null, axes: null, ...entries });
  openDataPanel(menu);
}

export function openDataPanel(given) {
  menu = given;
  const own = address.has("points") ? "your points" : address.has("file") ? address.get("name") : null;
  const options = Object.keys(menu.data).map((name) => new Option(name, name));
  byId("data").replaceChildren(
    ...(own === null ? [] : [new Option(own, "own")]),
    ...options,
    new Option("blank: draw your own", "blank"),
  );
  byId("data").value = own === null ? address.get("data") : "own";
  const controls = own === null ? menu.data[address.get("data")] : address.has("file") ? menu.reading : [];
  buildControls(byId("options"), Array.isArray(controls) ? controls : [], "data", () => {
    address.set({ axes: null });
    restart();
  });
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

async function upload(file) {
  if (!file) return;
  if (address.get("view") === "remember")
    return complain("Files go to Learn or Compare. Here, draw the patterns.");
  if (file.size > menu.most.bytes) {
    return complain(
      `${file.name} is over the playground's limit of ${menu.most.bytes / 1e6} MB. Use the command line.`,
    );
  }
  const answer = await call(`upload?name=${encodeURIComponent(file.name)}`, file);
  if (answer.error) return complain(answer.error);
  const known = answer.file === address.get("file"); // a link was waiting for this very file
  if (!known) useData({ file: answer.file, name: file.name });
  (known ? refresh : restart)();
}

byId("data").onchange = ({ target: { value } }) => {
  useData(value === "blank" ? { points: "", window: "-2 2 -2 2" } : { data: value });
  restart();
};
byId("open").onclick = () => byId("file").click();
byId("file").onchange = ({ target }) => {
  upload(target.files[0]);
  target.value = "";
};
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") upload(event.dataTransfer.files[0]);
  });
}
