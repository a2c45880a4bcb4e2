"""The playground in a real browser, against a real `learnrules play` and against the static site."""

import json

import numpy as np
from browsing import PATIENCE, at, press, saved_model, serving, settled, take
from conftest import INSTAR
from test_own_networks import LEADER

import learnrules as lr


def test_one_click_and_the_perceptron_learns_and(visit):
    page = press(visit(), "play")
    assert page.inner_text("#verdict").startswith("Converged")
    assert page.inner_text("#score") == "0 of 4 wrong"
    assert "η·(d − y)·x" in page.inner_text("#working")


def test_the_perceptron_fails_on_xor_and_says_why_and_backprop_solves_it(visit):
    page = visit()
    page.select_option("#data", "xor")
    assert "not linearly separable" in press(page, "finish").inner_text("#verdict")
    page.select_option("#rule", "backprop")
    assert "every row is right" in press(page, "finish").inner_text("#verdict")


def test_a_poor_run_offers_to_find_its_cause(visit):
    page = visit("rule=perceptron&rule.bias=false")
    assert page.is_hidden("#find-cause") and press(page, "finish").is_visible("#find-cause")
    page.click("#find-cause")
    page.locator("#verdict").filter(has_text="It failed because of the missing bias").wait_for()
    assert page.is_hidden("#find-cause")
    page.select_option("#data", "xor")
    assert "missing bias" not in press(page, "finish").inner_text("#verdict")


def test_the_keyboard_steps_goes_back_and_draws(visit):
    page = visit()

    def after(*keys):
        for key in keys:
            page.keyboard.press(key)
        return settled(page).inner_text("#position"), page.inner_text("#working")

    second = after("ArrowRight", "ArrowRight")
    assert second[0] == "Epoch 1 · step 2"
    assert after("Shift+ArrowRight")[0] == "Epoch 1 · step 4"
    assert after("ArrowLeft", "ArrowLeft") == second
    assert after("Home")[0] == "Epoch 0 · step 0"
    page.focus("#plane")
    after("ArrowUp", "Enter")
    assert page.inner_text("#score").endswith("of 5 wrong")
    after("Delete")
    assert page.inner_text("#score").endswith("of 4 wrong")


def test_pause_stops_an_endless_run_and_its_requests(visit):
    page = visit("data=xor&rule.epochs=1000000000")
    for start in ("#play", "#finish"):
        before = page.inner_text("#position")
        page.click(start)
        page.locator("#position").filter(has_not_text=before).wait_for()
        press(page, "play")
        assert "Δw" in page.inner_text("#working")
    requests = []
    page.on("request", requests.append)
    page.wait_for_timeout(300)
    assert not [request for request in requests if "/api/" in request.url]


def test_a_link_replays_drawn_points_and_the_command_gives_the_same_weights(visit, cli, folder, instar):
    page = visit("rule=delta&rule.random_state=7")
    page.mouse.click(*at(page, "#plane", 0.5, 0.5))
    page.click("#legend >> text=B")
    page.mouse.click(*at(page, "#plane", 0.8, 0.4))
    page.mouse.click(*at(page, "#plane", 0.3, 0.4))
    page.mouse.click(*at(page, "#plane", 0.5, 0.5), button="right")
    before = take(settled(page), "link")
    page.mouse.move(*at(page, "#plane", 0.8, 0.4))
    page.mouse.down()
    page.mouse.move(*at(page, "#plane", 0.7, 0.1), steps=3)
    page.mouse.up()
    assert take(settled(page), "link") != before and page.inner_text("#score").endswith("of 6 wrong")
    page.fill("#settings [name=rate]", "0.2")
    press(page, "epoch", "epoch", "step")

    twin = visit(take(page, "link"))
    assert twin.url == page.url and twin.inner_text("#position") == "Epoch 3 · step 13"
    assert twin.inner_text("#working") == page.inner_text("#working")
    shown = saved_model(press(twin, "finish"), folder)
    trained = json.loads(cli(take(twin, "command").removeprefix("learnrules ") + " --json").stdout)
    assert trained["settings"]["rate"] == 0.2 and trained["settings"]["random_state"] == 7
    assert np.allclose(trained["weights"], shown.weights_, rtol=1e-12, atol=1e-12)
    assert page.inner_text("#position") == "Epoch 3 · step 13"


