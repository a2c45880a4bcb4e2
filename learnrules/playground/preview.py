"""Helps with the user's own table: shows its first rows, and finds the rules that can learn from it."""

import functools
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from learnrules.data import Dataset, files, formats, load_bytes, workbooks
from learnrules.data.options import Request
from learnrules.data.patterns import regroup
from learnrules.data.table import from_dataset
from learnrules.experiments.setup import needs_target
from learnrules.networks import network
from learnrules.networks.core.words import listed
from learnrules.rules.errors import LearnRulesError
from learnrules.working.catalogue import described

from . import limits
from .experiments import field, own_table, set_up

ROWS, COLUMNS, LETTERS = 4, 12, 60  # that are shown: of a table, of a row, of a cell
OFFERS = 6  # other rules


def preview(request: Any) -> dict[str, Any]:
    """The first rows as they are read or, if they cannot be read yet, as they stand in the file.

    `choices` suggests values for the controls.
    """
    name, content, options = own_table(request)
    with suppress(LearnRulesError):
        how = replace(Request.checked(False, None, options), opens_files=False)
        found = formats.read(content, name, how)
        table = from_dataset(found) if isinstance(found, Dataset) else regroup(found, how)[0]
        columns = table.columns[: COLUMNS + 1]
        rows = [[column.cell(row) for column in columns] for row in range(min(ROWS, len(table.lines)))]
        targets = [table.flag(column) for column in table.columns[: limits.INPUTS]]
        return {"tables": [_part("", [column.name for column in columns], rows)], "choices": {"target": targets}}
    if content.startswith(workbooks.STARTS):
        sheets = workbooks.likeliest_sheets(content, name)[0]
        tables = [_part(f"sheet {title}", rows[0], rows[1:]) for title, rows in sheets.items()]
        return {"tables": tables[:ROWS], "choices": {"sheet": list(sheets)}}
    lines = formats.text_of(files.gunzip(content, name), name).split("\n", ROWS + 1)[: ROWS + 1]
    return {"tables": [_part("The file starts with:", [], [[line] for line in lines if line])], "choices": {}}


def _part(title: str, header: list[str], rows: list[list[str]]) -> dict[str, Any]:
    return {"title": title, "header": _cut(header), "rows": [_cut(row) for row in rows[:ROWS]]}


def _cut(row: list[str]) -> list[str]:
    cells = [cell if len(cell) <= LETTERS else f"{cell[:LETTERS]}…" for cell in row[:COLUMNS]]
    return [*cells, "…"] if len(row) > COLUMNS else cells


def suited(request: Any) -> dict[str, Any]:
    """Other rules to try, if the request's rule cannot learn from its table even with the default settings."""
    name, content, options = own_table(request)

    @functools.cache
    def read(supervised: bool) -> Dataset:
        return load_bytes(content, name, supervised=supervised, **options)

    def starts(rule: str) -> bool:
        try:
            run = set_up(network(rule), None, reader=lambda _, supervised, **__: read(supervised))
            if run.taught != needs_target(run.net):
                return False
            limits.check_data(run)
            limits.check_run(run.start())
        except Exception:  # a student's rule may raise anything, and the site lacks some packages
            return False
        return True

    def first(taught: bool) -> list[str]:
        return list(islice(filter(starts, _rules_for_rows(taught)), OFFERS))

    read(False)  # no rule can help with a table that cannot be read
    if starts(field(request, "rule", str)):
        return {"rules": []}
    if not (rules := first(taught=True)):
        return {"about": "These rules need no target:", "rules": first(taught=False)}
    data = set_up(network(rules[0]), read(True)).data
    verb = "regress" if data.task == "regress" else "classify"
    return {"about": f"The target is {listed(data.targets)}. These rules can {verb} it:", "rules": rules}


def _rules_for_rows(taught: bool) -> list[str]:
    """The rules that take each row by itself, and that need a target or need none."""
    nets = {about["name"]: network(about["name"]) for about in described() if "broken" not in about}
    return [rule for rule, net in nets.items() if not (net.recurrent or net.sequential) and needs_target(net) == taught]
