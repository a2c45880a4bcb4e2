// The arithmetic of the step on show, in the Learn view.

import { byId, write } from "./dom.js";

let lastWorking;

export function showWorking(frame, asked) {
  const box = byId("working");
  const now = JSON.stringify([frame.working, box.offsetWidth, box.offsetHeight]);
  write(byId("units"), frame.scaled ?? "");
  box.classList.toggle("waiting", !frame.working);
  if (!frame.working) {
    const advice = frame.again ? "Wait a moment" : asked ? "Press Step" : "Pause, or play slowly,";
    write(box, frame.error ? "" : `${advice} to see the sums behind one change of the weights.`);
  } else if (now !== lastWorking) {
    box.innerHTML = frame.working; // the one place that takes HTML: the library has escaped all text in it
    const last = box.querySelector("table:only-child tbody tr:last-child td");
    box.classList.toggle("lines", last?.textContent === String(frame.step)); // a line for each step
    box.classList.remove("alone");
    if (box.classList.contains("lines")) showLastRow(box, last.parentElement);
  }
  lastWorking = now;
}

/** If the row does not fit under the table's header, it stands alone, with each column's name beside its value. */
function showLastRow(box, row) {
  const names = row.closest("table").querySelectorAll("th");
  for (const cell of row.cells) cell.dataset.name = names[cell.cellIndex].textContent;
  const tooHigh = names[0].offsetHeight + row.offsetHeight > box.clientHeight;
  const alone = box.classList.toggle("alone", tooHigh || row.offsetWidth > box.clientWidth + 1);
  box.scrollTop = alone ? 0 : box.scrollHeight;
}
