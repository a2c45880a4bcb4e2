"""The static site: its build, and what only it must do. The other browser tests run on it too."""

import io
import json
import shutil
import subprocess
import zipfile

import numpy as np
import pytest
from browsing import PATIENCE, build_site, hosting, press, saved_model, settled, take
from conftest import INSTAR
from PIL import Image
from test_own_networks import LEADER

import learnrules as lr
from learnrules.playground import calls, site_folder, site_runtime

only_site = pytest.mark.parametrize("address", ["site"], indirect=True)


def ask(page, name, request):
    """Make a call as the page does."""
    return page.evaluate("async ([name, request]) => (await import('./api.js')).call(name, request)", [name, request])


def ask_here(name, request):
    return json.loads(calls.answer(name, json.dumps(request).encode()))


@pytest.fixture
def tab(browser):
    with browser.new_page() as page:
        page.set_default_timeout(PATIENCE)
        yield page


def test_the_site_is_small_and_holds_its_licences(built_site):
    assert sum(file.stat().st_size for file in built_site.rglob("*") if file.is_file()) < 25e6
    licences = (built_site / "licences.txt").read_text("utf-8")
    for words in ("Mozilla Public License", "Python Software Foundation", "NumPy Developers", "MIT License"):
        assert words in licences
    with zipfile.ZipFile(built_site / "packages.zip") as packages:
        assert packages.read("plugins/1/instar.py").decode() == INSTAR


def test_a_site_replaces_its_own_files_and_no_others(built_site, cli, folder):
    shutil.copytree(built_site, "old")
    (folder / "new").mkdir()
    (folder / "new" / "index.html").write_text("new")
    (folder / "old" / "pyodide" / "notes.txt").write_text("mine")
    before = site_folder.files_in(folder / "old")
    assert "pyodide/notes.txt" in cli("site old", status=1).stderr
    assert site_folder.files_in(folder / "old") == before

    (folder / "old" / "pyodide" / "notes.txt").unlink()
    site_folder.replace(folder / "old", folder / "new")
    assert site_folder.files_in(folder / "old") == ["index.html", site_folder.LIST]
    assert (folder / "old" / "index.html").read_text() == "new"


def test_another_site_and_a_file_are_left_alone(cli, folder):
    (folder / "index.html").write_text("mine")
    assert "not part of a site: index.html" in cli("site .", status=1).stderr
    assert "is a file" in cli("site index.html", status=1).stderr
    assert (folder / "index.html").read_text() == "mine"


def test_a_missing_tool_is_named(cli, folder, monkeypatch):
    monkeypatch.setenv("PATH", str(folder))
    assert "needs npm" in cli("site out", status=1).stderr
    monkeypatch.setattr(shutil, "which", str)
    monkeypatch.setattr(site_runtime, "find_spec", lambda name: None)
    assert "needs pip" in cli("site out", status=1).stderr
    assert not (folder / "out").exists()


def test_a_missing_package_is_named(cli, folder, monkeypatch):
    monkeypatch.setattr(shutil, "which", str)
    monkeypatch.setattr(subprocess, "run", lambda command, **_: subprocess.CompletedProcess(command, 1, "", "No such"))
    message = cli("site out", status=1).stderr
    assert "npm cannot get the package pyodide@" in message and "No such" in message
    monkeypatch.setattr(site_runtime, "get_pyodide", lambda work, target: None)
    assert "pip cannot get the package numpy==" in cli("site out", status=1).stderr
    assert not (folder / "out").exists()


def test_a_link_gives_the_same_weights_in_the_site_the_server_and_the_command(site, server, tab, cli, instar, folder):
    for link in ("rule=backprop&data=moons&rule.epochs=20&rule.random_state=3", "rule=som&data=iris&rule.epochs=3"):
        weights = []
        for address in (server, site):
            tab.goto(f"{address}#{link}&at=end")
            weights.append(saved_model(settled(tab), folder).weights_)
            trained = cli(take(tab, "command").removeprefix("learnrules ") + " --json")
            weights.append(json.loads(trained.stdout)["weights"])
        for layers in zip(*weights, strict=True):
            assert all(np.allclose(layer, layers[0], rtol=1e-9, atol=1e-12) for layer in layers), link
    assert take(tab, "plugin-0").strip() == INSTAR.strip()


@only_site
def test_every_rule_learns_and_sets_the_same_exercise_as_when_installed(visit):
    page = visit()
    for rule in lr.Rule.catalogue().keys() - {"instar"}:  # the site's plug-in has that name
        run = {"seat": rule, "experiment": {"rule": rule, "data": "iris"}, "step": 5, "network": True}
        there, here = (
            one["frames"][0] for one in (ask(page, "frames", {"runs": [run]}), ask_here("frames", {"runs": [run]}))
        )
        assert there.get("error") == here.get("error"), rule
        if here.get("network"):
            assert all(map(np.allclose, there["network"]["weights"], here["network"]["weights"])), rule
        drawn = {"exercise": {"rule": rule, "drawn": {"seed": "3"}}}
        assert ask(page, "solution", drawn) == ask_here("solution", drawn), rule


