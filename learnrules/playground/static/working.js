// The arithmetic of the step on show, in the Learn view.

import { byId, write } from "./dom.js";

let lastWorking;

export function showWorking(frame, asked) {
  const box = byId("working");
  box.classList.toggle("waiting", !frame.working);
  if (!frame.working) {
    const advice = frame.again ? "Wait a moment" : asked ? "Press Step" : "Pause, or play slowly,";
    write(box, frame.error ? "" : `${advice} to see the sums behind one change of the weights.`);
  } else if (frame.working !== lastWorking) {
    box.innerHTML = frame.working; // the one place that takes HTML: the library has escaped all text in it
    const last = box.querySelector("table:only-child tbody tr:last-child td");
    box.classList.toggle("lines", last?.textContent === String(frame.step)); // a line for each step
    if (box.classList.contains("lines")) {
      labelCells(last.parentElement);
      box.scrollTop = box.scrollHeight;
    }
  }
  lastWorking = frame.working;
}

/** A phone has no room for the table's header, so it shows the last row with each column's name beside its value. */
function labelCells(row) {
  const names = row.closest("table").querySelectorAll("th");
  for (const cell of row.cells) cell.dataset.name = names[cell.cellIndex].textContent;
}
