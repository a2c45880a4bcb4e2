// Files that the user opens or drops. The page keeps them, since a server forgets its files when it is restarted.

import * as address from "./address.js";
import { call } from "./api.js";
import { refresh, restart } from "./clock.js";
import { limits, ownTable, source, useData } from "./data.js";
import { byId } from "./dom.js";
import { complain } from "./message.js";
import { showPreview } from "./preview.js";

const files = new Map(); // by the key that the server gave each

const send = (file) => call(`upload?name=${encodeURIComponent(file.name)}`, file);

/** The frames of these runs, with a preview of their table. If all fail, they are tried with the file sent again. */
export async function askForFrames(runs) {
  let answer = await call("frames", { runs });
  const file = files.get(runs[0].experiment.file);
  if (file && answer.frames?.every((frame) => frame.error)) {
    await send(file);
    answer = await call("frames", { runs });
  }
  if (!answer.offline) await showPreview(ownTable() ? source() : null);
  return answer;
}

async function upload(chosen) {
  if (!chosen) return;
  if (byId("picker").closest("[hidden]")) return complain("Files go to Learn or Compare.");
  const refuse = (reason) => complain(reason, byId("picker"));
  if (chosen.size > limits().bytes) {
    return refuse(
      `${chosen.name} is over the playground's limit of ${limits().bytes / 1e6} MB. Use the command line.`,
    );
  }
  const content = await chosen.arrayBuffer().catch(() => null); // a copy, since the file on the disk may change
  if (!content) return refuse(`${chosen.name} cannot be opened. Choose a file, and not a folder.`);
  const file = new File([content], chosen.name);
  const answer = await send(file);
  if (answer.error) return refuse(answer.error);
  files.set(answer.file, file);
  if (answer.file === address.get("file")) return refresh(); // a link was waiting for this very file
  useData({ file: answer.file, name: file.name });
  restart();
}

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
