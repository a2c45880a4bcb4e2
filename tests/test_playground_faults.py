"""What a new user tries in the playground: small screens, fingers, mistakes, and tables of their own."""

import io
import json
import re
import subprocess
import sys
import zipfile
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from browsing import PATIENCE, at, press, saved_model, settled, take

from learnrules.playground import calls

PHONE, TABLET = {"width": 390, "height": 844}, {"width": 768, "height": 1024}
LABELLED = "a,b,kind\n" + "".join(f"{k % 5}.5,{k % 3}.25,{k % 2}\n" for k in range(12))


def entries(page):
    """Those of the address, once it has caught up with the page."""
    page.wait_for_timeout(200)
    return {name: value for name, (value,) in parse_qs(urlsplit(page.evaluate("location.href")).fragment).items()}


def points(page):
    return [[float(value) for value in point.split()[:2]] for point in entries(page)["points"].split(";")]


def ink(page, canvas, colour, *, among=(0, 1, 0, 1)):
    """The middle of the pixels of one colour in a part of a canvas, as a place on the screen, or None."""
    find = """(canvas, [colour, [left, right, top, bottom]]) => {
        const { width, height } = canvas, { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
        let [across, down, found] = [0, 0, 0];
        for (let y = Math.ceil(top * height); y < bottom * height; y++)
          for (let x = Math.ceil(left * width); x < right * width; x++)
            if ([...colour, 255].every((value, k) => data[4 * (y * width + x) + k] === value))
              [across, down, found] = [across + x / width, down + y / height, found + 1];
        return found ? [across / found, down / found] : null;
    }"""
    middle = page.locator(canvas).evaluate(find, [list(bytes.fromhex(colour)), among])
    return middle and at(page, canvas, *middle)


def corner(page):
    """Where AND's point (1, 0) is drawn."""
    return ink(page, "#plane", "0072B2", among=(0.5, 1, 0.5, 1))


def in_view(page, *selectors):
    """Whether each is wholly on the screen, and is not covered."""
    seen = """(node) => {
        const { left, right, top, bottom } = node.getBoundingClientRect();
        const ends = [top + 3, bottom - 3].map((y) => document.elementFromPoint((left + right) / 2, y));
        return left >= 0 && right <= innerWidth && ends.every((found) => node.contains(found));
    }"""
    return all(page.locator(selector).evaluate(seen) for selector in selectors)


def drop(page, name, content):
    content = content.encode() if isinstance(content, str) else content
    page.set_input_files("#file", {"name": name, "mimeType": "text/csv", "buffer": content})
    page.locator("#data option:checked").filter(has_text=name).wait_for(state="attached")
    return settled(page)


def enter(page, selector, text):
    page.fill(selector, text)
    page.press(selector, "Enter")
    return settled(page)


def workbook(**sheets):
    """The least that makes an .xlsx file."""
    space = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    links = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    with zipfile.ZipFile(file := io.BytesIO(), "w") as book:
        listed = "".join(f'<sheet name="{name}" sheetId="{k}" r:id="{name}"/>' for k, name in enumerate(sheets, 1))
        book.writestr("xl/workbook.xml", f'<workbook {space} xmlns:r="{links}"><sheets>{listed}</sheets></workbook>')
        parts = "".join(
            f'<Relationship Id="{n}" Type="{links}/worksheet" Target="worksheets/{n}.xml"/>' for n in sheets
        )
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{parts}</Relationships>")
        main = f'<Relationship Id="book" Type="{links}/officeDocument" Target="xl/workbook.xml"/>'
        book.writestr("_rels/.rels", f"<Relationships>{main}</Relationships>")
        for name, rows in sheets.items():
            cells = "".join("<row>" + "".join(f"<c><v>{value}</v></c>" for value in row) + "</row>" for row in rows)
            book.writestr(f"xl/worksheets/{name}.xml", f"<worksheet {space}><sheetData>{cells}</sheetData></worksheet>")
    return file.getvalue()


