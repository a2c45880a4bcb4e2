"""Sets a document as LaTeX that any engine compiles, whatever the user's names hold."""

import re
import unicodedata
from collections.abc import Sequence

from .document import Block, Code, Heading, Table, printable, width

MATH = {
    "−": "-", "·": r"\cdot", "×": r"\times", "′": "'", "²": "^2", "³": "^3", "⁺": "^+", "⁻": "^-", "±": r"\pm",
    "≠": r"\neq", "≤": r"\leq", "≥": r"\geq", "←": r"\leftarrow", "→": r"\rightarrow", "‖": r"\|", "∂": r"\partial",
    "⟨": r"\langle", "⟩": r"\rangle", "∞": r"\infty", "½": r"\frac12", "√": r"\surd", "<": "<", ">": ">", "|": "|",
    "…": r"\ldots", "x̄": r"\bar x", "ȳ": r"\bar y", "x̂": r"\hat x", "ᵀ": "^T", "\\": r"\backslash",
}  # fmt: skip
TEXT = {
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    "-": "-{}",
    "[": "{[}",
    "*": "{*}",
}
ACCENTS = "\u0300\u0301\u0302\u0303\u0308\u030a\u030c"
PREAMBLE = r"""\documentclass{article}
\usepackage{longtable}
\usepackage[paperwidth=%dmm,paperheight=297mm,margin=15mm]{geometry}
\setlength\parindent{0pt}\setlength\parskip{4pt}\setlength\LTleft{0pt}\raggedright
%% A letter that the engine may have no font for is shown by its code point.
\ifdefined\Umathchar\newcommand\letter[2]{#1}\else\newcommand\letter[2]{{\tiny[U+#2]}}\fi
\begin{document}
"""


def _letter(letter: str) -> str:
    if letter in MATH:
        return f"${{{MATH[letter]}}}$"
    if letter.isascii():
        return TEXT.get(letter, "\\" + letter if letter in "#$%&_{}" else letter)
    greek = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(letter, ""))
    if greek and letter != "ο" and (greek[1] == "SMALL" or letter in "ΓΔΘΛΞΠΣΦΨΩ"):
        name = greek[2].replace("LAMDA", "LAMBDA")
        return f"$\\{name.lower() if greek[1] == 'SMALL' else name.title()}$"
    base, *marks = list(unicodedata.normalize("NFD", letter))
    if letter in "ßæÆøØœŒłŁçÇ" or (letter < "\u0180" and base.isascii() and len(marks) == 1 and marks[0] in ACCENTS):
        return letter
    return f"\\letter{{{letter}}}{{{ord(letter):04X}}}"


def escaped(text: str) -> str:
    return re.sub("x[\u0304\u0302]|.", lambda match: _letter(match[0]), unicodedata.normalize("NFC", printable(text)))


def as_latex(blocks: Sequence[Block]) -> str:
    parts, widest = [], 0
    for block in blocks:
        if isinstance(block, Table):
            header, *rows = (" & ".join(map(escaped, row)) + r" \\" for row in block.cells())
            columns = "".join("r" if flush else "l" for flush in block.numeric())
            parts.append(
                "\n".join(
                    [rf"\begin{{longtable}}{{{columns}}}", header + r" \hline \endhead", *rows, r"\end{longtable}"]
                )
            )
            widest = max(widest, sum(max(map(width, column)) + 3 for column in zip(*block.cells())))
        elif isinstance(block, Code):
            parts += [rf"\texttt{{\small {escaped(line)}}}" for line in block.splitlines()]
        else:
            parts.append(rf"\subsection*{{{escaped(block)}}}" if isinstance(block, Heading) else escaped(block))
    return PREAMBLE % min(max(210, 30 + 1.8 * widest), 5000) + "\n\n".join(parts) + "\n\\end{document}"
