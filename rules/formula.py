"""Reads a rule's one method: as symbols, as numbers filled in, and for what it depends on."""

import copy
import functools
import inspect
import numbers
import textwrap
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .errors import PluginError
from .kinds import (
    ClosedFormRule,
    Correction,
    Correlation,
    CorrelationRule,
    DistanceRule,
    GainRule,
    ReadoutRule,
    Rule,
    Synapse,
)
from .plugin_files import is_built_in
from .reading import quantities_read
from .symbols import Term, term

SYMBOLS = {
    "px": "Px", "xpx": "xᵀPx",
    "rate": "η", "slope": "f′", "error": "e", "delta": "δ", "x_mean": "x̄", "y_mean": "ȳ", "y2_mean": "⟨y²⟩",
    "power": "‖x‖²", "explained": "x̂", "clamped": "ρ⁺", "free": "ρ⁻", "distance": "r",
    "reward": "r", "x_average": "⟨x⟩", "carried": "c",
}  # fmt: skip
QUANTITIES = frozenset({*Synapse._fields, *Correlation._fields, *Correction._fields, "distance"})
TEACHING = frozenset({"d", "error", "delta", "reward"})
PER_INPUT = frozenset({"w", "x", "x_mean", "explained", "back", "carried"})


def _apply(rule: Rule, value: Callable[[str], Any]) -> Any:
    """Call the rule's method with `value(name)` for each quantity that it may read."""
    method = getattr(rule, rule.formula)
    if isinstance(rule, DistanceRule):
        return method(value("distance"))
    if isinstance(rule, GainRule):
        return method(Correction(*map(value, Correction._fields)))
    seen = Correlation if isinstance(rule, CorrelationRule) else Synapse
    return method(seen(*map(value, seen._fields)))


def _variants(rule: Rule) -> list[list[str]]:
    """Which settings of None to treat as numbers: those that a run derives or, if the formula fails then, all."""
    unset = [name for name in rule.settings() if getattr(rule, name) is None]
    derived = [name for name in unset if name == "rate" or name in rule.defaults]
    return [unset] if derived == unset else [derived, unset]


def _filled(rule: Rule) -> Rule:
    """The rule with numbers for its unset settings. Raises PluginError if its formula cannot be computed."""
    for names in _variants(rule):
        twin = copy.copy(rule)
        vars(twin).update(dict.fromkeys(names, 1.0))
        try:
            with np.errstate(all="ignore"):
                float(_apply(twin, lambda _: np.float64(0.5)))
            return twin
        except PluginError:
            raise
        except (ArithmeticError, ValueError):
            return twin  # these trial numbers may lie outside the formula's domain
        except Exception as error:
            failure = error
    raise _fails(rule, failure) from failure


def _fails(rule: Rule, error: Exception) -> PluginError:
    cause = "It must return a number." if "NoneType" in str(error) else f"{type(error).__name__}: {error}"
    return PluginError(f"{type(rule).__name__}.{getattr(rule, 'formula', 'change')} fails. {cause}")


def _on_symbols(
    rule: Rule, setting: Callable[[str], str], quantity: Callable[[str], str], **known: float
) -> Term | None:
    """The formula as a term, or None if it branches or calls a function that needs numbers."""
    try:
        twin = copy.copy(rule) if len(_variants(rule)) == 1 else _filled(rule)
        for name in rule.settings():
            value = getattr(twin, name)
            if value is None and name in _variants(rule)[0]:
                value = 1.0
            if isinstance(value, numbers.Real) and not isinstance(value, bool) and value != 0:
                vars(twin)[name] = Term.named(name, setting(name), value)
        return term(_apply(twin, lambda name: known[name] if name in known else Term.named(name, quantity(name))))
    except Exception:
        return None


def source(rule: Rule) -> str:
    """The code of the rule's method, where Python still has it."""
    try:
        return textwrap.dedent(inspect.getsource(getattr(rule, rule.formula))).rstrip()
    except OSError:
        return f"{type(rule).__name__}.{rule.formula}"


def _symbolic(rule: Rule) -> Term | None:
    def setting(name: str) -> str:
        return rule.settings()[name].symbol or (SYMBOLS[name] if name == "rate" else name)

    return _on_symbols(rule, setting, lambda name: SYMBOLS.get(name, name))


def in_symbols(rule: Rule) -> str | None:
    """The formula as a textbook prints it, such as η·y·(x − w). None if it is not plain arithmetic."""
    found = _symbolic(rule)
    return None if found is None else found.text


def in_numbers(rule: Rule, values: Mapping[str, Any], show: Callable[[Any], str]) -> str | None:
    """The formula with `values` filled in, such as 0.1·1·(2 − 0.5)."""

    def setting(name: str) -> str:
        own = getattr(rule, name) or 0
        return show(own if name in QUANTITIES else values.get(name, own))

    found = _on_symbols(rule, setting, lambda name: show(values.get(name, 0)))
    return None if found is None else found.text


@dataclass(frozen=True)
class Analysis:
    """What is certain about a formula. Where nothing can be proved, the loops assume nothing."""

    reads: frozenset[str] = frozenset()
    factors: frozenset[str] = frozenset()  # Δw is zero whenever one of these is
    proportional: bool = False  # Δw is x times a number that a unit's inputs share, or is linear in ρ⁺ and ρ⁻
    rests_when_right: bool = False  # Δw is zero whenever a threshold unit's y equals d

    @property
    def supervised(self) -> bool:
        return bool(self.reads & TEACHING)

    @property
    def corrects(self) -> bool:
        """Whether it learns from its own answers beside the targets. The correlation rule sees only the targets."""
        return self.supervised and bool(self.reads & {"y", "net", "error", "delta", "reward"})


def analyse(rule: Rule) -> Analysis:
    """Analyse the rule's formula. Raises PluginError if it cannot be computed at all."""
    if is_built_in(type(rule)) and all(isinstance(value, Hashable) for value in vars(rule).values()):
        return _remembered(rule)
    return _analyse(rule)  # a plug-in may read constants that have changed since the last time


def _rests_when_right(rule: Rule) -> bool:
    changes = [_on_symbols(rule, str, str, y=y, d=y) for y in (-1.0, 0.0, 1.0)]
    return all(change is not None and change.value == 0 and not change.uses for change in changes)


def _analyse(rule: Rule) -> Analysis:
    if isinstance(rule, ClosedFormRule | ReadoutRule):
        return Analysis()
    found = _of_formula(rule)
    if "carried" not in found.reads:
        return found
    return Analysis(found.reads | _of_formula(carrying(rule)).reads, found.factors)


def carrying(rule: Rule) -> Rule:
    """The same rule with `carry` as its formula, to print or analyse that."""
    twin = copy.copy(rule)
    vars(twin)["formula"] = "carry"
    return twin


def _of_formula(rule: Rule) -> Analysis:
    if (found := _symbolic(rule)) is not None:
        proportional = found.degree == 1 and found.uses & PER_INPUT <= {"x"}
        return Analysis(found.uses, found.factors, proportional, _rests_when_right(rule))
    twin = _filled(rule)
    try:
        return Analysis(frozenset(quantities_read(twin, rule.formula, _apply)))
    except (NameError, AttributeError) as error:
        raise _fails(rule, error) from error


_remembered = functools.lru_cache(1024)(_analyse)
