"""Targets and row names that stand in a file of their own, with an entry for each row of the data."""

import os
import re
from dataclasses import replace

from learnrules.rules.errors import DataError, SettingError

from . import files, formats, words
from .dataset import counted, numbered
from .options import Options, Request
from .row_labels import label_of, numbers_rows
from .table import Column, Table, from_dataset, from_words
from .targets import OUTPUT, is_named_as_target


def join(table: Table, request: Request) -> tuple[Table, Options]:
    """The table with what `--target FILE` and `--names FILE` add to it, and the options that are left."""
    options = request.options.copy()
    if "names" in options:
        table.row_names = from_words("name", read_names(options["names"], table.name, len(table.lines), request))
    if not names_a_file(table, request):
        return table, options
    targets = _read_targets(options.pop("target"), table, request)
    if any(table.find(column.name) for column in targets):
        targets = [replace(column, name=f"{column.name} (target)") for column in targets]
    old = table.targets or []
    left_out = table.left_out | {column.name: "replaced by --target" for column in old}
    columns = [column for column in table.columns if column not in old]
    return replace(table, columns=columns + targets, targets=targets, joined=True, left_out=left_out), options


def names_a_file(table: Table, request: Request) -> bool:
    """Whether `--target` is a file. A column wins over a file of the same name."""
    spec = request.options.get("target", "none")
    if spec == "none" or not request.opens_files:
        return False
    try:
        table.choose(spec)
    except SettingError:
        path = os.path.expanduser(spec)
        return os.path.exists(path) or "/" in spec or spec.lower().endswith((*formats.PLAIN, ".npy", ".mat", ".xlsx"))
    return False


def _read(source: str, request: Request, options: Options) -> Table:
    for option in ("encoding", "decimal"):
        if option in request.options:
            options[option] = request.options[option]
    options.setdefault("footer", 0)  # it is a table, and each of its rows counts
    found = formats.read(*files.content_of(source), Request(False, None, options))
    return found if isinstance(found, Table) else from_dataset(found)


def _read_targets(source: str, data: Table, request: Request) -> list[Column]:
    """The columns of targets, without one that labels their rows."""
    rows = len(data.lines)
    table = _table_of(source, rows, request)
    if len(table.lines) != rows:
        hint = " If its first line is a header, delete it." if len(table.lines) == rows + 1 else ""
        if len(data.columns) in (len(table.lines), len(table.lines) + 1):
            hint = " If each sample of the data is a column, use --transpose."
        raise DataError(
            f"{source} has targets for {counted(len(table.lines), 'row')}, and {data.name} has {rows:,}. "
            f"Give one for each row.{hint}"
        )
    ids = _ids(table)
    for column in ids:
        same = data.find(column.name) if table.named and data.named else None
        if same and any(column.cell(row) != same.cell(row) for row in range(rows)):
            raise DataError(f"{source} and {data.name} differ in {column.name}. Put their rows in the same order.")
        data.left_out[f"{column.name} of {source}"] = "names the rows"
    columns = [column for column in table.columns if column not in ids]
    names = [column.name for column in columns] if table.named else numbered("y", len(columns))
    names = ["y"] if len(columns) == 1 and not table.named else names
    return [_with_numbers(table, replace(column, name=name)) for column, name in zip(columns, names)]


def _table_of(source: str, rows: int, request: Request) -> Table:
    """A file of targets. The number of `rows` in the data settles its direction, and whether it has a header."""
    layout: Options = {"separator": "tab"}  # a label may hold spaces
    lines = _read(source, request, layout | {"header": False})
    if len(lines.lines) < rows / 2 or not all(map(_is_one_label, lines.columns[0].counts)):
        layout = {}
        bare = _read(source, request, {"header": False})
        if len(bare.lines) not in (rows, rows + 1) and len(bare.columns) in (rows, rows + 1):
            layout = {"transpose": True}
    table = _read(source, request, layout)
    titled = any(is_named_as_target(c) or OUTPUT.fullmatch(words.key(c.name)) for c in table.columns)
    if table.named and len(table.lines) == rows - 1 and table.columns[-1].kind == "text" and not titled:
        return _read(source, request, layout | {"header": False})  # its first label occurs only once
    return table


def _is_one_label(line: str) -> bool:
    """Whether a line holds words such as "red wine" or "type 2", and not several cells."""
    return not re.search(r"[,;|]", line) and words.is_word(line.split()[0])


def _ids(table: Table) -> list[Column]:
    """The first column, if it only labels the rows of the targets."""
    first = table.columns[0]
    return [first] if len(table.columns) > 1 and (label_of(table, first) or numbers_rows(table)) else []


def _with_numbers(table: Table, column: Column) -> Column:
    """Numbers are read here, where the decimal mark and the lines are those of their own file."""
    if column.kind != "numbers" or column.spellings is None:
        return column
    return Column(column.name, replace(table, columns=[column]).numbers(column))


def read_names(source: str, data_name: str, rows: int, request: Request) -> list[str]:
    """A name on each line, or all on one line. Quotes around them and a heading above them are passed over."""
    if not request.opens_files:
        raise SettingError("names opens a second file, which load_bytes never does. Use load.")
    content, name = files.content_of(source)
    if content.startswith((*formats.ARRAYS, b"\xd0\xcf\x11\xe0")):
        column = _read(source, request, {"header": False}).columns[-1]
        names = [column.cell(row) for row in range(len(column.values))]
    else:
        text = formats.text_of(files.gunzip(content, name), name, request.options.get("encoding"))
        names = [line for line in text.split("\n") if line.strip()]
        if len(names) != rows:
            names = [line for line in names if not line.lstrip().startswith(("#", "%"))]
        if len(names) == 1 and rows > 1:
            names = names[0].split(next((mark for mark in "\t;," if mark in names[0]), None))
    names = [_unquoted(line.strip(" \t,;")) for line in names]
    if len(names) == rows + 1 and words.key(names[0]).endswith(("name", "names", "label", "id")):
        del names[0]
    if len(names) != rows:
        raise DataError(
            f"{name} has {counted(len(names), 'name')}, and {data_name} has {counted(rows, 'row')}. "
            "Give one name on each line, without a heading."
        )
    return names


def _unquoted(name: str) -> str:
    return name[1:-1].strip() if len(name) > 1 and name[0] == name[-1] and name[0] in "'\"" else name
