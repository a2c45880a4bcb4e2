"""A rule's formula as a trace prints it: in the symbols of the run, and with recorded values filled in."""

from collections.abc import Mapping
from typing import Any

from learnrules.networks import Bidirectional
from learnrules.networks.layered.layers import Layered
from learnrules.rules import Rule
from learnrules.rules.formula import SYMBOLS, analyse, in_numbers

from .document import Figures

UNDER_A_TEACHER = {"y": "d", "y_mean": "d̄", "y2_mean": "⟨d²⟩"}


def is_taught(net: Any) -> bool:
    """Whether a rule that reads no target is given the target in place of the output y."""
    has_targets = isinstance(net, Layered | Bidirectional) and net.target_shape_ is not None
    return has_targets and not analyse(net.rule_).supervised


def written(net: Any, **symbols: str) -> str:
    """The formula in symbols, of which some may be given. It is empty unless the formula is plain arithmetic."""
    rule = net.rule_
    own = {name: declared.symbol or SYMBOLS.get(name, name) for name, declared in rule.settings().items()}
    read = {name: SYMBOLS.get(name, name) for name in analyse(rule).reads}
    taught = UNDER_A_TEACHER if is_taught(net) else {}
    return in_numbers(rule, own | read | taught | symbols, str) or ""


def filled(rule: Rule, rate: float, values: Mapping[str, Any], show: Figures) -> str:
    """The formula with the values that it reads. The rule's settings keep their significant digits."""
    read = {name: show(values[name]) for name in analyse(rule).reads if name in values}
    return in_numbers(rule, read | {"rate": rate}, show.significant) or ""
