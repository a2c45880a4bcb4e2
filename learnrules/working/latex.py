"""Sets a document as LaTeX that any engine compiles, whatever the user's names hold."""

import re
import unicodedata
from collections.abc import Sequence

from learnrules.networks.core.blocks import Block, Code, Heading, Table, printable

from .document import code_lines, table_parts
from .layout import Page

MATH = {
    "−": "-", "·": r"\,\cdot\,", "×": r"\times", "′": "'", "⁺": "^+", "⁻": "^-", "±": r"\pm",
    "≠": r"\neq", "≤": r"\leq", "≥": r"\geq", "←": r"\leftarrow", "→": r"\rightarrow", "‖": r"\|", "∂": r"\partial",
    "⟨": r"\langle", "⟩": r"\rangle", "∞": r"\infty", "½": r"\frac12", "√": r"\surd", "<": "<", ">": ">", "|": "|",
    "∧": r"\wedge",
    "…": r"\ldots", "x̄": r"\bar x", "ȳ": r"\bar y", "d̄": r"\bar d", "x̂": r"\hat x", "m̂": r"\hat m", "v̂": r"\hat v",
    "ᵀ": "^T", "ᵗ": "^t", "₁": "_1", "₂": "_2", "\\": r"\backslash",
}  # fmt: skip
MATH |= {raised: f"^{digit}" for digit, raised in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}
TEXT = {
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    "-": "-{}",
    "[": "{[}",
    "*": "{*}",
    "–": "--",
    "’": "'",
}
ACCENTS = "\u0300\u0301\u0302\u0303\u0308\u030a\u030c"
PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage{array,longtable}
\usepackage[a4paper,margin=15mm]{geometry}
\setlength\parindent{0pt}\setlength\parskip{4pt}\setlength\LTleft{0pt}\raggedright
\setlength\tabcolsep{4pt}\setlength\extrarowheight{1.5pt}
% A letter that the engine may have no font for is shown by its code point.
\ifdefined\Umathchar\newcommand\letter[2]{#1}\else\newcommand\letter[2]{{\tiny[U+#2]}}\fi
\begin{document}
\small
"""
# Sizes are in points, for the 9-point type of \small.
LINE_WIDTH = 510  # A4, less the margins
CODE_COLUMNS = 106
WIDTHS = {
    " ": 3.1, "(": 3.6, ")": 3.6, ".": 2.6, ",": 2.6, ";": 2.6, "·": 5.8, "′": 2.8, "²": 4.2, "³": 4.2, "/": 4.7,
    "−": 7.2, "+": 7.2, "=": 7.2, "…": 12.4, "m": 7.8, "w": 6.7,
}  # fmt: skip
WIDEST_WORD = 130  # a line may break anywhere in a wider word


def _letter(letter: str) -> str:
    if letter in MATH:
        return f"${{{MATH[letter]}}}$"
    if letter in TEXT:
        return TEXT[letter]
    if letter.isascii():
        return "\\" + letter if letter in "#$%&_{}" else letter
    greek = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(letter, ""))
    if greek and letter != "ο" and (greek[1] == "SMALL" or letter in "ΓΔΘΛΞΠΣΦΨΩ"):
        name = greek[2].replace("LAMDA", "LAMBDA")
        return f"$\\{name.lower() if greek[1] == 'SMALL' else name.title()}$"
    base, *marks = list(unicodedata.normalize("NFD", letter))
    if letter in "ßæÆøØœŒłŁçÇ" or (letter < "\u0180" and base.isascii() and len(marks) == 1 and marks[0] in ACCENTS):
        return letter
    return f"\\letter{{{letter}}}{{{ord(letter):04X}}}"


def _letters(text: str) -> list[str]:
    """Each letter with its bar or hat, where mathematics has that pair."""
    return re.findall("x[\u0304\u0302]|d\u0304|[mv]\u0302|.", unicodedata.normalize("NFC", printable(text)))


def _letter_width(letter: str) -> float:
    """At least the width that it takes."""
    if letter in WIDTHS:
        return WIDTHS[letter]
    if _letter(letter).startswith("\\letter"):
        return 36.0
    if letter.isascii() and letter.isdigit():
        return 4.7
    return 5.3 if letter.isascii() and letter.islower() else 9.6


def _width(text: str) -> float:
    return sum(map(_letter_width, _letters(text)))


def escaped(text: str) -> str:
    """The text, with a place to break the line after each operator, and in any word that is very long."""
    parts = []
    for piece in re.findall(r"[^ ·/]*[ ·/]?", printable(text)):
        is_number = re.fullmatch(r"[−(√]*[\d.]{1,28}(e[−+]\d+)?[)²,; ·/]*", piece)
        unbroken = is_number or _width(piece) <= WIDEST_WORD
        parts.append(("" if unbroken else r"\allowbreak{}").join(map(_letter, _letters(piece))))
        if piece.endswith(("·", "/")):
            parts.append(r"\allowbreak{}")
    return "".join(parts)


def _table(table: Table, widths: Sequence[float]) -> str:
    """A column that is narrower than its widest cell is set as paragraphs."""
    columns = []
    for column, flush, size in zip(zip(*table.cells()), table.numeric(), widths):
        if max(map(_width, column)) > size:
            columns.append(rf">{{\raggedright\arraybackslash}}p{{{size:.1f}pt}}")
        else:
            columns.append("r" if flush else "l")
    header, *rows = (" & ".join(map(escaped, row)) + r" \\" for row in table.cells())
    begin = rf"\begin{{longtable}}{{@{{}}{''.join(columns)}@{{}}}}"
    # The first header is set with the rows. As a head of its own, it would line up only in a second run.
    heads = [r"\endfirsthead", header + r" \hline \endhead", header + r" \hline\noalign{\nobreak}"]
    return "\n".join([begin, *heads, *rows, r"\end{longtable}"])


def _code(code: Code) -> str:
    lines = []
    for line in code_lines(code, CODE_COLUMNS):
        indent = len(line) - len(line.lstrip())
        text = escaped(line.lstrip()).replace(_letter("\\"), r"\char92{}")
        lines.append(rf"\hspace*{{{indent * 4.7:.1f}pt}}\texttt{{{text}}}")
    return "\\\\\n".join(lines)


def latex_body(blocks: Sequence[Block]) -> str:
    """What goes after the `PREAMBLE`."""
    page = Page(LINE_WIDTH, _width, gap=8, narrow=140)
    parts = []
    for block in blocks:
        if isinstance(block, Table):
            parts += [_table(part, widths) for part, widths in table_parts(block, page)]
        elif isinstance(block, Code):
            parts.append(_code(block))
        else:
            parts.append(rf"\subsection*{{{escaped(block)}}}" if isinstance(block, Heading) else escaped(block))
    return "\n\n".join(parts)


def as_latex(blocks: Sequence[Block]) -> str:
    """A whole document on A4 paper."""
    return PREAMBLE + latex_body(blocks) + "\n\\end{document}"
