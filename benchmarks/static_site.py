"""Measures a site that `learnrules site` wrote: python benchmarks/static_site.py FOLDER

A plain file server on loopback serves it to headless Chromium. Each run is a first visit, with an empty cache.
"""

import functools
import http.server
import os
import shutil
import statistics
import sys
import threading
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

RUNS = 5

# Notes when the controls are filled in, and when the first run is on show, in ms since the visit began.
WATCH_START = """
window.moments = {};
new MutationObserver(() => {
  if (document.querySelector("#rule option")) moments.controls ??= performance.now();
  if (document.body?.ariaBusy === "false") moments.usable ??= performance.now();
}).observe(document, { subtree: true, childList: true, attributes: true });
"""

# Plays for 3 s, and counts the screen refreshes that show a new step.
COUNT_FRAMES = """async () => {
  const position = document.getElementById("position");
  document.getElementById("play").click();
  const began = performance.now();
  let [frames, shown] = [0, position.textContent];
  while (performance.now() < began + 3000) {
    await new Promise(requestAnimationFrame);
    if (position.textContent !== shown) frames++;
    shown = position.textContent;
  }
  return (1000 * frames) / (performance.now() - began);
}"""


class QuietFiles(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def first_visit(browser: Browser, address: str) -> dict[str, float]:
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        page = context.new_page()
        page.add_init_script(WATCH_START)
        page.goto(address)
        page.wait_for_selector("body[aria-busy=false]")
        moments = page.evaluate("moments")
        painted = page.evaluate("performance.getEntriesByName('first-contentful-paint')[0].startTime")
        page.select_option("#data", "moons")
        page.select_option("#rule", "backprop")
        page.select_option("#speed", "100")
        page.wait_for_selector("body[aria-busy=false]")
        return {
            "first paint, s": painted / 1000,
            "controls filled in, s": moments["controls"] / 1000,
            "usable, s": moments["usable"] / 1000,
            "backprop on moons, frames a second": page.evaluate(COUNT_FRAMES),
        }


def main(folder: Path) -> None:
    print(f"size, MB: {sum(file.stat().st_size for file in folder.rglob('*') if file.is_file()) / 1e6:.1f}")
    print(f"load before the runs: {os.getloadavg()[0]:.1f}")
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(QuietFiles, directory=folder))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        runs = [first_visit(browser, f"http://127.0.0.1:{server.server_port}/") for _ in range(RUNS)]
    for name in runs[0]:
        values = [run[name] for run in runs]
        print(f"{name}: median {statistics.median(values):.2f}, from {min(values):.2f} to {max(values):.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
