// The dialog with the link, the command line, the Python code, the picture and the model file.

import * as address from "./address.js";
import { call } from "./api.js";
import { button, byId, element, write } from "./dom.js";

const SUFFIXES = { picture: "png", model: "model" };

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

async function download(kind, runs) {
  for (const run of runs) {
    write(byId("saved"), "Working…");
    const { blob, error } = await call(kind, run);
    if (error) return write(byId("saved"), error);
    const name = `${run.experiment.rule.split(":")[0]}.${SUFFIXES[kind]}`;
    const link = element("a", { href: URL.createObjectURL(blob), download: name });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 10_000);
    write(byId("saved"), `Saved ${name}`);
  }
}

export async function takeAway(runs) {
  const answers = await Promise.all(runs.map((run) => call("texts", run)));
  const joined = (part) =>
    answers
      .map((answer) => answer[part] ?? "# This run cannot start.")
      .join("\n")
      .trim();
  byId("texts").replaceChildren(
    ...block("link", "Link to this run", address.link()),
    ...block("command", "Command line", joined("command")),
    ...block("code", "Python", joined("code")),
  );
  write(byId("saved"), "Both are of the step on show. The command and the code run to the end.");
  for (const each of byId("downloads").querySelectorAll("button"))
    each.onclick = () => download(each.value, runs);
  byId("takeaway").showModal();
}

byId("close").onclick = () => byId("takeaway").close();
