// Sends a call to the worker that runs Python. The answer has the same form as the server's.

const STARTING = "Starting Python (about 20 MB)…";

const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
const waiting = []; // the worker answers the calls in their order
let started = false;
let failure = "";

const refusal = () => Response.json({ error: `Python cannot run here (${failure}). Reload the page.` });

function fail(reason) {
  failure = reason;
  for (const resolve of waiting.splice(0)) resolve(refusal());
}

worker.onerror = (event) => fail(event.message ?? "a file of the site is missing");
worker.onmessage = ({ data }) => {
  started = true;
  if (data.failure) return fail(data.failure);
  const type = typeof data.answer === "string" ? "application/json" : "application/octet-stream";
  waiting.shift()(new Response(data.answer, { headers: { "content-type": type } }));
};

export async function send(path, body) {
  if (path === "notice") return Response.json({ text: started ? "" : STARTING, age: 0 });
  if (path === "menu") return savedMenu();
  const bytes = await new Response(body).arrayBuffer();
  if (failure) return refusal();
  const [name, query] = path.split("?");
  worker.postMessage({ name, bytes, file: new URLSearchParams(query).get("name") ?? undefined });
  return new Promise((resolve) => waiting.push(resolve));
}

/** The build has asked Python for the menu, so the page can show its controls before Python starts. */
async function savedMenu() {
  const response = await fetch("menu.json");
  if (!response.ok) return Response.json({ error: "The site's file menu.json is missing." });
  return Response.json(await response.json());
}
