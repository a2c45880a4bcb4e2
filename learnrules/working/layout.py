"""Makes tables, sentences and commands fit a page. It wraps and splits them, and leaves nothing out."""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

Cells = list[list[str]]  # the header, and then the rows


class Page(NamedTuple):
    """All its sizes are in the unit of `measure`."""

    width: float
    measure: Callable[[str], float]  # the width of some text
    gap: float  # between two columns
    narrow: float  # a table is split in two before a cell is wrapped to less than this


def wrapped(text: str, width: float, measure: Callable[[str], float], arithmetic: bool = False) -> list[str]:
    """The lines of a text. A line of `arithmetic` ends on a comma or an operator, to show that it goes on."""
    lines = []
    while len(text) > 1 and measure(text) > width:
        totals = itertools.accumulate(map(measure, text))
        most = max(1, sum(1 for _ in itertools.takewhile(lambda total: total <= width, totals)))
        end = (_operator_break(text, most) if arithmetic else 0) or _word_break(text, most)
        lines.append(text[:end].rstrip())
        text = text[end:].lstrip()
    return [*lines, text] if text or not lines else lines


def _word_break(text: str, most: int) -> int:
    """Where to end a line of at most so many characters: at a late comma, or else at a space."""
    comma = text.rfind(", ", most * 4 // 5, most + 1)
    if comma > 0:
        return comma + 1
    space = text.rfind(" ", 1, most + 1)
    return space if space > 0 else most


def _operator_break(text: str, most: int) -> int:
    """Where to end a line of at most so many characters: late, and inside as few brackets as possible."""
    ends = [match.end() for match in re.finditer(r"[,;+−=](?= )|[·/]", text[: most + 1]) if match.end() <= most]
    late = [end for end in ends if end >= most / 2] or ends[-1:]

    def cost(end: int) -> tuple[int, bool, int]:
        depth = text.count("(", 0, end) - text.count(")", 0, end)
        return depth, text[end - 1] in "·/", -end

    return min(late, key=cost, default=0)


def fitted(
    cells: Cells, keys: Sequence[str], folds: Sequence[str], page: Page
) -> Iterator[tuple[list[int], list[float]]]:
    """The parts in which a table fits the page: for each, its columns and their widths.

    Every part repeats the columns whose headers are in `keys`. A part begins at one of the `folds` if it can.
    """
    header = cells[0]
    natural = [max(map(page.measure, column)) for column in zip(*cells)]

    def parts(columns: list[int]) -> Iterator[tuple[list[int], list[float]]]:
        widths = [natural[column] for column in columns]
        limit = _widest_cell(widths, page.width - page.gap * (len(columns) - 1))
        others = [column for column in columns if header[column] not in keys]
        if limit >= page.narrow or len(others) < 2:
            yield columns, [min(width, limit) for width in widths]
            return
        preferred = [column for column in others[1:] if header[column] in folds]
        second = preferred[0] if preferred else others[len(others) // 2]
        last_of_first = others[others.index(second) - 1]
        yield from parts([column for column in columns if column <= last_of_first])
        yield from parts([column for column in columns if column >= second or column not in others])

    return parts(list(range(len(header))))


def _widest_cell(widths: Sequence[float], room: float) -> float:
    """The width to which the widest columns must be wrapped, so that all of them fit the room."""
    for place, width in enumerate(sorted(widths)):
        share = room / (len(widths) - place)
        if width > share:
            return share
        room -= width
    return float("inf")


def command_lines(command: str, width: int, measure: Callable[[str], float], indent: str) -> list[str]:
    """A command in lines that end on a backslash, which a POSIX shell reads as the same command."""
    lines = [indent]
    further = indent + "    "
    for word in _shell_words(command):
        space = "" if lines[-1] == indent else " "
        if measure(lines[-1] + space + word) + 2 <= width:
            lines[-1] += space + word
            continue
        if space:
            lines[-1] += " \\"
            lines.append(further)
        _add_long_word(lines, word, width, measure, further)
    return lines


def _shell_words(command: str) -> list[str]:
    """The words with their quotes. A flag stays with its value."""
    word = r"""(?:"[^"]*"|'[^']*'|\S)+"""
    return re.findall(rf"--[\w-]+ (?!--){word}|{word}", command)


def _add_long_word(lines: list[str], word: str, width: int, measure: Callable[[str], float], indent: str) -> None:
    """Extra spaces do not change a list of numbers. Any other word goes on at the very start of the next line."""
    if re.fullmatch(r'(--[\w-]+ )?"[-−+\d.e;, ]*"', word):
        lines[-1] += (pieces := wrapped(word, width - len(indent) - 2, measure))[0]
        for piece in pieces[1:]:
            lines[-1] += " \\"
            lines.append(indent + piece)
        return
    quote = ""
    for letter in word:
        if measure(lines[-1] + letter) + 2 > width:
            reopened = "'" if quote == "'" else ""  # inside single quotes, a backslash would not join the lines
            lines[-1] += reopened + "\\"
            lines.append(reopened)
        lines[-1] += letter
        if letter in "'\"" and quote in ("", letter):
            quote = "" if quote else letter
