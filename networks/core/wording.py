"""The sentences and tables that the questions of several families share."""

import inspect
import re
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from learnrules.rules.formula import SYMBOLS, analyse, carrying, in_symbols

from .blocks import Block, Code, Figures, Table
from .formulas import written
from .network import Network
from .tables import numbered

exactly = Figures(12)  # a question gives its numbers in full

DISTANCES = {
    "euclidean": "the Euclidean distance √(Σ (x − w)²)",
    "manhattan": "the Manhattan distance Σ |x − w|",
    "cosine": "the cosine distance 1 − (Σ x·w)/(‖x‖·‖w‖)",
    "hamming": "the share of the inputs in which x and w differ",
}


def joined(words: Sequence[str]) -> str:
    """a, b and c."""
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def table(title: str, rows: Sequence[str], columns: Sequence[str], values: np.ndarray) -> Table:
    return Table([title, *columns], [[name, *map(exactly, line)] for name, line in zip(rows, values)])


def data_table(X: np.ndarray, y: np.ndarray | None = None, title: str = "row", target: str = "d") -> Table:
    columns = numbered(X.shape[1], "x")
    if y is not None:
        columns += [target] if y.size == len(X) else numbered(y.shape[1], target)
    return table(title, numbered(len(X)), columns, X if y is None else np.column_stack([X, y]))


def order_of_rows(net: Network) -> str:
    """The order of the rows, and how many make a step."""
    settings = net.network_settings_
    batch, epochs = settings.get("batch", 1), settings.get("epochs", 1)
    passes = "once" if epochs == 1 else f"{epochs} times (epochs)"
    if batch == 1:
        return (
            f"Go through the rows {passes}, in the order given. Each row is one step, which starts from the weights "
            "that the step before has left (online learning)."
        )
    rows = "All the rows" if batch == "all" else f"Each {batch} rows"
    return (
        f"Go through the rows {passes}, in the order given. {rows} are one step (batch learning): find the change for "
        f"each of them from the same weights, and then add the {settings.get('reduce', 'mean')} of those changes."
    )


def rate_and_bounds(net: Network) -> Iterator[str]:
    settings = net.network_settings_
    if settings.get("schedule") == "exponential":
        yield f"After each epoch, multiply η by {exactly(settings['factor'])}."
    if bounds := settings.get("bounds"):
        low, high = map(exactly, bounds)
        yield f"After each step, raise any weight below {low} to {low}, and lower any above {high} to {high}."


def uses(thing: object, method: Callable) -> bool:
    """Whether the thing has this very method, and not another of the same name. Words for it then hold."""
    return getattr(type(thing), method.__name__, None) is method


def code(thing: object, method: str) -> Code:
    """The source of a method that no sentence describes, such as a plug-in's."""
    try:
        return Code("\n\n".join(_with_helpers(getattr(thing, method), type(thing), set())))
    except OSError:
        return Code(f"{type(thing).__name__}.{method}")


def _with_helpers(function: Callable, owner: type, shown: set[str]) -> Iterator[str]:
    """Its source, and the constants, functions and methods of the same file that it uses."""
    function = inspect.unwrap(function)
    yield textwrap.dedent(inspect.getsource(function)).rstrip()
    own = {name: value for name, value in vars(owner).items() if name not in getattr(owner, "__dataclass_fields__", ())}
    for name in function.__code__.co_names:
        value = own.get(name, function.__globals__.get(name))
        if name in shown or value is function:
            continue
        shown.add(name)
        if isinstance(value, int | float | tuple | list | np.ndarray):
            yield f"{'self.' if name in own else ''}{name} = {value!r}"
        elif inspect.isfunction(value) and value.__module__ == function.__module__:
            yield from _with_helpers(value, owner, shown)


def own_values(net: Network, formula: str | None = None) -> list[str]:
    """The rule's settings, as η = 0.2: those whose symbols are in the formula or, for code, all by name."""
    rule = net.rule_
    values = {name: getattr(rule, name) for name in rule.settings() if net.origins_[name] != "unused"}
    if formula is None:
        return [f"self.{name} = {value!r}" for name, value in values.items()]
    symbols = {name: rule.settings()[name].symbol or SYMBOLS.get(name, name) for name in values}
    numbers = [name for name, value in values.items() if type(value) in (int, float) and value]
    return [f"{symbols[name]} = {exactly(values[name])}" for name in numbers if symbols[name] in formula]


def quoted(net: Network, opening: str, method: str) -> Iterator[Block]:
    """One of the rule's methods as code, with the values of its settings."""
    values = own_values(net)
    how = "the result of" if opening.endswith(" by") else "given by"
    yield f"{opening} {how} this code" + (f", with {joined(values)}:" if values else ":")
    yield code(net.rule_, method)


def formula(net: Network, opening: str, meanings: Mapping[str, str], symbol: str = "Δw") -> Iterator[Block]:
    """The rule's formula with the values of its settings, and the `meanings` of those quantities that it reads."""
    rule = net.rule_
    read = [name for name in meanings if name in analyse(rule).reads]
    if text := written(net):
        values = own_values(net, text)
        yield f"{opening} {symbol} = {text}" + (f", with {joined(values)}." if values else ".")
        symbols = SYMBOLS | net.report().symbols()
        notes = [f"{symbols.get(name, name)} is {meanings[name]}" for name in read]
        if "[" in text:
            notes.append("a condition in square brackets counts as 1 if it is true, and else as 0")
    else:
        yield from quoted(net, opening, rule.formula)
        notes = [f"s.{name} is {meanings[name]}" for name in read]
    if notes:
        yield f"Here {'; '.join(notes)}."
    if "carried" in analyse(rule).reads:
        opening = "Each connection keeps a number c (carried), which starts at 0. In each step, before Δw, c is"
        if carry := in_symbols(carrying(rule)):
            values = own_values(net, carry)
            yield f"{opening} replaced by {carry}" + (f", with {joined(values)}." if values else ".")
        else:
            yield from quoted(net, opening, "carry")


def names_of_weights(columns: Sequence[str]) -> str:
    """Explains those forms of name that are among the columns of an answer."""
    forms = {re.sub(r"\d+", "n", name.partition("(")[0]) for name in columns}
    meanings = {
        "wn_n": "wj_i is the weight into unit j from input i",
        "wn": "wi is the weight into a lone unit from input i" if "wn_n" in forms else "wi is the weight from input i",
        "bn": "bj is the bias of unit j",
        "b": "b is the bias of a lone unit" if "wn_n" in forms else "b is the bias",
    }
    notes = [meaning for form, meaning in meanings.items() if form in forms]
    if "(" in columns[0]:
        notes.append("the number in brackets is the layer")
    return f"Give the weights after each step: {'; '.join(notes)}."
