"""Hands a rule to a loop: its methods as plain functions, and its numbers as arguments."""

import copy
import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from learnrules.rules import Rule
from learnrules.rules.formula import QUANTITIES, Analysis, analyse
from learnrules.rules.plugin_files import is_built_in
from learnrules.rules.python_numbers import StandIn, one_at_a_time

from .constants import attributes_of, fingerprint, record


@dataclass(frozen=True)
class Binding:
    """What a loop is compiled for. Rules that differ only in their numbers share one loop."""

    kind: Any  # the rule's class
    numbers: tuple[str, ...]  # the attributes that arrive at run time, after the rate
    code: Any  # changes when a formula, or anything else that it uses, is edited
    analysis: Analysis
    constants: dict[str, Any] = field(compare=False)  # the other attributes that it uses
    rule: Rule = field(compare=False)

    @functools.cached_property
    def one_at_a_time(self) -> bool:
        """Whether NumPy has to call the rule's formula for each number."""
        return one_at_a_time(self.rule, self.kind.formula, tuple(QUANTITIES))

    def values(self, rule: Rule, real: Any) -> tuple:
        """The rule's numbers, for a loop of this precision."""
        found = [getattr(rule, name) for name in self.numbers]
        return tuple(real(value) if isinstance(value, float) else value for value in found)

    def builder(self) -> Callable[[float, tuple], Any]:
        """A function that makes the `self` of the rule's methods from a rate and those numbers."""
        varied = ("rate", *self.numbers)
        original = self.rule

        class Self(record((*varied, *self.constants)), StandIn):  # type: ignore[misc]
            """Compiled code sees only the tuple. The rest serves a rule that runs uncompiled."""

            @functools.cached_property
            def _rule(self) -> Rule:
                twin = copy.copy(original)
                for name, value in zip(varied, self):
                    vars(twin)[name] = value if isinstance(value, int) else float(value)
                return twin

            def __getattr__(self, name: str) -> Any:
                return getattr(self._rule, name)

        constants = tuple(self.constants.values())
        return lambda rate, values: Self(rate, *(values + constants))


def _is_number(value: Any) -> bool:
    """Whether a compiled loop can take it as an argument."""
    return isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**63)


def _identity(value: Any) -> Any:
    """A key for a constant. One that can be changed in place is told apart from its copies."""
    try:
        hash(value)
    except TypeError:
        return id(value), fingerprint(value)
    return value, fingerprint(value)


def bind(rule: Rule) -> Binding:
    kind = rule.methods()
    names = (rule.formula, "carry", "outcome", "desired", "rank_outcome", "pair_outcome", "choice_factor")
    methods = tuple(getattr(kind, name) for name in names if hasattr(kind, name))
    used = attributes_of(rule, methods)
    used.pop("rate", None)
    numbers = {name: type(value) for name, value in used.items() if _is_number(value)}
    constants = {name: value for name, value in used.items() if name not in numbers}
    # Uncompiled, a plug-in can reach its other attributes too, as through a second method.
    others = {} if is_built_in(kind) else vars(rule)
    fixed = {name: value for name, value in (others | constants).items() if name != "rate" and name not in numbers}
    code = (fingerprint(methods), *numbers.values(), *((name, _identity(value)) for name, value in fixed.items()))
    return Binding(kind, tuple(numbers), code, analyse(rule), constants, rule)
