"""A rule's formula as a trace prints it: in the symbols of the run, and with recorded values filled in."""

from collections.abc import Iterator, Mapping
from typing import Any

from learnrules.rules import Rule
from learnrules.rules.formula import SYMBOLS, analyse, carrying, in_numbers, in_symbols

from .blocks import Figures
from .network import Network


def written(net: Network, **symbols: str) -> str:
    """The formula in symbols, of which some may be given. It is empty unless the formula is plain arithmetic."""
    rule = net.rule_
    own = {name: declared.symbol or SYMBOLS.get(name, name) for name, declared in rule.settings().items()}
    read = {name: SYMBOLS.get(name, name) for name in analyse(rule).reads}
    return in_numbers(rule, own | read | net.report().symbols() | symbols, str) or ""


def filled(rule: Rule, rate: float, values: Mapping[str, Any], show: Figures) -> str:
    """The formula with the values that it reads. The rule's settings keep their significant digits."""
    read = {name: show(values[name]) for name in analyse(rule).reads if name in values}
    return in_numbers(rule, read | {"rate": rate}, show.significant) or ""


def carried_header(net: Network) -> str:
    """Heads the number that each connection keeps, with the formula by which the step has just found it."""
    formula = in_symbols(carrying(net.rule_)) if hasattr(net.rule_, "carry") else None
    return f"c ← {formula}" if formula else "c"


def clipping(net: Network, show: Figures) -> Iterator[str]:
    if bounds := net.network_settings_.get("bounds"):
        limits = " and ".join(map(show, bounds))
        yield f"The weights are kept between {limits}, so a Δw may be smaller than the formula's value."