def test_a_small_screen_shows_a_message_at_its_cause_and_a_step_with_its_arithmetic(visit):
    page = visit()
    for size in (PHONE, TABLET):
        page.set_viewport_size(size)
        enter(page, "#settings [name=rate]", "abc")
        rate, message = (page.locator(part).bounding_box() for part in ("#settings [name=rate]", "#message"))
        assert 0 < message["y"] - rate["y"] < 60 and in_view(page, "#settings [name=rate]", "#message")
        assert corner(page)
        enter(page, "#settings [name=rate]", "0.5")
        press(page, "step", "step", "step")
        assert in_view(page, "#step", "#plane", "#working")
        for cell in page.locator("#working tbody tr:last-child td").all():
            assert cell.bounding_box()["height"] < 45  # a line, and on a phone the column's name above it
    page.set_viewport_size(PHONE)
    for view in page.locator("nav button").all():
        view.click()
        assert settled(page).evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_a_finger_scrolls_taps_and_holds(visit):
    page = visit()
    page.set_viewport_size(PHONE)
    screen = page.context.new_cdp_session(page)
    screen.send("Emulation.setTouchEmulationEnabled", {"enabled": True})

    def touch(start, down=0, hold=0):
        x, y = start
        screen.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": x, "y": y}]})
        page.wait_for_timeout(hold)
        for k in range(1, 6 if down else 0):
            place = {"x": x, "y": y + down * k / 5}
            screen.send("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": [place]})
        page.wait_for_timeout(150 if down else 0)  # a finger that has stopped does not fling the page
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        return settled(page).evaluate("scrollY")

    scrolled = touch(at(settled(page), "#plane", 0.5, 0.4), down=-150)
    assert scrolled > 50 and "points" not in entries(page)
    touch(at(page, "#plane", 0.5, 0.4))
    assert len(points(page)) == 5
    assert touch(corner(page), down=-50, hold=700) == scrolled
    assert len(points(page)) == 5 and [1, 0] not in points(page)


def test_a_point_is_where_it_is_drawn_and_work_can_be_undone(visit):
    page = visit()
    assert page.locator("#plane").evaluate("(plane) => plane.height === plane.clientHeight")
    page.mouse.click(*corner(page), button="right")
    assert points(settled(page)) == [[0, 0], [0, 1], [1, 1]]
    x, y = corner(press(page, "undo"))
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x - 60, y - 40, steps=4)
    page.mouse.up()
    drawn = points(settled(page))
    assert len(drawn) == 4 and [1, 0] not in drawn

    page.select_option("#data", "xor")
    assert points(press(page, "undo")) == drawn
    page.select_option("#data", "moons")
    page.select_option("#data", label="your points (4)")
    assert points(settled(page)) == drawn

    page.click("nav >> text=Remember")
    assert press(page, "store", "forget").locator("#stored figure").count() == 0
    page.keyboard.press("Control+z")
    assert settled(page).locator("#stored figure").count() == 5


def test_every_point_stays_in_view(visit):
    page = visit("rule=oja&data=gaussian")
    page.click("#legend >> text=new")
    for across in (0.13, 0.97):
        page.mouse.click(*at(settled(page), "#plane", across, 0.5))
    page.select_option("#rule", "competitive")
    left, right, bottom, top = map(float, entries(settled(page))["window"].split())
    assert all(left < x < right and bottom < y < top for x, y in points(page))
    page.goto(page.url.split("#")[0] + "#points=0 0 A;9 9 B&window=-1 1 -1 1")
    page.locator("#score").filter(has_text="of 2 wrong").wait_for()
    assert ink(settled(page), "#plane", "E69F00")


def test_the_address_follows_play(visit):
    page = visit("data=xor&rule.epochs=100000")
    page.select_option("#speed", "10")
    page.click("#play")
    page.locator("#position").filter(has_text=re.compile(r"step \d\d")).wait_for()
    link, position = page.evaluate("[location.hash, document.getElementById('position').textContent]")
    assert abs(int(parse_qs(link)["at"][0]) - int(position.split()[-1])) <= 3


