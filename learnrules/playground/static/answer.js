// The table that a student fills in. Its cells live in the address, as "0.1|0.2;0.3|0.4".

import * as address from "./address.js";
import { button, byId, element } from "./dom.js";

const MINUS = /^\s*[-−–]/;

let key; // the table's entry in the address
let boxes = []; // a list of inputs for each step
let focused;

export const cells = () => boxes.map((row) => row.map((box) => box.value));

function saved() {
  const rows = address.get(key).split(";");
  return rows.map((row) => row.split("|"));
}

/** Cells outside the present table are kept, so that a mistyped exercise loses no work. */
function save(step, column, text) {
  const rows = saved();
  rows[step] ??= [];
  rows[step][column] = text.replace(/[;|]/g, " ");
  address.set({ [key]: Array.from(rows, (row = []) => row.join("|")).join(";") });
}

export function showTable({ columns, steps, start }, entry, edited) {
  key = entry;
  const before = saved();
  const box = (step, column) => {
    const input = element("input", {
      type: "text",
      inputMode: "decimal",
      maxLength: 30,
      size: 6,
      autocomplete: "off",
      ariaLabel: `Step ${step + 1}, ${columns[column]}`,
      value: before[step]?.[column] ?? "",
    });
    input.oninput = () => {
      save(step, column, input.value);
      input.ariaInvalid = null;
      showVerdict(step);
      edited();
    };
    input.onfocus = () => {
      focused = input;
    };
    input.onkeydown = (event) => move(event, step, column);
    return input;
  };
  boxes = Array.from({ length: steps }, (_, step) => columns.map((_, column) => box(step, column)));
  focused = undefined;

  const line = (name, parts) =>
    element("tr", {}, element("th", { scope: "row" }, name), ...parts.map((part) => element("td", {}, part)));
  const names = ["step", ...columns].map((name) => element("th", { scope: "col" }, name));
  byId("answer").replaceChildren(
    element("thead", {}, element("tr", {}, ...names), ...(start ? [line("start", start)] : [])),
    element("tbody", {}, ...boxes.map((row, step) => line(step + 1, row))),
  );
}

function move(event, step, column) {
  const rows = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!rows) return;
  event.preventDefault();
  boxes[step + rows]?.[column].focus();
}

/** Tick or cross a step or, given nothing, take its mark away. */
function showVerdict(step, right) {
  const name = boxes[step][0].closest("tr").firstElementChild;
  const look = { className: right ? "right" : "wrong", role: "img", ariaLabel: right ? "right" : "wrong" };
  name.replaceChildren(`${step + 1} `, right === undefined ? "" : element("b", look, right ? "✓" : "✗"));
}

/** Each marked row is { step, right, wrong }, where `wrong` lists its wrong columns. */
export function showMarks(rows = []) {
  for (const [index, row] of boxes.entries()) {
    const marked = rows.find(({ step }) => step === index + 1);
    showVerdict(index, marked?.right);
    for (const [column, box] of row.entries())
      box.ariaInvalid = marked?.wrong.includes(column) ? "true" : null;
  }
}

export function pointAt([step, column]) {
  boxes[step][column].ariaInvalid = "true";
  boxes[step][column].focus();
}

/** The keypad of some phones has no minus sign. */
function changeSign() {
  if (!focused) return;
  focused.value = MINUS.test(focused.value) ? focused.value.replace(MINUS, "") : `-${focused.value}`;
  focused.dispatchEvent(new Event("input"));
  focused.focus();
}

const sign = button("±", changeSign, {
  title: "Change the sign of the cell",
  id: "sign",
  ariaLabel: "Change the sign of the cell",
});
sign.onpointerdown = (event) => event.preventDefault(); // the cell keeps the keypad open
byId("mark").after(sign);
