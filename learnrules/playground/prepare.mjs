// A step of `learnrules site`: runs site_bytecode.py in the same Python that the browser will run.

import { join } from "node:path";
import { pathToFileURL } from "node:url";

const work = process.argv[2];
const { loadPyodide } = await import(pathToFileURL(join(work, "package", "pyodide.mjs")));
const python = await loadPyodide({ env: { PYTHONPATH: "/packages" } });
python.mountNodeFS("/packages", join(work, "packages"));
python.mountNodeFS("/site", join(work, "site"));
python.pyimport("importlib").invalidate_caches();
python.pyimport("learnrules.playground.site_bytecode").prepare();
