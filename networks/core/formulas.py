"""A rule's formula as a trace prints it: in the symbols of the run, and with recorded values filled in."""

from collections.abc import Mapping
from typing import Any

from learnrules.rules import Rule
from learnrules.rules.formula import SYMBOLS, analyse, in_numbers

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