@only_site
def test_large_runs_need_no_other_package(visit):
    page = visit()
    for rule, rows in (("knn", "3000"), ("backprop:hidden=128-128", "200")):
        run = {"seat": "large", "experiment": {"rule": rule, "data": "moons", "options": {"n": rows}}, "step": 3}
        assert ask(page, "frames", {"runs": [run]})["frames"][0].get("error") is None, rule


@only_site
def test_text_tables_are_read_and_other_files_name_the_installed_product(visit):
    page = visit()

    def frame(name, content):
        key = page.evaluate(
            "async (bytes) => (await import('./api.js')).call('upload', new Blob([new Uint8Array(bytes)]))",
            list(content),
        )
        run = {"seat": name, "experiment": {"rule": "delta", "name": name, **key}, "step": 1}
        return ask(page, "frames", {"runs": [run]})["frames"][0]

    for encoding in ("utf-8", "utf-16", "windows-1252"):
        table = "größe;b;kind\n0,5;1;yes\n1,5;0;no\n0,25;2;yes\n2;0;no\n".encode(encoding)
        assert frame("table.csv", table)["scene"]["names"] == ["größe", "b"]
    Image.new("L", (3, 3)).save(image := io.BytesIO(), "png")
    for name, content in (("a.xls", b"\xd0\xcf\x11\xe0"), ("a.mat", b"MATLAB 5.0 MAT"), ("a.png", image.getvalue())):
        assert "Install learnrules" in frame(name, content)["error"], name


def test_the_controls_show_before_python_has_loaded_and_a_failure_is_told(site, tab):
    held = []
    tab.context.route("**/pyodide.asm.wasm", lambda route: held.append(route))
    tab.goto(site)
    tab.locator("#progress").filter(has_text="Starting Python").wait_for()
    assert tab.input_value("#rule") == "perceptron" and tab.is_visible("#play")
    while not held:
        tab.wait_for_timeout(50)
    held[0].fulfill(status=404)
    tab.get_by_text("pyodide.asm.wasm is missing").first.wait_for()


def test_it_runs_in_a_frame_without_https_and_on_a_host_that_does_not_know_webassembly(site, built_site, tab):
    """Without https a page has neither randomUUID nor a clipboard. Loopback counts as https, so they are removed."""
    tab.add_init_script("delete Crypto.prototype.randomUUID; delete Navigator.prototype.clipboard")
    wasm = built_site / "pyodide" / "pyodide.asm.wasm"
    tab.context.route("**/*.wasm", lambda route: route.fulfill(path=wasm, content_type="application/octet-stream"))
    tab.goto(f"{site}../")
    sandbox = "allow-scripts allow-same-origin allow-downloads"
    tab.set_content(f'<iframe src="{site}#rule=delta" sandbox="{sandbox}" width="1200" height="680"></iframe>')
    frame = settled(tab.query_selector("iframe").content_frame())
    assert "step 1" in press(frame, "step").inner_text("#position")
    frame.click("#take")
    frame.click("dialog[open] >> text=Copy")
    assert frame.evaluate("getSelection().toString()").startswith(f"{site}#rule=delta")


def test_a_page_that_is_opened_as_a_file_says_what_to_do(built_site, tab):
    tab.goto((built_site / "index.html").as_uri())
    assert "needs a web server" in tab.inner_text("body")


def test_plug_ins_bring_their_modules_and_one_that_needs_scipy_is_listed(tab, folder):
    (folder / "growth.py").write_text(LEADER, "utf-8")
    (folder / "leader.py").write_text("import growth")
    (folder / "heavy.py").write_text("import scipy")
    notes = build_site(folder / "out", folder / "leader.py", folder / "heavy.py")
    assert "heavy.py does not work in the site" in notes
    with hosting(folder / "out") as address:
        tab.goto(f"{address}#rule=leader&rule.vigilance=0.9&data=xor&at=end")
        assert "It made 4 clusters" in settled(tab).inner_text("#verdict")
        assert "scipy" in tab.inner_text("#broken")


def saved_picture(page):
    page.click("#take")
    with page.expect_download() as download:
        page.click("text=Save the picture")
    page.click("#close")
    return np.asarray(Image.open(download.value.path()).convert("RGB"))


def test_the_picture_is_of_the_step_on_show(visit):
    page = visit("view=remember&at=30")
    drawing = slice(0, -40)  # without the caption, which names the step
    early = saved_picture(page)[drawing]
    assert early.shape[1] > 600
    assert not np.array_equal(early, saved_picture(press(page, "finish"))[drawing])

    page.evaluate("location.hash = 'view=compare&data=moons&rules=delta:rate=50|delta&at=end'")
    page.locator("#compare").filter(has_text="diverged").wait_for()
    assert (saved_picture(settled(page)) == (0, 0x72, 0xB2)).all(axis=2).any()  # the first class's colour
