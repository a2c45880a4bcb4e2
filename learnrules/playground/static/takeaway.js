// The dialog with the link, the command line, the Python code, the picture and the model file.

import * as address from "./address.js";
import { call } from "./api.js";
import { button, byId, download, element, write } from "./dom.js";
import { picture } from "./picture.js";

function block(id, title, text) {
  const copy = button("Copy", async () => {
    try {
      await navigator.clipboard.writeText(text);
      write(copy, "Copied");
    } catch {
      getSelection().selectAllChildren(byId(id)); // the browser does not allow it, so leave it to Ctrl-C
    }
  });
  return [
    element("div", { className: "title" }, element("h3", {}, title), copy),
    element("pre", { id }, text),
  ];
}

const ruleOf = (run) => run.experiment.rule.split(":")[0];

async function savePicture(runs) {
  const rules = runs.map(ruleOf);
  const blob = await picture(`${rules.join(", ")} · ${byId("position").textContent}`);
  if (!blob) return write(byId("saved"), "There is no drawing on show.");
  const name = `${rules.join("-")}.png`;
  download(blob, name);
  write(byId("saved"), `Saved ${name}`);
}

/** A run that has failed does not stop the others from being saved. */
async function saveModels(runs) {
  write(byId("saved"), "Working…");
  const notes = [];
  for (const run of runs) {
    const { blob, error } = await call("model", run);
    const name = `${ruleOf(run)}.model`;
    if (blob) download(blob, name);
    notes.push(blob ? `Saved ${name}.` : `${name} is not saved. ${error}`);
  }
  write(byId("saved"), notes.join(" "));
}

export async function takeAway(runs) {
  const answers = await Promise.all(runs.map((run) => call("texts", run)));
  const joined = (part) =>
    answers
      .map((answer) => answer[part] ?? "# This run cannot start.")
      .join("\n")
      .trim();
  const files = Object.entries(answers.find((answer) => answer.files)?.files ?? {});
  byId("texts").replaceChildren(
    ...block("link", "Link to this run", address.link()),
    ...block("command", "Command line", joined("command")),
    ...block("code", "Python", joined("code")),
    ...files.flatMap(([name, text], k) => block(`plugin-${k}`, `Both need this file: ${name}`, text)),
  );
  write(byId("saved"), "These show the present step. The command and the code run to the end.");
  byId("downloads").querySelector("[value=picture]").onclick = () => savePicture(runs);
  byId("downloads").querySelector("[value=model]").onclick = () => saveModels(runs);
  byId("takeaway").showModal();
}

byId("close").onclick = () => byId("takeaway").close();
