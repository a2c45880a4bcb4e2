"""Hands a rule to a loop: its methods as plain functions, and its numbers as arguments."""

import collections
import copy
import numbers
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from learnrules.networks.jit import fingerprint
from learnrules.rules import Rule
from learnrules.rules.formula import Analysis, analyse


@dataclass(frozen=True)
class Binding:
    """What a loop is compiled for. Rules that differ only in their numbers share one loop."""

    kind: Any  # the rule's class
    numbers: tuple[str, ...]  # the attributes that arrive at run time, after the rate
    constants: tuple[tuple[str, Any], ...]  # the others
    code: Any  # changes when a formula, or anything that it uses, is edited
    analysis: Analysis
    rule: Rule = field(compare=False)

    def values(self, rule: Rule, real: Any) -> tuple:
        """The rule's numbers, for a loop of this precision."""
        found = [getattr(rule, name) for name in self.numbers]
        return tuple(real(value) if isinstance(value, float) else int(value) for value in found)

    def builder(self) -> Callable[[float, tuple], Any]:
        """A function that makes the `self` of the rule's methods from a rate and those numbers."""
        names, rule = ["rate", *self.numbers, *dict(self.constants)], self.rule

        def lookup(self: Any, name: str) -> Any:  # serves an uncompiled rule that calls its own methods
            twin = copy.copy(rule)
            vars(twin).update(self._asdict())
            return getattr(twin, name)

        Self = type("Self", (collections.namedtuple("Self", names),), {"__getattr__": lookup})
        constants = tuple(value for _, value in self.constants)
        return lambda rate, values: Self(rate, *(values + constants))


def bind(rule: Rule) -> Binding:
    kind = type(rule)
    methods = [getattr(kind, name) for name in (kind.formula, "outcome", "desired") if hasattr(kind, name)]
    names = sorted({name for method in methods for name in method.__code__.co_names} - {"rate"})
    used = {name: getattr(rule, name) for name in names if not callable(getattr(rule, name, print))}
    varied = tuple(name for name, value in used.items() if isinstance(value, numbers.Real))
    constants = tuple((name, tuple(v) if isinstance(v, list) else v) for name, v in used.items() if name not in varied)
    return Binding(kind, varied, constants, tuple(map(fingerprint, methods)), analyse(rule), rule)
