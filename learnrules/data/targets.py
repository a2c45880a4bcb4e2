"""The evidence in a table for which columns are its targets: their names, or a block of one-hot columns."""

import re
from typing import NamedTuple

import numpy as np

from learnrules.networks.core.inputs import infer_task
from learnrules.rules.errors import DataError

from . import words
from .bit_columns import LEVELS, has, is_truth_table, is_two_valued, nearly_one_hot, one_hot_run
from .table import Column, Table

# These are matched with `words.key` of a name.
TARGET = re.compile(r"(class|label|target|classe|clase|klasse)(e?s|label|name|id|value|variable)?")
SYMBOL = re.compile(r"digit|letter|character|symbol")
RESULT = re.compile(r"outcome|diagnosis|survived|churn|desired(output)?|response")
KIND = re.compile(r"species|variety|category|kind|type|group|status")
OUTPUT = re.compile(r"y|d|t|o|out|output|result|salida|saida|sortie")
INPUT = re.compile(r"(x|i|in|input|f|feature|pixel|px|attr|attribute)\d+")
NUMBERED = re.compile(r"(?P<stem>[a-z]+)\d+")

FEW_ROWS = 8  # in fewer, columns of bits may be one-hot by chance


class Evidence(NamedTuple):
    """Columns that look like the targets. If that is not `settled`, they are only named as the alternative."""

    columns: list[Column]
    why: str
    settled: bool = True


def find_targets(table: Table, columns: list[Column]) -> Evidence | None:
    """What speaks for targets among these columns, other than that one of them is the last."""
    if len(columns) < 2:
        return None
    named = _by_name(columns) if table.named else None
    found = [named]
    if not named or not named.settled:
        block = _one_hot_last(table, columns) or _one_hot_first(table, columns)
        if named and block and is_coded_input(table, block.columns):
            found = [named._replace(settled=True)]
        found += [block, _outputs_of_truth_table(table, columns), _other_classes(columns)]
    clues = [clue for clue in found if clue]
    return next((clue for clue in clues if clue.settled), clues[0] if clues else None)


def holds_classes(column: Column) -> bool:
    """Whether a column has words or a few whole numbers, and more than one of them."""
    if column.spellings is not None or column.literal:
        return column.kind == "text" and len(column.counts) > 1
    values = column.values[:100_000]
    values = values[np.isfinite(values)]
    varies = len(values) > 0 and values.min() < values.max()
    return varies and not np.any(values % 1) and infer_task(values) == "classify"


def is_named_as_target(column: Column) -> bool:
    return bool(TARGET.fullmatch(words.key(column.name)))


def is_named_as_classes(column: Column) -> bool:
    return bool(re.fullmatch(f"class|label|{SYMBOL.pattern}", words.key(column.name)))


def _by_name(columns: list[Column]) -> Evidence | None:
    keys = {column: words.key(column.name) for column in columns}
    last = columns[-1]
    coordinates = len(columns) > 2 and "x" in keys.values()  # then y is one too

    def others_are_inputs(chosen: list[Column]) -> bool:
        return all(INPUT.fullmatch(keys[column]) for column in columns if column not in chosen)

    if TARGET.fullmatch(keys[last]) or RESULT.fullmatch(keys[last]):
        return Evidence([last], "")
    for stem, family in _families(columns):
        usual_place = family[-1] is last and OUTPUT.fullmatch(stem) and stem not in ("d", "t", "o")
        if TARGET.fullmatch(stem) or usual_place or (OUTPUT.fullmatch(stem) and others_are_inputs(family)):
            return Evidence(family, "by their names")
    if SYMBOL.fullmatch(keys[last]):
        return Evidence([last], "")
    if SYMBOL.fullmatch(keys[columns[0]]) and not is_two_valued(columns[0]) and all(map(is_two_valued, columns[1:])):
        return Evidence(columns[:1], "by its name")
    if OUTPUT.fullmatch(keys[last]) and not (coordinates and keys[last] == "y"):
        return Evidence([last], "")
    for pattern in (TARGET, RESULT, re.compile("y")):
        named = [column for column in columns if pattern.fullmatch(keys[column]) and not _is_unique_text(column)]
        if len(named) != 1 or (coordinates and keys[named[0]] == "y"):
            continue
        key, leads = keys[named[0]], named[0] is columns[0]
        if key in ("target", "label") or others_are_inputs(named):
            settled = True
        elif key == "y":
            settled = leads and not holds_classes(last)
        else:  # a class in the middle may be that of a seat or a school
            settled = leads or not holds_classes(last)
        return Evidence(named, "by its name", settled)
    odd = [column for column in columns if not INPUT.fullmatch(keys[column])]
    if len(odd) == 1 and odd[0] is not last and len(columns) > 2:
        settled = bool(OUTPUT.fullmatch(keys[odd[0]])) and keys[odd[0]] != "t"  # t may be the time
        return Evidence(odd, "the other columns are named as inputs", settled or holds_classes(odd[0]))
    return None


