"""Random tables, written in random dialects and layouts, come back as they were or get a message with the cure."""

import csv
import io
import random
import sys

import pytest

from learnrules.data import delimited, formats, load, load_bytes
from learnrules.rules.errors import DataError

NAMES = ["width", "größe", "top speed", "cost, net", "% fat", "mass (kg)", "v", "it's"]
LABELS = [["u", "v"], ["red wine", "white wine", "rosé"], ["a, b", "c; d"], [0, 1], [-1, 1], [1, 2, 3]]
CURES = {"--header": "header", "--decimal": "decimal"}


def random_file(rng):
    """The bytes of a table, its X, y and names, the flags that it needs, and the truth for each flag of doubt."""
    rows, width = rng.randint(8, 30), rng.randint(2, 5)
    digits = [rng.choice([0, 1, 2, 3]) for _ in range(width)]
    X = [[round(rng.uniform(-50, 50), count) for count in digits] for _ in range(rows)]
    labels = rng.choice(LABELS)
    y = [labels[i % len(labels)] for i in rng.sample(range(rows), rows)]
    separator, mark = rng.choice([",.", ";,", ";.", "\t.", "\t,", "|.", " .", " ,"])
    names = rng.sample(NAMES, width) if rng.random() < 0.6 else None
    layout = rng.choice(["last", "last", "class first", "numbered", "one-hot", "transposed"] if names else ["last"])

    table = [[f"{value:.{count}f}".replace(".", mark) for value, count in zip(row, digits)] for row in X]
    table = [names, *table] if names else table
    if layout == "one-hot":
        y = [str(label) for label in y]
        ends = [[f"is_{label}" for label in labels], *([int(str(label) == its) for label in labels] for its in y)]
    else:
        ends = [["class"]] * bool(names) + [[label] for label in y]
    table = [end + row if layout == "class first" else row + end for row, end in zip(table, ends)]
    if layout == "numbered":
        table = [["Sample" if i == 0 else 2 * i, *row] for i, row in enumerate(table)]
    if names and table[0][0].startswith("%") and (separator == " " or layout == "transposed"):
        return random_file(rng)  # such a line is a comment
    if layout == "transposed":
        if "% fat" in names:
            return random_file(rng)
        table = list(zip(*table))

    file = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(file, delimiter=separator, quoting=quoting, lineterminator="\n").writerows(table)
    lines = file.getvalue().splitlines()
    if rng.random() < 0.3:
        lines.insert(rng.randrange(2, len(lines)), rng.choice(["", "# a note, with; marks", "% a note"]))
    if rng.random() < 0.2:
        lines = [line + separator for line in lines]
    if layout != "transposed":
        lines = rng.choice([[], [], ["# made by me", ""], ["Results", ""]]) + lines
    text = rng.choice(["\n", "\r\n", "\r"]).join(lines) + rng.choice(["", "\n", "\n\n"])
    content = text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    truth = {"header": bool(names), "decimal": mark}
    return content, X, y, names, {"transpose": layout == "transposed"}, truth


def test_random_tables_are_read_as_written_or_name_the_flag():
    rng, asked = random.Random(0), 0
    for _ in range(300):
        content, X, y, names, options, truth = random_file(rng)
        try:
            data = load_bytes(content, "f", **options)
        except DataError as error:
            asked += 1
            settled = {name: truth[name] for flag, name in CURES.items() if flag in str(error)}
            assert settled, (content, error)
            data = load_bytes(content, "f", **options, **settled)
        assert (data.X.tolist(), data.y.tolist()) == (X, y), content
        assert names in (None, data.features), content
    assert asked < 30


def outcome(reader, *source):
    try:
        data = reader(*source, missing="fill")
    except DataError as error:
        return str(error)
    return data.X.tolist(), data.y.tolist(), data.describe(), data.numbers is None or data.numbers.tolist()


@pytest.mark.parametrize("separator", [",", " "])
@pytest.mark.parametrize(
    "late", ["", "7,8,1", "7,,1", "7,8,", "7,8,?", "?,?,?", "7,8", "7,8,1,9", "7,x,1", "# 1,2,1", "\n7,8,1", '7,8,"1']
)
def test_pandas_changes_nothing_and_is_not_needed(late, separator, tmp_path, monkeypatch):
    path = tmp_path / "long.csv"
    path.write_text(("a,b,y\n" + "1.5,NA,0\n-3,4,1\n" * 150 + late + "\n2,2,0\n\n").replace(",", separator))
    plain = outcome(load, path)
    monkeypatch.setattr(formats, "LONG", 2000)
    monkeypatch.setattr(delimited, "LARGE", 2000)
    assert outcome(load, path) == outcome(load_bytes, path.read_bytes(), str(path)) == plain
    monkeypatch.setitem(sys.modules, "pandas", None)
    assert outcome(load, path) == plain
