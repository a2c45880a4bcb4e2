// Starts the page, and switches between its views.

import * as address from "./address.js";
import { call, working } from "./api.js";
import * as clock from "./clock.js";
import * as compare from "./compare.js";
import { byId, element } from "./dom.js";
import * as exercise from "./exercise.js";
import * as learn from "./learn.js";
import { complain } from "./message.js";
import * as remember from "./remember.js";
import { takeAway } from "./takeaway.js";
import "./typing.js";

const VIEWS = { learn, compare, remember, exercise };
const tabs = document.querySelectorAll("nav button");
const menu = await call("menu");
let view;

function open() {
  const name = Object.hasOwn(VIEWS, address.get("view")) ? address.get("view") : "learn";
  for (const part of document.querySelectorAll("[data-views]"))
    part.hidden = !part.dataset.views.includes(name);
  for (const tab of tabs) tab.ariaCurrent = String(tab.value === name);
  complain();
  working("");
  view = VIEWS[name];
  if (!view.show) clock.close(); // an exercise has no steps to play
  view.open(menu);
  if (view.show) clock.open(view);
}

function follow() {
  address.read();
  open();
}

function undo() {
  if (!address.canUndo()) return;
  address.undo();
  byId("undo").disabled = !address.canUndo();
  open();
}

function listBroken(plugins) {
  const items = plugins.map(({ name, error }) => element("li", {}, element("b", {}, name), `: ${error}`));
  document.querySelector("#broken ul").replaceChildren(...items);
  byId("broken").hidden = !plugins.length;
}

listBroken(menu.broken ?? []);
if (menu.error) complain(menu.error);
else {
  for (const tab of tabs) {
    tab.onclick = () => {
      address.set({ view: tab.value, at: null });
      open();
    };
  }
  byId("take").onclick = async () => {
    await clock.pause();
    await clock.refresh(); // a server that was restarted catches up
    takeAway(view.runs());
  };
  byId("undo").onclick = undo;
  addEventListener("edited", () => {
    byId("undo").disabled = false;
  });
  addEventListener("keydown", ({ key, ctrlKey, metaKey, target }) => {
    if (key === "z" && (ctrlKey || metaKey) && !target.closest("input[type=text], textarea, dialog")) undo();
  });
  addEventListener("hashchange", follow);
  addEventListener("resize", clock.refresh);
  follow();
}
