"""Reads a rule's one method: as symbols, as numbers filled in, and for what it depends on."""

import copy
import dis
import functools
import inspect
import itertools
import numbers
import textwrap
import types
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .errors import PluginError
from .kinds import ClosedFormRule, Correlation, CorrelationRule, DistanceRule, Rule, Synapse
from .symbols import Term, term

SYMBOLS = {
    "rate": "η", "slope": "f′", "error": "e", "delta": "δ", "x_mean": "x̄", "y_mean": "ȳ", "y2_mean": "⟨y²⟩",
    "power": "‖x‖²", "explained": "x̂", "clamped": "ρ⁺", "free": "ρ⁻", "distance": "r",
}  # fmt: skip
TEACHING = frozenset({"d", "error", "delta"})
PER_INPUT = frozenset({"w", "x", "x_mean", "explained", "back"})


def _apply(rule: Rule, value: Callable[[str], Any]) -> Any:
    """Call the rule's method with `value(name)` for each quantity that it may read."""
    method = getattr(rule, rule.formula)
    if isinstance(rule, DistanceRule):
        return method(value("distance"))
    seen = Correlation if isinstance(rule, CorrelationRule) else Synapse
    return method(seen(*map(value, seen._fields)))


def _on_symbols(rule: Rule, text: Callable[[str, Any], str]) -> Term | None:
    """The formula as a term, or None if it branches or calls a function that needs numbers."""
    twin = copy.copy(rule)
    for name in rule.settings():
        value = getattr(rule, name)
        if value is None or (isinstance(value, numbers.Real) and not isinstance(value, bool) and value != 0):
            vars(twin)[name] = Term.named(name, text(name, value), 1.0 if value is None else value)
    try:
        return term(_apply(twin, lambda name: Term.named(name, text(name, None))))
    except Exception:
        return None


def source(rule: Rule) -> str:
    """The code of the rule's method, where Python still has it."""
    try:
        return textwrap.dedent(inspect.getsource(getattr(rule, rule.formula))).rstrip()
    except OSError:
        return f"{type(rule).__name__}.{rule.formula}"


def _symbolic(rule: Rule) -> Term | None:
    own = {name: declared.symbol for name, declared in rule.settings().items() if declared.symbol}
    return _on_symbols(rule, lambda name, _: (SYMBOLS | own).get(name, name))


def in_symbols(rule: Rule) -> str | None:
    """The formula as a textbook prints it, such as η·y·(x − w). None if it is not plain arithmetic."""
    found = _symbolic(rule)
    return None if found is None else found.text


def in_numbers(rule: Rule, values: Mapping[str, Any], show: Callable[[Any], str]) -> str | None:
    """The formula with `values` filled in, such as 0.1·1·(2 − 0.5)."""
    found = _on_symbols(rule, lambda name, own: show(values.get(name, own or 0)))
    return None if found is None else found.text


def _attributes(function: Any, seen: set) -> Iterator[str]:
    """The attributes that a function and its helpers read, other than those of `self`."""
    if not isinstance(function, types.FunctionType) or function in seen:
        return
    seen.add(function)
    for before, step in itertools.pairwise(dis.get_instructions(function)):
        if step.opname in ("LOAD_ATTR", "LOAD_METHOD") and before.argval != "self":
            yield step.argval
        elif step.opname == "LOAD_GLOBAL":
            yield from _attributes(function.__globals__.get(step.argval), seen)


@dataclass(frozen=True)
class Analysis:
    """What is certain about a formula. Where nothing can be proved, the loops assume nothing."""

    reads: frozenset[str] = frozenset()
    factors: frozenset[str] = frozenset()  # Δw is zero whenever one of these is
    proportional: bool = False  # Δw is x times a number that a unit's inputs share, or is linear in ρ⁺ and ρ⁻

    @property
    def supervised(self) -> bool:
        return bool(self.reads & TEACHING)


def analyse(rule: Rule) -> Analysis:
    """Analyse the rule's formula. Raises PluginError if it cannot be computed at all."""
    try:
        hash(rule)
    except TypeError:
        return _analyse.__wrapped__(rule)
    return _analyse(rule)


@functools.lru_cache(1024)
def _analyse(rule: Rule) -> Analysis:
    if isinstance(rule, ClosedFormRule):
        return Analysis()
    if (found := _symbolic(rule)) is not None:
        return Analysis(found.uses, found.factors, found.degree == 1 and found.uses & PER_INPUT <= {"x"})
    twin = copy.copy(rule)
    vars(twin).update({name: 1.0 for name in rule.settings() if getattr(rule, name) is None})
    try:
        with np.errstate(all="ignore"):
            float(_apply(twin, lambda _: np.float64(0.5)))
    except (ArithmeticError, ValueError):
        pass  # these trial numbers may lie outside the formula's domain
    except Exception as error:
        cause = "It must return a number." if "NoneType" in str(error) else f"{type(error).__name__}: {error}"
        raise PluginError(f"{type(rule).__name__}.{getattr(rule, 'formula', 'change')} fails. {cause}") from error
    methods = [vars(kind).get(name) for kind in type(rule).__mro__ for name in vars(kind) if name[0] != "_"]
    names = {name for method in methods for name in _attributes(method, set())}
    return Analysis(frozenset(names & {*Synapse._fields, *Correlation._fields}))
