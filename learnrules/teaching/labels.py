"""Turns an answer whose values have names, as in "Step 1: w = (0.2, -0.1), b = 0.1", into a table with a header."""

import re

LABEL = re.compile(r"(?i:step\s*(\d{1,9})\b\s*[:.)]?)|(?<!\w)([^\W\d]\w{0,20}(?:\(\d+(?:,\s?\d+)?\))?)\s*[=:]")
OF_WEIGHTS = re.compile(r"(w|v|b|bias|biases|weights?|θ|theta|threshold|state)(?![^\W\d])", re.IGNORECASE)
NUMBER = r"[-−–+]?(?:\d+{0}?\d*|{0}\d+)(?:[eE][-+]?\d+|/\d+)?"
Named = list[tuple[str, list[str]]]


def labelled_grids(text: str) -> list[list[list[str]]]:
    """A comma may separate values or decimals. The 1 of w(1) may be a layer or a step. So there are several tables."""
    if not any(OF_WEIGHTS.match(found[2] or "") for found in LABEL.finditer(text)):
        return []
    grids = []
    for point in (r"\.", ",") if not re.search(r"\d\.\d", text) else (r"\.",):
        named = _named(text, NUMBER.format(point))
        grids += [_grid(named), _grid([(re.sub(r"\(\d+\)$", "", name), values) for name, values in named])]
    return grids


def _named(text: str, number: str) -> Named:
    """Each name with the numbers that follow it. Other quantities, such as net = 0.3, are passed over."""
    _, *parts = LABEL.split(text)
    named: Named = []
    for step, name, rest in zip(parts[::3], parts[1::3], parts[2::3]):
        values = re.findall(rf"(?<![\w.]){number}", rest)
        if step:
            named.append(("step", [step]))
        if values and (step or OF_WEIGHTS.match(name)):
            named.append((name or "w", values))
    return named


def _grid(named: Named) -> list[list[str]]:
    """A name that comes again begins the next row."""
    rows: list[dict[str, str]] = []
    for name, values in named:
        titles = [name] if len(values) == 1 else [f"{name}{place}" for place, _ in enumerate(values, 1)]
        if not rows or titles[0] in rows[-1]:
            rows.append({})
        rows[-1].update(zip(titles, values))
    header = list(dict.fromkeys(title for row in rows for title in row))
    return [header, *([row.get(title, "") for title in header] for row in rows)]
