"""Runs a rule's arithmetic on symbols, to print its formula and to prove what it depends on."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

SUM, PRODUCT, POWER, ATOM = range(4)
SIGNALS = {"x", "clamped", "free"}


@dataclass(frozen=True, eq=False)
class Term:
    """An expression as text, with the facts about it that the training loops can use."""

    text: str
    binding: int = ATOM
    value: Any = None  # known only where the term is made of settings and numbers
    uses: frozenset[str] = frozenset()  # the names in it
    factors: frozenset[str] = frozenset()  # names that make it zero when they are zero
    degree: int | None = 0  # 1 if it is linear in the SIGNALS, 0 if free of them, else None

    @classmethod
    def named(cls, name: str, text: str, value: Any = None) -> "Term":
        """A variable, or with a `value` a setting."""
        names = frozenset([name] if value is None else [])
        binding = SUM if text.startswith("−") else PRODUCT if "·" in text else ATOM
        return cls(text, binding, value, names, names, int(bool(names & SIGNALS)))

    @classmethod
    def call(cls, name: str, *arguments: Any) -> "Term":
        """A function of some terms, of which nothing more is known."""
        terms = list(map(term, arguments))
        uses = frozenset().union(*(part.uses for part in terms))
        degree = 0 if all(part.degree == 0 for part in terms) else None
        return cls(f"{name}({', '.join(part.text for part in terms)})", ATOM, None, uses, degree=degree)

    def inside(self, binding: int) -> str:
        """The text, in brackets if it binds more loosely than its surroundings."""
        return self.text if self.binding >= binding else f"({self.text})"

    def __bool__(self) -> bool:
        if self.value is None:
            raise TypeError("the formula branches")
        return bool(self.value)

    def _join(self, other: "Term", text: str, binding: int, op: Callable, **facts: Any) -> "Term":
        value = None if self.value is None or other.value is None else op(self.value, other.value)
        facts.setdefault("degree", 0 if self.degree == other.degree == 0 else None)
        return Term(text, binding, value, self.uses | other.uses, **facts)

    def _sum(self, other: "Term", sign: str, op: Callable) -> "Term":
        if other.text == "0" and other.value == 0:
            return self
        text = f"{self.text} {sign} {other.inside(PRODUCT)}"
        degree = self.degree if self.degree == other.degree else None
        return self._join(other, text, SUM, op, factors=self.factors & other.factors, degree=degree)

    def __add__(self, other: Any) -> "Term":
        return self._sum(term(other), "+", operator.add)

    def __sub__(self, other: Any) -> "Term":
        return self._sum(term(other), "−", operator.sub)

    def __mul__(self, other: Any) -> "Term":
        other = term(other)
        if any(side.text == "0" and side.value == 0 for side in (self, other)):
            return term(0)
        degree = self.degree if other.degree == 0 else other.degree if self.degree == 0 else None
        text = f"{self.inside(PRODUCT)}·{other.inside(PRODUCT)}"
        return self._join(other, text, PRODUCT, operator.mul, factors=self.factors | other.factors, degree=degree)

    def __truediv__(self, other: Any) -> "Term":
        other = term(other)
        degree = self.degree if other.degree == 0 else None
        text = f"{self.inside(PRODUCT)}/{other.inside(POWER)}"
        return self._join(other, text, PRODUCT, operator.truediv, factors=self.factors - other.uses, degree=degree)

    def __pow__(self, other: Any) -> "Term":
        other = term(other)
        exponent = {"2": "²", "3": "³"}.get(other.text, f"^{other.inside(ATOM)}")
        return self._join(other, self.inside(ATOM) + exponent, POWER, operator.pow)

    def __neg__(self) -> "Term":
        return self._join(
            self, f"−{self.inside(PRODUCT)}", SUM, lambda a, _: -a, factors=self.factors, degree=self.degree
        )

    def __abs__(self) -> "Term":
        return self._join(self, f"|{self.text}|", ATOM, lambda a, _: abs(a), factors=self.factors)


def term(value: Any) -> Term:
    """A number as a term."""
    if isinstance(value, Term):
        return value
    return Term.named("", f"{value:g}".replace("-", "−"), value)


def _comparison(sign: str, op: Callable) -> Callable:
    """A comparison that is multiplied by counts as 1 or 0, and is written in square brackets."""
    return lambda a, b: a._join(term(b), f"[{a.text} {sign} {term(b).text}]", ATOM, op)


def _reflected(op: Callable) -> Callable:
    return lambda a, b: op(term(b), a)


for _name, _sign in {"lt": "<", "le": "≤", "gt": ">", "ge": "≥", "eq": "=", "ne": "≠"}.items():
    setattr(Term, f"__{_name}__", _comparison(_sign, getattr(operator, _name)))
for _name in ("add", "sub", "mul", "truediv", "pow"):
    setattr(Term, f"__r{_name}__", _reflected(getattr(operator, _name)))