def _families(columns: list[Column]) -> list[tuple[str, list[Column]]]:
    """The runs of neighbours with names such as y1, y2 or class_a, class_b. Each comes with its stem."""
    runs: list[tuple[str, list[Column]]] = []
    for column in columns:
        stem = stem_of(column.name)
        if runs and runs[-1][0] == stem:
            runs[-1][1].append(column)
        else:
            runs.append((stem, [column]))
    return [(stem, run) for stem, run in runs if stem and 1 < len(run) < len(columns)]


def stem_of(name: str) -> str:
    """What comes before the number in "Y2", or before the word in "class_a". It is empty for other names."""
    if numbered := NUMBERED.fullmatch(words.key(name)):
        return numbered["stem"]
    parts = re.split(r"[_=.]", name, maxsplit=1)
    return words.key(parts[0]) if len(parts) > 1 else ""


def _one_hot_block(table: Table, columns: list[Column]) -> list[Column]:
    """The one-hot columns at the start of these, without inputs that are always low, such as a picture's corner."""
    block, (_, high) = one_hot_run(columns) or ([], LEVELS[0])
    stem = stem_of(columns[0].name) if table.named else ""
    while block and not has(block[-1], high) and not (stem and stem_of(block[-1].name) == stem):
        block.pop()
    return block


def _one_hot_last(table: Table, columns: list[Column]) -> Evidence | None:
    block = _one_hot_block(table, columns[::-1])[::-1]
    if not block:
        _require_no_slip(table, columns[::-1])
    if not block or len(table.lines) < 4:
        return None
    inputs = columns[: -len(block)]
    if not inputs or is_truth_table(columns[:-1]):
        return None
    if len(table.lines) < FEW_ROWS and all(map(is_two_valued, inputs)) and not is_truth_table(inputs):
        raise DataError(
            f"The last {len(block)} columns of {table.name} may be one-hot classes. "
            f"Say --target {table.flags(block)} if they are, or else --target {table.flag(block[-1])}."
        )
    before = _one_hot_block(table, inputs[::-1])
    if before and is_coded_input(table, before) and is_coded_input(table, block):
        raise DataError(
            f"{table.name} ends in several groups of one-hot columns, so its last column is no likely target. Name the "
            f"target with --target, as in --target {table.flags(block)} for the last group."
        )
    return Evidence(block, "one-hot columns")


def _require_no_slip(table: Table, columns: list[Column]) -> None:
    """One wrong row must not turn the columns of classes into inputs."""
    nearly = nearly_one_hot(columns[:-1])
    if nearly and not all(map(is_two_valued, columns)):
        block = sorted(nearly[0], key=table.columns.index)
        raise DataError(
            f"{table.where(nearly[1], block[0])}: columns {table.flags(block)} are one-hot classes in nearly every "
            f"row, but not in this one. Correct it, or say --target {table.flag(block[-1])} for the last of them alone."
        )


def is_coded_input(table: Table, block: list[Column]) -> bool:
    """Whether one-hot columns are named as a library names those of an input, such as state_a and state_b."""
    stems = {stem_of(column.name) for column in block}
    stem = stems.pop() if table.named and len(stems) == 1 else ""
    return stem not in ("", "is", "c") and not any(name.fullmatch(stem) for name in (TARGET, RESULT, OUTPUT, SYMBOL))