def test_a_drawn_pattern_is_recalled(visit):
    page = visit("view=remember")
    press(page, "wipe")
    for start, end in [((0.15, 0.5), (0.9, 0.5)), ((0.8, 0.05), (0.8, 0.95)), ((0.3, 0.05), (0.3, 0.95))]:
        page.mouse.move(*at(page, "#probe", *start))
        page.mouse.down()
        page.mouse.move(*at(page, "#probe", *end), steps=12)
        page.mouse.up()
    page.select_option("#rule", "storkey")
    press(page, "store")
    for place in [(0.15, 0.15), (0.55, 0.85), (0.8, 0.25)]:
        page.mouse.click(*at(page, "#probe", *place))
    assert press(page, "finish").inner_text("#outcome").startswith("Recalled pattern 5 exactly")
    assert page.inner_text("#position").startswith("Sweep 2")  # one to mend it, and one that changes nothing
    page.fill("#temperature", "2")
    assert "pixels away" in press(page, "spoil", "finish").inner_text("#outcome")


def test_a_bad_upload_gets_a_message_and_a_good_one_stays_text(visit):
    page = visit()

    def upload(name, content):
        page.set_input_files("#file", {"name": name, "mimeType": "text/csv", "buffer": content})
        page.locator("#data").filter(has_text=name).wait_for()
        return settled(page)

    assert "paper.csv is a PDF document" in upload("paper.csv", b"%PDF-1.4").inner_text("#message")
    upload("<b>.csv", b"<i>a</i>,b,kind\n0,1,<img src=x>\n1,0,<u>no</u>\n0,2,<img src=x>\n2,0,<u>no</u>\n")
    assert not page.is_visible("#message")
    assert "x = (<i>a</i>, b)" in press(page, "finish").inner_text("#working")
    assert "<img src=x>" in page.inner_text("#legend") and "'./<b>.csv'" in take(page, "command")
    assert not page.query_selector("main :is(img, i, u)")


def test_compare_keeps_rules_on_one_clock(visit):
    page = visit("view=compare&data=xor&rules=perceptron|backprop|delta:rate=fast")
    assert press(page, "epoch", "step").inner_text("#position") == "Epoch 2 · step 5"
    first, second, third = press(page, "finish").locator("#compare .card").all_inner_texts()
    assert "not linearly separable" in first and "0 of 4 wrong" in second and "rate must be" in third
    assert "train backprop xor" in take(page, "command")


def test_every_rule_runs_and_so_does_a_plug_in(visit):
    page, ran = visit("data=xor"), set()
    for view, result in (("Learn", "#verdict"), ("Remember", "#outcome")):
        page.click(f"nav >> text={view}")
        for name in settled(page).locator("#rule option").all_inner_texts():
            page.select_option("#rule", name)
            press(page, "step", "finish")
            assert not page.is_visible("#message"), (name, page.inner_text("#message"))
            assert page.inner_text("#play") == "Replay" and page.inner_text(result), name
            ran.add(name)
    assert ran == {*lr.Rule.catalogue(), "instar"}

    page = visit("rule=instar")
    assert page.inner_text("#formula") == "Δw = η·y·(x − w)"
    page.select_option("#settings [name=network]", "competitive")
    page.fill("#settings [name=rate]", "0.25")
    assert "0.25·1·(" in press(page, "step").inner_text("#working")


def test_broken_plug_ins_are_listed_as_text(browser, visit, folder):
    assert visit().is_hidden("#broken")
    (folder / "typo.py").write_text(INSTAR.replace("s.w", "s.weight"))
    (folder / "crash.py").write_text("raise ValueError('<i>no</i>')")
    with serving(folder / "typo.py", folder / "crash.py") as address, browser.new_page() as page:
        page.set_default_timeout(PATIENCE)
        page.goto(address)
        assert settled(page).is_visible("#broken")
        crash, typo = sorted(page.locator("#broken li").all_inner_texts())
        assert crash.startswith("crash.py: ") and "<i>no</i>" in crash
        assert typo.startswith("instar: ") and "weight" in typo
        assert page.input_value("#rule") == "perceptron"


def test_a_network_from_a_plug_in_plays(browser, folder):
    (folder / "leader.py").write_text(LEADER, "utf-8")
    with serving(folder / "leader.py") as address, browser.new_page() as page:
        problems = []
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.set_default_timeout(PATIENCE)
        page.goto(f"{address}#rule=leader&data=xor")
        settled(page).fill("#settings [name=vigilance]", "0.9")
        assert "new unit" in press(page, "step").inner_text("#working")
        assert "It made 4 clusters" in press(page, "finish").inner_text("#verdict")
        assert not page.is_visible("#message") and not problems
