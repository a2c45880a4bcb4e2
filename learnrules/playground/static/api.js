// Calls to Python, with a sign of progress when one takes long.

import { byId, write } from "./dom.js";
import { send } from "./send.js";

const tab = crypto.getRandomValues(new Uint32Array(4)).join("-"); // randomUUID would need https
const waiting = new Set(); // when each open call began
let activity = "";

/** A name for a run on this page, which no other tab shares. */
export const seat = (name) => `${tab} ${name}`;

async function post(path, body) {
  try {
    const response = await send(path, body);
    const isJson = response.headers.get("content-type") === "application/json";
    if (isJson) return await response.json();
    return response.ok ? { blob: await response.blob() } : { error: await response.text() };
  } catch {
    return { error: "The server does not answer. Start it again with: learnrules play", offline: true };
  }
}

/** The answer, or { error }. */
export async function call(path, request = {}) {
  const mark = { began: performance.now() };
  waiting.add(mark);
  const answer = await post(path, request instanceof Blob ? request : JSON.stringify(request));
  waiting.delete(mark);
  if (!waiting.size) showProgress(activity);
  return answer;
}

/** Name a job that takes many calls, or with "" say that it is over. */
export function working(text) {
  activity = text;
  showProgress(text);
}

function showProgress(text) {
  write(byId("progress").lastElementChild, text);
  if (byId("progress").hidden !== !text) byId("progress").hidden = !text;
}

async function watch() {
  const [oldest] = waiting;
  const seconds = oldest ? (performance.now() - oldest.began) / 1000 : 0;
  if (seconds > 0.3) {
    if (byId("progress").hidden) showProgress("Working…");
    const notice = await post("notice", "{}");
    if (waiting.has(oldest) && notice.text && notice.age < seconds + 5) showProgress(notice.text);
  }
  setTimeout(watch, 250);
}
watch();

/** Numbers that came as base64. */
export function unpack(text, Kind) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return new Kind(bytes.buffer);
}
