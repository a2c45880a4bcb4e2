// Runs the learnrules package under Pyodide, apart from the page so that the page never waits.

import createPyodideModule from "./pyodide/pyodide.asm.js";
import { loadPyodide } from "./pyodide/pyodide.js";

const report = (error) => postMessage({ failure: error.message.trim().split("\n").at(-1) });

async function bytesOf(request) {
  const response = await request;
  if (!response.ok) throw new Error(`${response.url} is missing`);
  return response.arrayBuffer();
}

// The browser's own function needs a header that some hosts do not send, and Pyodide hides its errors.
WebAssembly.instantiateStreaming = (request, imports) =>
  bytesOf(request)
    .then((bytes) => WebAssembly.instantiate(bytes, imports))
    .catch(report);

async function start() {
  const [python, packages] = await Promise.all([
    loadPyodide({ indexURL: "pyodide/", createPyodideModule, env: { PYTHONPATH: "/packages" } }),
    bytesOf(fetch("packages.zip")),
  ]);
  python.unpackArchive(packages, "zip", { extractDir: "/packages" });
  python.pyimport("importlib").invalidate_caches();
  const entry = python.pyimport("learnrules.playground.worker");
  entry.start();
  return entry;
}

const starting = start();

self.onmessage = async ({ data: { name, bytes, file } }) => {
  try {
    const answer = (await starting).answer(name, bytes, file);
    if (typeof answer === "string") return postMessage({ answer });
    postMessage({ answer: answer.toJs() });
    answer.destroy();
  } catch (error) {
    report(error);
  }
};
