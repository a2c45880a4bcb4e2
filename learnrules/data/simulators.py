"""The text formats of other simulators: FANN, SNNS, Proben1, LIBSVM and TSPLIB. Each is known by its first lines."""

import re
from collections.abc import Callable

import numpy as np

from learnrules.networks.core.limits import require_memory
from learnrules.rules.errors import DataError

from . import words
from .dataset import counted, numbered, require_inputs
from .table import MOST_COLUMNS, Column, Table, from_words

Reader = Callable[[str, str, list[str]], Table | None]  # from the text, its name and a training file's columns
COMMENT = re.compile(r"#.*")


def read_fann(text: str, name: str, known: list[str]) -> Table | None:
    """A line that counts the rows, inputs and outputs; then the values. None if it is only a row of a table."""
    counts, _, rest = text.strip().partition("\n")
    rows, inputs, outputs = map(int, counts.split())
    widths = [len(line.split()) for line in rest[:1_000_000].split("\n", 50)[:50] if line.strip()]
    alternate = len(widths) > 3 and widths[:4] == [inputs, outputs] * 2
    if set(widths) != {3} and alternate:
        return _patterns(name, rest.split(), rows, inputs, outputs)
    if not (inputs and outputs) or len(values := rest.split()) != rows * (inputs + outputs):
        return None
    if set(widths) == {3} and (inputs, outputs) != (3, 3):
        if inputs + outputs != 3 or rows < 4:
            return None
        raise DataError(
            f"{name}, line 1: {counts.strip()!r} may count the rows, inputs and outputs, or be a row itself. "
            "Pass over it with --skip 1, or keep it with --header false."
        )
    return _patterns(name, values, rows, inputs, outputs)


def read_snns(text: str, name: str, known: list[str]) -> Table:
    """A header of counts; then each pattern's inputs, outputs and perhaps a class name, over any number of lines."""
    text = COMMENT.sub("", text)
    header = r"(?im)^[ \t]*(SNNS pattern|generated at|No\. of|Class redistribution|Maximum|Remap).*"
    counts = {what.lower(): int(n) for what, n in re.findall(r"(?i)No\. of ([a-z ]+?)\s*:\s*(\d{1,9})", text)}
    if any(count for what, count in counts.items() if what.startswith("variable")):
        raise DataError(f"{name} holds SNNS patterns of variable size. Save patterns of one size.")
    rows, inputs, outputs = (counts.get(what, 0) for what in ("patterns", "input units", "output units"))
    values = re.sub(header, "", text).split()
    if not counts.get("classes"):
        return _patterns(name, values, rows, inputs, outputs)
    places = slice(inputs + outputs, None, inputs + outputs + 1)
    classes = from_words("class", values[places])
    del values[places]
    table = _patterns(name, values, rows, inputs, outputs)
    if outputs:
        table.left_out["the class names"] = "the outputs are the targets"
    else:
        table.columns.append(classes)
        table.targets = [classes]
    return table


def read_proben1(text: str, name: str, known: list[str]) -> Table:
    """Lines such as real_in=9 that count the inputs, outputs and rows; then the rows."""
    header = re.compile(r"(?m)^[ \t]*(?:bool|real|training|validation|test)_(in|out|examples)[ \t]*=[ \t]*(\d{1,9})")
    counts = header.findall(text)
    rows, inputs, outputs = (sum(int(n) for what, n in counts if what == kind) for kind in ("examples", "in", "out"))
    return _patterns(name, header.sub("", text).split(), rows, inputs, outputs)