def test_a_file_gets_a_preview_and_the_control_that_its_message_names(visit):
    page = visit()
    drop(page, "decimals.csv", "a;b;kind\n2,050;1,950;apple\n2,260;2,040;apple\n4,125;3,500;pear\n4,250;3,750;pear\n")
    assert "2,050;1,950;apple" in page.inner_text("#preview") and in_view(page, "#message", "[name=decimal]")
    enter(page, "[name=decimal]", "comma")
    assert "2.05" in page.inner_text("#preview") and page.is_hidden("#message")
    assert "--decimal comma" in take(page, "command")

    pixels = np.random.default_rng(0).choice([-1, 1], 3 * 32 * 32)
    drop(page, "pictures.dat", ",".join(map(str, pixels)))
    assert in_view(page, "#message", "[name=shape]")
    assert "competitive" in enter(page, "[name=shape]", "32x32").inner_text("#message")
    page.click("#message >> text=competitive")
    assert "3 rows, 1,024 inputs" in settled(page).inner_text("#verdict")

    houses = "".join(f"{40 + 3 * k},{k % 4 + 1},{90_000 + 4321 * k}\n" for k in range(60))
    page.select_option("#rule", "perceptron")
    drop(page, "house.csv", f"area,rooms,price\n{houses}")
    assert "The target is price. These rules can regress it" in page.inner_text("#message")
    page.click("#message button >> text=delta")
    assert settled(page).is_hidden("#message") and page.input_value("#rule") == "delta"


def test_a_workbook_shows_its_sheets(visit):
    page = drop(visit(), "two.xlsx", workbook(first=[[1, 2, 0], [2, 1, 1]], second=[[7, 8, 0], [8, 7, 1]]))
    if "Install learnrules" in page.inner_text("#message"):
        pytest.skip("The static site reads no workbooks.")
    assert "sheet first" in page.inner_text("#preview") and "sheet second" in page.inner_text("#preview")
    assert enter(page, "[name=sheet]", "second").is_hidden("#message") and "7\t8\t0" in page.inner_text("#preview")


def test_a_typed_table_is_in_the_link_and_stays_text(visit, cli, folder, instar):
    page = press(visit(), "type", "use-table")
    assert "empty" in page.inner_text("#table-problem")
    page.fill("#table", "<i>a</i>\tb\tkind\n0\t1\tno\n1\t0\tyes\n0\t2\tno\n")
    page.press("#table", "End")
    page.keyboard.type("2 0")
    assert page.input_value("#table").endswith("\n2 0")  # the clock leaves these keys alone
    page.fill("#table", page.input_value("#table").removesuffix("2 0"))
    with page.expect_download() as download:
        page.click("#save-table")
    download.value.save_as(folder / "table.csv")
    press(page, "use-table", "finish")
    assert "<i>a</i>" in page.inner_text("#preview") and not page.query_selector("aside i")
    trained = json.loads(cli(take(page, "command").removeprefix("learnrules ") + " --json").stdout)
    twin = visit(take(page, "link"))
    assert np.allclose(trained["weights"], saved_model(twin, folder).weights_)


@pytest.mark.parametrize(
    ("table", "options"),
    [
        ("1 2 3 4\n4 1 5 2\n0 1 0 1", {"transpose": "true"}),
        ("title\n1|2|0\n2|1|1\n3|5|0", {"skip": "1", "separator": "|", "header": "false", "rows": "1-2"}),
        ("1\n2\n3\n5\n8\n6\n2", {"lags": "0,2", "horizon": "1"}),
    ],
)
def test_the_command_and_the_code_read_a_table_as_the_page_does(cli, folder, table, options):
    (folder / "table.csv").write_text(table)
    run = {"seat": "reading", "experiment": {"rule": "delta:epochs=2", "table": table, "options": options}}
    (frame,) = calls.frames({"runs": [run | {"step": 100, "network": True}]})["frames"]
    texts = calls.CALLS["texts"](run)
    trained = json.loads(cli(texts["command"].removeprefix("learnrules ") + " --json").stdout)
    exec(texts["code"], scope := {})
    assert np.allclose(frame["network"]["weights"], trained["weights"])
    assert np.allclose(frame["network"]["weights"], scope["net"].weights_)


