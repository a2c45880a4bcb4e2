"""The playground's Exercise view, its box for a formula, and what it shows of each family."""

import html
import re
from pathlib import Path

import numpy as np
import pytest
from browsing import press, settled, take

import learnrules as lr
from learnrules.data import files
from learnrules.playground.calls import CALLS, attempt
from learnrules.playground.menu import menu

# Worked by hand, by Δw = 0.2·(d − y)·x.
BOOK = {"inputs": "1 2; -1 2; 2 -1", "desired": "1 0 1", "weights": "-0.2 0.1", "biases": "-0.1"}
BOOK_ROWS = [["0", "0.5", "0.1"], ["0.2", "0.1", "-0.1"], ["0.2", "0.1", "-0.1"]]
NO_BIAS = [["0", "0.5", "0.1"], ["0.2", "0.1", "0.1"], ["0.2", "0.1", "0.1"]]
BOOK_LINK = "view=exercise&origin=typed&typed.rate=0.2&typed.epochs=1&" + "&".join(
    f"typed-{name}={text}" for name, text in BOOK.items()
)


def typed(rule="perceptron", fields=BOOK, **settings):
    return {"rule": rule, "typed": fields, "settings": settings}


def book():
    return typed(rate="0.2", epochs="1")


def drawn(rule, fields=None, **settings):
    return {"rule": rule, "drawn": fields or {}, "settings": settings}


def ask(call, exercise, **more):
    return attempt(CALLS[call], {"exercise": exercise, **more})


def words(document):
    return " ".join(part.get("text", "") for part in document)


def frame(step, seat="families", **experiment):
    """The frame of a step, asked for as often as the page would."""
    request = {"seat": seat, "experiment": experiment, "step": step, "working": True, "network": True}
    while True:
        (found,) = CALLS["frames"]({"runs": [request]})["frames"]
        if "error" in found or not (found.get("again") or (found["step"] < step and not found["done"])):
            return found


def table_of(working):
    """The first table, as a dict for each row."""
    rows = re.findall(r"<tr>(.*?)</tr>", working.partition("</table>")[0])
    header, *lines = ([html.unescape(cell) for cell in re.findall(r"<t[hd]>(.*?)</t[hd]>", row)] for row in rows)
    return [dict(zip(header, line)) for line in lines]


def numbers(text):
    return [float(one) for one in re.findall(r"-?\d[\d.]*(?:e[-+]?\d+)?", text.replace("−", "-"))]


# Exercises


def test_a_typed_exercise_has_a_table_and_gives_nothing_away():
    asked = ask("question", book())
    assert asked["table"] == {"columns": ["w1", "w2", "b"], "steps": 3, "start": ["−0.2", "0.1", "−0.1"]}
    assert "rate 0.2" in words(asked["question"])
    assert "0.5" not in str(asked)


def test_its_working_is_the_trace():
    steps = next(part for part in ask("solution", book())["solution"] if part["kind"] == "table")
    assert [row[steps["header"].index("w")] for row in steps["rows"]] == ["(0, 0.5)", "(0.2, 0.1)", "(0.2, 0.1)"]


def test_a_slip_is_explained_and_its_cell_is_named():
    assert ask("mark", book(), cells=BOOK_ROWS)["right"]
    marked = ask("mark", book(), cells=NO_BIAS)
    assert [(row["right"], row["wrong"]) for row in marked["rows"]] == [(True, []), (False, [2]), (True, [])]
    assert "You did not update the bias." in words(marked["feedback"])


@pytest.mark.parametrize(("given", "right"), [([0], False), ([1], False), ([0, 1], True), ([2], True), ([0, 2], True)])
def test_a_row_belongs_to_the_step_beside_it(given, right):
    marked = ask("mark", book(), cells=[row if k in given else [""] * 3 for k, row in enumerate(BOOK_ROWS)])
    assert [(row["step"] - 1, row["right"]) for row in marked["rows"]] == [(k, True) for k in given]
    assert marked["right"] == right


def test_cells_may_hold_fractions_commas_and_a_pasted_minus():
    assert ask("mark", book(), cells=[["0", "1/2", " 0,1"], ["0.2", ".1", "−0.1"], BOOK_ROWS[2]])["right"]


