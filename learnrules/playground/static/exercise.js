// The Exercise view: a question, a table to fill in and have marked, and the working if it is asked for.

import * as address from "./address.js";
import { cells, pointAt, showMarks, showTable } from "./answer.js";
import { call } from "./api.js";
import { showBlocks } from "./blocks.js";
import { byId, write } from "./dom.js";
import { openForm, origin, showFault, showSettings, wish } from "./exercise-form.js";

const HINT = "Write the values after each step. You may stop early, or give only the last row.";

let menu;
let waiting = 0; // calls under way
let shownTable = "";
let shownQuestion = "";

const entry = (name) => `${origin()}-${name}`;

export function open(given) {
  menu = given;
  shownTable = shownQuestion = "";
  byId("exercise").className = origin();
  byId("worksheet")[origin() === "typed" ? "prepend" : "append"](byId("solution-card")); // most type one to solve it
  openForm(menu, showExercise);
  showExercise();
}

/** The answer to a call, or nothing if the exercise has changed meanwhile. */
async function ask(name, more = {}) {
  const exercise = wish();
  waiting++;
  document.body.ariaBusy = "true";
  const answer = await call(name, { exercise, ...more });
  waiting--;
  if (byId("exercise").hidden) return null;
  setTimeout(() => {
    if (!byId("exercise").hidden) document.body.ariaBusy = String(waiting > 0);
  });
  return JSON.stringify(exercise) === JSON.stringify(wish()) ? answer : null;
}

/** While a field is `unfinished`, a mistake in it gets no message yet. */
async function showExercise({ unfinished = false } = {}) {
  write(byId("exercise-notice"), "");
  clearMarks();
  const asked = await ask("question");
  if (!asked || (unfinished && asked.error)) return;
  if (asked.offline) return write(byId("exercise-notice"), asked.error); // no field is its cause
  byId("worksheet").hidden = Boolean(asked.error);
  if (!asked.error) showSettings(asked);
  showFault(asked.error ?? "");
  if (asked.error) return;
  showQuestion(asked.question);
  write(byId("answer-hint"), asked.unmarked ? `This one cannot be marked here. ${asked.unmarked}` : HINT);
  byId("answer-form").hidden = !asked.table;
  byId("answer-card").classList.toggle("many", asked.table?.columns.length > 6);
  if (asked.table && JSON.stringify(asked.table) !== shownTable) {
    shownTable = JSON.stringify(asked.table);
    showTable(asked.table, entry("cells"), () => write(byId("answer-error"), ""));
  }
  showSolution();
}

/** Another random exercise starts with an empty table, and its working hidden. Undo brings the work back. */
function showQuestion(blocks) {
  if (origin() === "drawn" && shownQuestion && JSON.stringify(blocks) !== shownQuestion) {
    address.set({ [entry("cells")]: null, [entry("working")]: null });
    shownTable = "";
  }
  shownQuestion = JSON.stringify(blocks);
  showBlocks(byId("question"), blocks);
}

async function showSolution() {
  const wanted = () => address.has(entry("working"));
  write(byId("reveal"), wanted() ? "Hide the working" : "Show the working");
  byId("reveal").ariaExpanded = String(wanted());
  const answer = wanted() ? await ask("solution") : {};
  if (!answer) return;
  write(byId("solution-error"), answer.error ?? "");
  showBlocks(byId("solution"), wanted() ? answer.solution : []);
}

function clearMarks() {
  showMarks();
  showBlocks(byId("feedback"));
  write(byId("answer-error"), "");
}

/** Undo brings the work back. */
function startAfresh(changes) {
  address.set({ [entry("cells")]: null, ...changes });
  open(menu);
}

byId("answer-form").onsubmit = async (event) => {
  event.preventDefault();
  const marked = await ask("mark", { cells: cells() });
  if (!marked) return;
  showMarks(marked.rows);
  showBlocks(byId("feedback"), marked.feedback);
  byId("feedback").classList.toggle("right", Boolean(marked.right));
  write(byId("answer-error"), marked.error ?? "");
  if (marked.cell) pointAt(marked.cell);
  byId(marked.error ? "answer-error" : "feedback").scrollIntoView({ block: "nearest" });
};

byId("reveal").onclick = () => {
  address.set({ [entry("working")]: address.has(entry("working")) ? null : "shown" });
  showSolution();
};

byId("clear-answer").onclick = () => startAfresh({});

byId("next-version").onclick = () => {
  const seed = String(1 + Math.floor(Math.random() * 99_999));
  startAfresh({ "drawn-seed": seed, "drawn-version": null, "drawn-working": null });
};

for (const choice of byId("origin").children) {
  choice.onclick = () => {
    address.set({ origin: choice.value });
    open(menu);
  };
}

byId("copy-exercise").onclick = async () => {
  try {
    await navigator.clipboard.writeText(address.link());
    write(byId("exercise-notice"), "Copied, with whatever is in the table.");
  } catch {
    write(byId("exercise-notice"), address.link()); // the browser does not allow it, so leave it to Ctrl-C
    getSelection().selectAllChildren(byId("exercise-notice"));
  }
};