def _outputs_of_truth_table(table: Table, columns: list[Column]) -> Evidence | None:
    """The columns of bits after those that list every case. Without names, they may be further inputs."""
    count = len(table.lines).bit_length() - 1
    outputs = columns[count:]
    if count < 2 or len(outputs) < 2 or not is_truth_table(columns[:count]):
        return None
    if not all(len(np.unique(column.values)) == 2 for column in outputs):
        return None
    first, second = (words.key(column.name) for column in columns[:2])
    keys = [words.key(column.name) for column in outputs]
    product = re.compile(rf"{re.escape(first)}\W?{re.escape(second)}")
    features = any(INPUT.fullmatch(key) or product.fullmatch(key) for key in keys)
    return Evidence(outputs, "the other columns list every case", table.named and not features)


def _one_hot_first(table: Table, columns: list[Column]) -> Evidence | None:
    """Such a block may also be a coded input. It is the target unless the rest of the table speaks against that."""
    block = _one_hot_block(table, columns)
    rest = columns[len(block) :]
    if not block and not holds_classes(columns[-1]) and not table.named:
        _require_no_slip(table, columns)
    if not block or not rest or len(table.lines) < FEW_ROWS:
        return None
    coded_input = is_coded_input(table, block)
    lone_target = len(rest) == 1 or one_hot_run(rest) is not None or _stands_out(rest)
    pair = table.named and len(block) == 2 and not all(INPUT.fullmatch(words.key(column.name)) for column in rest)
    return Evidence(block, "one-hot columns", not (coded_input or lone_target or pair))


def _stands_out(columns: list[Column]) -> bool:
    """Whether the last column is of another kind than the columns before it, as a target often is."""
    *before, last = columns
    if len(columns) >= 16 and all(map(is_two_valued, columns)):  # pixels
        return False
    return holds_classes(last) or (last.is_whole() and not any(column.is_whole() for column in before))


def _other_classes(columns: list[Column]) -> Evidence | None:
    """The first column, or one named like `species`, if it holds classes and the last is less likely to."""
    *others, last = columns
    column = next((column for column in others if KIND.fullmatch(words.key(column.name))), others[0])
    if not holds_classes(column):
        return None
    like_its_neighbour = (
        last.kind == "text" and column is not others[-1] and last.counts.keys() == others[-1].counts.keys()
    )
    scores = column.kind == "text" and last.kind == "numbers" and len(last.counts) > 2
    if holds_classes(last) and not like_its_neighbour and not scores:
        return None
    return Evidence([column], "classes", settled=False)


def _is_unique_text(column: Column) -> bool:
    return column.kind == "text" and len(column.counts) > 3 and max(column.counts.values()) == 1


def repeats(column: Column, targets: list[Column]) -> bool:
    """Whether a column holds the target's classes under other labels, as species does beside species_id.

    An input may decide the class too. So the names must be related, or one of the two must put three or more
    classes into words.
    """
    first = targets[0]
    shorter, longer = sorted([column.name.lower(), first.name.lower()], key=len)
    related = is_named_as_target(column) or longer.startswith(shorter + "_")
    in_words = (column.kind == "text") != (first.kind == "text") and len(column.values) >= 20
    if not (related or in_words) or not holds_classes(column) or not (len(targets) > 1 or holds_classes(first)):
        return False
    own, theirs = column.cells[1], [target.cells[1] for target in targets]
    pairs = len(np.unique(np.column_stack([own, *theirs])[:10_000], axis=0))
    classes = len(np.unique(np.column_stack(theirs)[:10_000], axis=0))
    return pairs == classes == len(np.unique(own[:10_000])) and 2 * pairs <= len(own) and (related or classes > 2)


def sets_labels_apart(table: Table, evidence: Evidence) -> bool:
    """Whether the evidence is so strong that a rule without a teacher should not take these columns as inputs."""
    stems = {stem_of(column.name) or words.key(column.name) for column in evidence.columns}
    if not evidence.settled or (table.named and not all(map(TARGET.fullmatch, stems))):
        return False
    return table.named or not all(map(is_two_valued, table.columns))  # patterns of bits have no labels