@pytest.mark.parametrize(("text", "message"), [("abc", "'abc' is not a number"), ("", "Fill in the whole row")])
def test_a_bad_cell_is_pointed_at(text, message):
    marked = ask("mark", book(), cells=[BOOK_ROWS[0], ["0.2", text, "0"], BOOK_ROWS[2]])
    assert marked["cell"] == [1, 1]
    assert message in marked["error"]


def test_patterns_and_a_probe_are_a_recall():
    """The weights are the pattern's products, so unit 1 gets a net input of 3 and turns on."""
    recall = typed("hebb", {"inputs": "1 1 1 -1", "probe": "-1 1 1 -1"})
    asked = ask("question", recall)
    assert asked["network"] == "hopfield"
    assert ask("mark", recall, cells=[["1", "1", "1", "-1"]] * asked["table"]["steps"])["right"]


@pytest.mark.parametrize("rule", ["delta", "backprop", "hopfield", "kohonen", "knn", "maxnet"])
def test_a_drawn_exercise_is_the_version_on_the_sheet(rule):
    version = lr.exercise(rule, versions=2, seed=7).exercises[1]
    exercise = drawn(rule, {"seed": "7", "version": "2"})
    cells = [[f"{value:.{version.decimals}f}" for value in row] for row in version.answer]
    assert ask("question", exercise)["table"]["columns"] == version.columns
    assert ask("mark", exercise, cells=cells)["right"]
    cells[-1][0] = str(float(cells[-1][0]) + 7)
    assert ask("mark", exercise, cells=cells)["rows"][-1]["wrong"] == [0]


def test_what_cannot_be_marked_still_has_its_working():
    exercise = typed("rbm", {"inputs": "1 0; 0 1"})
    assert "random" in ask("question", exercise)["unmarked"]
    assert ask("solution", exercise)["solution"]