@pytest.mark.parametrize("call", ["preview", "suited"])
@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"table": "1,2\n" * 10_000}, "limit for the characters"),
        ({"table": "1\n2\n3", "options": {"taps": "99999"}}, "limit for taps"),
        ({"table": "1,2\n3,4", "options": {"names": "rows.csv"}}, "names"),
        ({"file": "unknown", "name": "rows.csv"}, "does not have the rows"),
    ],
)
def test_a_table_that_cannot_be_used_gets_a_message(call, given, message):
    assert message in calls.attempt(calls.CALLS[call], {"rule": "delta"} | given)["error"]


def test_rules_are_offered_for_two_continuous_targets_and_not_for_a_rule_that_suits():
    table = "x1,x2,y1,y2\n" + "\n".join(f"{k},{k % 3},{k * 1.5},{k * k / 4}" for k in range(12))
    given = {"table": table, "options": {"target": "y1,y2"}}
    offered = calls.CALLS["suited"](given | {"rule": "perceptron"})["rules"]
    assert "delta" in offered and not {"perceptron", "madaline", "pocket"} & set(offered)
    assert calls.CALLS["suited"](given | {"rule": "delta"}) == {"rules": []}


def test_compare_gives_every_rule_the_same_inputs(visit):
    page = drop(visit("view=compare&rules=competitive|perceptron"), "rows.csv", LABELLED)
    assert not page.locator("#axes select").count()  # which a third input would bring
    assert "train competitive rows.csv --target kind" in take(page, "command")


def test_compares_panels_leave_each_other_alone(visit):
    page = visit("view=compare&data=moons&rules=delta:rate=50|delta:rate=0.1|delta:rate=0.01")
    titles = page.locator("#compare h2")
    assert titles.all_inner_texts() == ["delta rate=50", "delta rate=0.1", "delta rate=0.01"]
    before = press(page, "epoch", "epoch").locator("#compare .card").all_inner_texts()
    assert "Diverged" in before[0]
    page.click("#take")
    with page.expect_download():
        page.click("text=Save the picture")
    press(page, "close").click("[aria-label='Remove rule 1']")
    assert settled(page).locator("#compare .card").all_inner_texts() == before[1:]
    assert page.inner_text("#position") == "Epoch 2 · step 400"

    page.select_option("#data", "blank")
    page.mouse.click(*at(settled(page), "#compare .plane >> nth=0", 0.4, 0.4))
    settled(page).click("#brushes >> text=new")
    page.mouse.click(*at(page, "#compare .plane >> nth=1", 0.7, 0.6))
    assert all(text.endswith("of 2 wrong") for text in settled(page).locator("#compare .title b").all_inner_texts())


def test_in_remember_space_plays_and_the_picture_is_of_the_step_on_show(visit):
    page = visit("view=remember&at=30")

    def picture():
        page.click("#take")
        with page.expect_download() as download:
            page.click("text=Save the picture")
        page.click("#close")
        return download.value.path().read_bytes()

    assert picture() != (press(page, "finish") and picture())
    page.select_option("#speed", "10000")
    for name in ("store", "spoil"):
        press(page, name).keyboard.press("Space")
        assert settled(page).inner_text("#play") == "Replay"
    assert page.locator("#stored figure").count() == 5


def test_the_page_recovers_when_the_server_is_restarted(browser):
    def start(port):
        command = [sys.executable, "-m", "learnrules", "play", "--port", str(port), "--no-browser"]
        servers.append(server := subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return re.search(r"http\S+", server.stdout.readline())[0]

    def stop():
        with servers.pop() as server:
            server.terminate()

    servers = []
    try:
        with browser.new_page() as page:
            page.set_default_timeout(PATIENCE)
            page.goto(address := start(0))
            press(drop(settled(page), "rows.csv", LABELLED), "step", "step")
            stop()
            assert "does not answer" in press(page, "step").inner_text("#message")
            assert page.inner_text("#position") == "Epoch 1 · step 2"
            start(urlsplit(address).port)
            page.locator("#position").filter(has_text="step 3").wait_for()
            assert page.is_hidden("#message") and page.inner_text("#score").endswith("of 12 wrong")
    finally:
        while servers:
            stop()
