"""Fixtures and helpers that drive the playground in a real browser."""

import contextlib
import os
import re
import shutil
import subprocess
import sys

import pytest

import learnrules as lr

FLAGS = """--disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync""".split()  # noqa: SIM905
PATIENCE = 120_000  # milliseconds: the first run of a loop compiles it


def missing(reason):
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        missing("The browser tests need Chromium, and there is none on the PATH.")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        missing("The browser tests need Playwright, which is not installed.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@contextlib.contextmanager
def serving(*plugins):
    """The address of a playground with these plug-in files."""
    flags = [f"--plugin={plugin}" for plugin in plugins]
    command = [sys.executable, "-m", "learnrules", *flags, "play", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=plugins[0].parent) as server:
        try:
            yield re.search(r"http\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


@contextlib.contextmanager
def hosting(folder):
    """The address of a plain file server for this folder."""
    command = [sys.executable, "-u", "-m", "http.server", "--bind", "127.0.0.1", "--directory", folder, "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield re.search(r"http://\S+/", server.stdout.readline())[0]
        finally:
            server.terminate()


def build_site(folder, *plugins):
    """Runs `learnrules site`, and returns its notes."""
    if not shutil.which("npm"):
        missing("The tests of the site need npm, and there is none on the PATH.")
    command = [sys.executable, "-m", "learnrules", *(f"--plugin={plugin}" for plugin in plugins), "site", folder]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=plugins[0].parent)
    assert done.returncode == 0, done.stderr
    return done.stderr


@pytest.fixture(scope="session")
def plugin(tmp_path_factory):
    from conftest import INSTAR

    file = tmp_path_factory.mktemp("playground") / "instar.py"
    file.write_text(INSTAR)
    return file


@pytest.fixture(scope="session")
def built_site(plugin, tmp_path_factory):
    """A site, which is built once for all the workers of a run."""
    import locket

    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent
    folder = shared / "course" / "week 1"
    with locket.lock_file(shared / "site.lock"):
        if not folder.exists():
            build_site(folder, plugin)
    return folder


@pytest.fixture(scope="module")
def site(built_site):
    """The address of the site, under a sub-path."""
    with hosting(built_site.parent.parent) as root:
        yield f"{root}course/week%201/"


@pytest.fixture(scope="module")
def server(plugin):
    with serving(plugin) as address:
        yield address


@pytest.fixture(scope="module", params=["server", "site"])
def address(browser, request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def visit(browser, address):
    """Opens a tab, once on the server and once on the site.

    Any error in a console fails the test, and so does a request to another site.
    """
    context, problems = browser.new_context(viewport={"width": 1280, "height": 720}), []
    context.set_default_timeout(PATIENCE)
    context.on("console", lambda line: line.type == "error" and problems.append(line.text))
    context.on("weberror", lambda error: problems.append(error.error.stack))
    context.on("request", lambda request: address[:-1] in request.url or problems.append(request.url))

    def open_tab(link=""):
        page = context.new_page()
        page.goto(link if link.startswith("http") else f"{address}#{link}")
        return settled(page)

    yield open_tab
    context.close()
    assert not problems


def settled(page):
    page.wait_for_selector("body[aria-busy=false]")
    return page


def press(page, *names):
    for name in names:
        page.click(f"#{name}")
        settled(page)
    return page


def at(page, canvas, across, down):
    box = page.locator(canvas).bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def take(page, part):
    page.click("#take")
    text = page.locator(f"dialog[open] #{part}").inner_text()
    page.click("#close")
    return text


def saved_model(page, folder):
    page.click("#take")
    with page.expect_download() as download:
        page.click("text=Save the model file")
    download.value.save_as(folder / "saved.model")
    page.click("#close")
    return lr.load(folder / "saved.model")