@pytest.mark.parametrize("name", ["secret.csv", "0.5", "1/2", "0", "-"])
def test_no_text_of_a_request_opens_a_file(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("1,2,1\n3,4,0\n")
    opened = []
    monkeypatch.setattr(files, "content_of", lambda path, *_: opened.append(path))
    for key in BOOK | {"probe": ""}:
        ask("solution", typed(fields=BOOK | {key: name}))
    for key in ("validation", "test", "target", "names", "answer", "X", "plugin", "weights", "network"):
        ask("solution", typed("delta", **{key: name}))
        ask("solution", typed(f"delta:{key}={name}"))
        ask("solution", drawn("delta", **{key: name}))
    one_cell = typed("delta", {"inputs": "1", "desired": "1"}, bias="false", epochs="1", rate="0.5")
    assert ask("mark", one_cell, cells=[[name]]).get("right", False) == (name in ("0.5", "1/2"))
    assert not opened


@pytest.mark.parametrize(
    ("exercise", "message"),
    [
        (typed("delta", epochs="1000000000"), "may take 200 steps"),
        (typed("backprop", {"inputs": "1 2", "desired": "1"}, hidden="100-100"), "weights of an exercise"),
        (typed("backprop", {"inputs": "1 2", "desired": "1"}, hidden="100000"), "limit for hidden"),
        (typed(fields=BOOK | {"probe": "1 1;" * 11}), "rows of probe"),
        (typed(fields={"inputs": "1 " * 1001}), "characters in inputs"),
        (typed(fields={}), "Type the inputs"),
        (drawn("delta", {"version": "2000"}), "limit for the version"),
        (drawn("delta", {"steps": "1000"}), "at most 12"),
        (drawn("boltzmann", hidden="20"), "hidden units in a drawn exercise"),
        (drawn("rbm"), "cannot be worked by hand"),
        ({"rule": "delta", "typed": {"inputs": 3}}, "Reload the page"),
    ],
)
def test_too_much_or_too_little_gets_a_message(exercise, message):
    assert message in ask("question", exercise)["error"]


def fill(page, rows):
    page.locator("#answer input").first.focus()
    for text in (text for row in rows for text in row):
        page.keyboard.type(text)
        page.keyboard.press("Tab")


def test_an_exercise_is_worked_with_the_keyboard_and_survives_a_reload(visit):
    page = visit(BOOK_LINK)
    assert page.inner_text("#solution") == ""
    fill(page, NO_BIAS)
    page.keyboard.press("Enter")
    assert "You did not update the bias." in settled(page).inner_text("#feedback")
    assert page.locator("#answer [aria-invalid=true]").get_attribute("aria-label") == "Step 2, b"

    page.wait_for_function("location.hash.endsWith('0.1;0.2%7C0.1%7C0.1')")
    page.reload()
    assert [box.input_value() for box in settled(page).locator("#answer input").all()] == sum(NO_BIAS, [])  # noqa: RUF017
    assert "(0.2, 0.1)" in press(page, "reveal").inner_text("#solution")


def test_on_a_phone_a_message_is_under_its_field_and_no_work_is_lost(visit):
    page = visit(BOOK_LINK)
    page.set_viewport_size({"width": 390, "height": 844})
    fill(page, BOOK_ROWS)
    page.fill("#exercise [name=desired]", "1 <b>0</b> 1")
    page.keyboard.press("Tab")
    assert "'<b>0</b>' in --desired is not a number" in settled(page).inner_text("#exercise-error")
    field, message = (page.locator(part).bounding_box() for part in ("#exercise [name=desired]", "#exercise-error"))
    assert 0 <= message["y"] - field["y"] - field["height"] < 20

    page.fill("#exercise [name=desired]", "1 0 1")
    page.keyboard.press("Tab")
    assert "Your answer is right" in press(settled(page), "mark", "reveal").inner_text("#feedback")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_another_exercise_can_be_drawn_and_the_last_one_comes_back(visit):
    page = visit()
    page.click("nav [value=exercise]")
    first = settled(page).inner_text("#question")
    fill(page, [["0.25"]])
    assert press(page, "next-version").inner_text("#question") != first
    assert page.locator("#answer input").first.input_value() == ""
    assert press(page, "undo").inner_text("#question") == first
    assert page.locator("#answer input").first.input_value() == "0.25"


# A formula of one's own


def test_an_edited_formula_learns_and_a_bad_one_gets_a_message_under_its_box(visit):
    page = visit("rule=custom&points=1+2+A;3+4+A&rule.weights=0+0&rule.order=given")
    box = page.locator("#formula input")
    box.fill("0.5·(x − w)")
    box.press("Enter")
    last = press(settled(page), "step", "step").locator("#working tbody tr:last-child td").last
    assert last.inner_text() == "(1.75, 2.5)"  # half way to (1, 2), and then half way to (3, 4)

    box.fill("__import__(x)")
    box.press("Enter")
    assert "Cannot use the expression" in settled(page).inner_text("#formula #message")
    assert box.input_value() == "__import__(x)"


@pytest.mark.parametrize("formula", ["9**9**9**9", "x/0", "exp(exp(exp(99*x)))", "(" * 99 + "x" + ")" * 99, "x;" * 500])
def test_a_wild_formula_ends_in_words(formula):
    found = frame(2**40, rule="custom", data="and", settings={"expression": formula, "epochs": "2"})
    assert not (found.get("error") or found["diagnosis"]).startswith("Unexpected")


# What each family shows


@pytest.mark.parametrize("rule", [rule["name"] for rule in menu()["rules"] if rule["learns"]])
def test_every_rule_shows_what_it_learned_and_its_arithmetic(rule):
    found = frame(3, rule=rule, data="and")
    assert found["scene"].keys() & {"regions", "units", "arrows", "line"}
    assert found["working"]


def test_a_reservoir_shows_its_answers_along_the_series():
    scene = frame(1, rule="reservoir", data="mackey-glass", options={"n": "400"})["scene"]
    _, y = lr.dataset("mackey-glass:n=400")
    assert scene["points"].tolist() == [[row + 1, y[row]] for row in range(len(y) - 200, len(y))]
    assert scene["line"] == pytest.approx(scene["points"], abs=0.02)


def test_fuzzy_art_shows_the_box_round_each_cluster():
    scene = frame(99, rule="fuzzy-art", points="0 0 A; 1 0.5 A; 9 9.5 A; 10 10 A")["scene"]
    assert np.array(scene["boxes"]) == pytest.approx(np.array([[[0, 0], [1, 0.5]], [[9, 9.5], [10, 10]]]))


def test_an_rbm_shows_the_rows_as_it_rebuilds_them():
    scene = frame(1500, rule="rbm", points="0 0 A; 1 1 A")["scene"]
    assert scene["units"] == pytest.approx(np.array([[0, 0], [1, 1]]), abs=0.2)


def test_a_map_shows_the_distance_of_its_winner():
    before = frame(6, rule="som", data="moons")["scene"]["units"]
    after = frame(7, rule="som", data="moons")
    squared = ((before - after["scene"]["current"]) ** 2).sum(axis=1)
    line = table_of(after["working"])[0]
    assert int(line["winner"]) == squared.argmin() + 1
    assert numbers(line["its squared distance"]) == pytest.approx([squared.min()], abs=6e-4)


def test_a_long_run_ends_with_its_arithmetic(monkeypatch):
    monkeypatch.setattr("learnrules.playground.limits.SECONDS", 0)
    found = frame(2**40, rule="oja", data="gaussian")
    assert table_of(found["working"])[-1]["step"] == str(found["step"]) == "20000"  # 40 epochs of 500 rows


def last_step_worked(page):
    shown = page.locator("#working tbody tr:last-child td").first.inner_text()
    assert page.inner_text("#position").replace(",", "").endswith(f"step {shown}")
    return int(shown)


def test_a_pause_at_auto_speed_shows_the_arithmetic(visit):
    page = visit("rule=delta&data=moons")
    for _ in range(3):
        page.click("#play")
        page.wait_for_timeout(150)
        assert last_step_worked(press(page, "play")) > 0


def test_back_from_a_divergence_shows_the_arithmetic(visit):
    page = press(visit("rule=delta&rule.rate=50&data=moons"), "finish")
    assert "Diverged" in page.inner_text("#verdict")
    last = last_step_worked(page)
    assert last_step_worked(press(page, "back")) == last - 1
    assert "Diverged" not in page.inner_text("#verdict")


def test_the_tie_of_the_perceptron_on_and_is_explained(visit):
    """It ends with w = (1, 2) and b = −2."""
    note = press(visit(), "finish").get_attribute("#plane", "aria-description")
    assert note == "(0, 1) is on the line, so net = 0. Such a tie gives y = 0."


def test_there_is_no_word_of_a_tie_without_one():
    assert frame(99, rule="correlation", data="and")["scene"]["note"] == ""


def test_the_temperature_of_a_boltzmann_machine_reaches_far_enough(visit):
    page = visit("view=remember&memory=boltzmann&memory.epochs=30&at=end")
    assert "Recalled pattern 1 exactly" in page.inner_text("#outcome")
    page.press("#temperature", "End")
    assert numbers(settled(page).inner_text("#outcome"))[0] > 20  # pixels away from the nearest pattern


def test_another_random_exercise_starts_empty_and_a_runs_link_holds_no_answers(visit):
    page = visit("view=exercise")
    page.locator("#answer input").first.fill("0.123")
    page.fill("#exercise-fields [name=seed]", "5")
    page.keyboard.press("Tab")
    page.wait_for_url(lambda url: "drawn-cells" not in url and "drawn-seed=5" in url)
    assert settled(page).locator("#answer input").first.input_value() == ""
    page.locator("#answer input").first.fill("0.456")
    page.click("nav >> text=Learn")
    assert "456" not in take(settled(page), "link").partition("#")[2]
    page.click("nav >> text=Exercise")
    assert settled(page).locator("#answer input").first.input_value() == "0.456"

    page = visit("view=exercise&origin=typed&typed=delta&typed-inputs=0,5;1,5&typed-desired=1 2")
    assert "a comma separates two values" in page.inner_text("#question")
    assert "2 rows of 2 inputs" in page.inner_text("#question")


def test_scaled_numbers_are_named_and_a_long_row_shows_whole(visit):
    table = "a long name,another long name,price%0A40,3,85%0A90,2,190%0A135,5,280%0A55,1,121.5"
    page = visit(f"rule=custom&rule.expression=rate*(d-y)*x-0.02*w-0.01*y*y*w&rule.scale=standard&table={table}&at=7")
    assert "scaled" in page.inner_text("#units")
    box, first = (page.locator(part).first.bounding_box() for part in ("#working", "#working tbody tr:last-child td"))
    header = page.locator("#working th").first.bounding_box()
    assert first["y"] >= (header["y"] + header["height"] if header else box["y"]) - 1