def read_libsvm(text: str, name: str, known: list[str]) -> Table | None:
    """Lines of a label and pairs index:value. An input that a line lacks is 0. None if the pairs are times of day."""
    text = COMMENT.sub("", text)
    lines = {number: line.split() for number, line in enumerate(text.split("\n"), 1) if line.strip()}
    if all(re.fullmatch(r"[012]?\d:[0-5]\d", cell) for cells in lines.values() for cell in cells[1:]):
        return None
    pairs: list[tuple[int, int, str]] = []
    for row, (number, (label, *cells)) in enumerate(lines.items()):
        if "," in label or ":" in label:
            raise DataError(f"{name}, line {number}: a LIBSVM row needs one label at its start. Save it as CSV.")
        for index, _, value in (cell.partition(":") for cell in cells if not cell.startswith("qid:")):
            if not index.isdecimal() or not value:
                raise DataError(f"{name}, line {number}: {index[:40]!r} is no pair index:value. Correct it.")
            pairs.append((row, int(index), value))
    indices = {index for _, index, _ in pairs} | {int(title[1:]) for title in known if re.fullmatch(r"x\d+", title)}
    first, last = min(1, *indices), max(indices)
    require_inputs(last, name, MOST_COLUMNS)
    require_memory(16.0 * len(lines) * last, f"Reading {name}", "Use a part of it.")
    X = np.zeros((last + 1, len(lines)))
    rows, places, values = zip(*pairs)
    X[places, rows] = _numbers(name, list(values))
    target = from_words("y", [cells[0] for cells in lines.values()])
    columns = [Column(f"x{index}", X[index]) for index in range(first, last + 1)]
    left_out = {"qid": "no input"} if "qid:" in text else {}
    return Table(name, [*columns, target], np.array(list(lines)), True, targets=[target], left_out=left_out)


def read_tsplib(text: str, name: str, known: list[str]) -> Table:
    """Lines such as DIMENSION: 52, and sections. One of them lists each town's number and coordinates."""
    parts = re.split(r"(?m)^[ \t]*([A-Z_]+_SECTION|EOF)\b[ \t:]*", text)
    sections = dict(zip(parts[1::2], parts[2::2]))
    chosen = next((title for title in ("NODE_COORD_SECTION", "DISPLAY_DATA_SECTION") if title in sections), None)
    towns = [line.split() for line in sections.get(chosen, "").split("\n") if line.strip()]
    if not towns:
        raise DataError(f"{name} is a TSPLIB file without coordinates. Use one that has a NODE_COORD_SECTION.")
    stated = re.search(r"DIMENSION\s*:?\s*(\d{1,9})", parts[0])
    axes = ["x", "y", "z"] if len(towns[0]) > 3 else ["x", "y"]
    values = [value for town in towns for value in town[1:]]
    table = _patterns(name, values, int(stated[1]) if stated else len(towns), len(axes), 0)
    for column, axis in zip(table.columns, axes):
        column.name = axis
    table.row_names = from_words("node", [town[0] for town in towns])
    table.left_out = {"the node numbers": "names"}
    table.left_out |= {title: "no coordinates" for title in sections if title not in (chosen, "EOF")}
    return table


SIGNATURES: dict[str, Reader] = {
    r"\d{1,9}[ \t]+\d{1,9}[ \t]+\d{1,9}[ \t]*\n": read_fann,
    r"(#.*\s++)*+SNNS pattern definition file": read_snns,
    r"(bool|real)_in[ \t]*=": read_proben1,
    r"(#.*\s++)*+([-+\d.]+[ \t]*\n\s*+)*+[-+\w.,]+([ \t]+(qid|\d+):[-+\d.eE]+)++[ \t]*(#|\n|$)": read_libsvm,
    r"([A-Z_]+[ \t]*:.*\s++)*+[A-Z_]+_SECTION\b": read_tsplib,
}


def reader_for(text: str) -> Reader | None:
    """The reader of the format that a text starts as, if any."""
    start = text[:1_000_000].lstrip()
    return next((reader for signature, reader in SIGNATURES.items() if re.match(signature, start)), None)


def _patterns(name: str, values: list[str], rows: int, inputs: int, outputs: int) -> Table:
    """Rows of inputs and then outputs, from all their values in a row."""
    require_inputs(inputs + outputs, name, MOST_COLUMNS)
    if not values or not inputs or len(values) != rows * (inputs + outputs):
        raise DataError(
            f"{name} announces {counted(rows, 'row')} of {counted(inputs + outputs, 'value')}, "
            f"and holds {counted(len(values), 'value')} in all. Correct the counts, or copy the file again."
        )
    names = numbered("x", inputs) + (["y"] if outputs == 1 else numbered("y", outputs))
    columns = [Column(*column) for column in zip(names, _numbers(name, values).reshape(rows, -1).T)]
    return Table(name, columns, np.arange(1, rows + 1), True, "row", targets=columns[inputs:], matrix=True)


def _numbers(name: str, values: list[str]) -> np.ndarray:
    try:
        return np.array(values, float)
    except ValueError:
        found = [np.nan if value in words.BLANK else words.to_number(value, ".") for value in values]
    if None in found:
        raise DataError(f"{name}: {values[found.index(None)][:40]!r} stands among the values, and is not a number.")
    return np.array(found)
