"""Patterns written as text: nested lists, and pictures drawn with characters."""

import re
from collections import Counter
from typing import Any

import numpy as np

from learnrules.networks.core.limits import require_memory
from learnrules.rules.errors import DataError

from . import words
from .dataset import Dataset

SYMBOLS = "#*@█■●Xx+1Oo0-_·□○░. "  # from the darkest to the lightest
LIST = re.compile(r"\s*(?:[#%].*\s+)*+(?:\w+\s*=\s*)?(?:[\w.]+\()?\[[\s\[]*[-−+.\d]")


def read_lists(text: str, name: str) -> np.ndarray:
    """The numbers in brackets, as Python, JSON, NumPy or MATLAB write them. Several lists are stacked."""
    stack: list[list[Any]] = [[]]
    text = re.sub(r"[#%].*|\b[A-Za-z_][\w.]*\s*[=(]", "", text)
    if not re.search(r"\[\s*\[", text) and ";" in text.replace("];", ""):  # [1 2; 3 4]
        text = text.replace("[", "[[").replace("]", "]]")
        text = re.sub(r"(?<!\]);(?!\s*\])", "][", text)
    elif text.count("[") == 1 and "," not in text and "\n" in text.strip():  # a row per line
        text = "[" + re.sub(r"(?<=[\d.])[ \t]*\n\s*(?=[-−+.\d])", "][", text) + "]"
    for found in re.finditer(r"[\[\]]|[^\[\]\s,;)]+", text):
        if found[0] == "[" and len(stack) < 6:
            stack.append([])
        elif found[0] == "]" and len(stack) > 1:
            done = stack.pop()
            stack[-1].append(done)
        elif len(stack) > 1 and (value := words.to_number(found[0], ".")) is not None:
            stack[-1].append(value)
        else:
            line = text.count("\n", 0, found.start()) + 1
            raise DataError(f"{name}, line {line}: {found[0][:40]!r} has no place in a list of numbers.")
    if len(stack) > 1:
        raise DataError(f"{name} ends before its last list is closed. Add the missing ].")
    try:
        return np.array(stack[0][0] if len(stack[0]) == 1 and np.ndim(stack[0][0]) > 1 else stack[0], float)
    except ValueError:
        raise DataError(f"The lists in {name} differ in length. Give each as many numbers as the first.") from None


def _symbols(text: str) -> tuple[str, str] | None:
    """The characters for ink and paper, if the text is a drawing."""
    lines = [line.rstrip() for line in text[:20_000].split("\n") if line.strip(" \t=")]
    drawn = [line for line in lines if not line.strip(SYMBOLS)]
    common = [char for char, _ in Counter("".join(drawn).replace(" ", "")).most_common(2)]
    if len(common) == 2 and common[1] == "-" and all(set(line) == {"-"} for line in drawn if "-" in line):
        common.pop()  # dashes only part the pictures
    if len(common) == 2 and not any(common[0] in line and common[1] in line for line in drawn):
        common.pop()  # a name, such as X
    if not common:
        return None
    ink, paper = sorted([*common, " "][:2], key=SYMBOLS.index)
    drawn = [line for line in drawn if not line.strip(ink + paper + " ")]
    if (ink, paper) == ("1", " "):  # numbers, unless ones stand side by side in lines that differ
        if not any("111" in line for line in drawn) or not any(" " in line for line in drawn):
            return None
    elif {ink, paper} & {"0", "1"}:  # numbers, unless they are rows of bits with nothing between them
        bits = all(re.fullmatch("[01]{3,}", line.strip()) for line in drawn)
        if not bits or len({len(line.strip()) for line in drawn}) > 1 or len(drawn) < len(lines) * 0.75:
            return None
    return (ink, paper) if 2 * len(drawn) > len(lines) and SYMBOLS.index(ink) < SYMBOLS.index("-") else None


def read_art(text: str, name: str, shape: tuple[int, ...] | None) -> Dataset | None:
    """Pictures as +1 for ink and −1 for paper, or None if the text is no drawing.

    Blank lines, or lines of = or -, part the pictures. A line above a picture may name it.
    """
    if not (symbols := _symbols(text)):
        return None
    ink, paper = symbols
    rule = re.compile(r"^ *=+ *$" if paper == "-" else r"^ *(=+|-{2,}) *$", re.MULTILINE)
    keeps_blanks = paper == " " and bool(rule.search(text))  # a blank line is then a row of paper
    pictures: list[list[str]] = [[]]
    titles: dict[int, str] = {}
    for number, line in enumerate(text.rstrip().split("\n"), 1):
        line = line.rstrip() if paper == " " else re.sub(r"\s", "", line) if not line.strip(SYMBOLS) else line
        if rule.match(line) or not (line.strip() or keeps_blanks):
            pictures += [[]] if pictures[-1] else []
        elif not line.strip(ink + paper):
            pictures[-1].append(line)
        elif (
            any(char.isalnum() for char in line.replace(ink, "").replace(paper, ""))
            and line.count(ink) + line.count(paper.strip() or ink * 2) <= len(line) / 2
        ):
            pictures += [[]] if any(pictures[-1]) else []
            pictures[-1].clear()
            titles[len(pictures) - 1] = line.strip("#%:= ")
        else:
            raise DataError(f"{name}, line {number}: draw with {ink!r} and {paper!r} alone, not {line[:40]!r}.")
    pictures = [picture for picture in pictures if picture]
    if not pictures:
        return None
    lengths = {len(line) for picture in pictures for line in picture}
    height, width = len(pictures[0]), max(lengths)
    if paper != " " and len(lengths) > 1:
        raise DataError(f"The rows drawn in {name} are {min(lengths)} to {width} wide. Make them equally wide.")
    if shape and paper == " " and shape[1] > width:
        width = shape[1]
    for number, picture in enumerate(pictures, 1):
        if len(picture) != height:
            raise DataError(
                f"Picture {number} in {name} has {len(picture)} rows and the first has {height}. "
                "Make them equally high, and draw empty rows with dots."
            )
    require_memory(24 * len(pictures) * height * width, f"Reading {name}", "Draw smaller pictures.")
    X = np.array([[char == ink for line in picture for char in line.ljust(width)] for picture in pictures])
    if (ink, paper) == ("1", "0") and len(pictures) == 1:  # a pattern per line
        return Dataset(name, np.where(X, 1, -1).reshape(height, width))
    names = list(titles.values()) if len(titles) == len(pictures) else None
    return Dataset(name, np.where(X, 1, -1), row_names=names, shape=(height, width))
