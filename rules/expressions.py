"""Turns a typed formula, such as η·y·(x − y·w), into a function.

The text is parsed and never run. A new tree is built from the few allowed forms in it, and only that is compiled,
so a formula from a link or a model file can do nothing but arithmetic.
"""

import ast
import functools
import math
import re
import unicodedata
import warnings
from collections.abc import Callable

import numpy as np

from .arrays import Numbers, compiled_as
from .errors import SettingError
from .formula import SYMBOLS
from .kinds import Synapse
from .symbols import Term

MOST_SIGNS = 200
FIELDS = [name for name in Synapse._fields if name != "carried"]  # to carry a number takes a plug-in
NAMES = {symbol: name for name, symbol in SYMBOLS.items() if name in (*FIELDS, "rate")} | {"eta": "rate"}
SIGNS = {"·": "*", "×": "*", "⋅": "*", "−": "-", "–": "-", "²": "**2", "³": "**3", "^": "**", "[": "(", "]": ")"}
OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div)
COMPARISONS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)


def _of_one(name: str, function: np.ufunc) -> Callable:
    """A function of numbers and arrays that can also be printed."""
    return compiled_as(lambda a: function(a))(lambda a: Term.call(name, a) if type(a) is Term else function(a))


def _of_two(name: str, function: np.ufunc) -> Callable:
    def apply(a: Numbers, b: Numbers) -> Numbers:
        return Term.call(name, a, b) if Term in (type(a), type(b)) else function(a, b)

    return compiled_as(lambda a, b: function(a, b))(apply)


@compiled_as(lambda truth: 1.0 * truth)
def _count(truth: Numbers) -> Numbers:
    """A comparison counts as 1 or 0."""
    return truth if type(truth) is Term else 1.0 * truth


ONE = {"abs": np.abs, "sign": np.sign, "sqrt": np.sqrt, "exp": np.exp, "log": np.log, "tanh": np.tanh}
TWO = {"min": np.minimum, "max": np.maximum, "pow": np.power}
FUNCTIONS = {name: _of_one(name, one) for name, one in ONE.items()} | {
    name: _of_two(name, two) for name, two in TWO.items()
}


def _in_ascii(text: str) -> str:
    """The formula with names in place of the symbols that a trace prints."""
    text = re.sub(r"^\s*(Δw|dw)\s*=(?!=)", "", unicodedata.normalize("NFC", text).replace("f'", "f′"))
    for symbol in sorted((symbol for symbol in NAMES if not symbol.isascii()), key=len, reverse=True):
        text = text.replace(symbol, f" {NAMES[symbol]} ")
    for sign, plain in (SIGNS | {"≤": "<=", "≥": ">=", "≠": "!="}).items():
        text = text.replace(sign, plain)
    text = re.sub(r"(?<![<>=!])=(?!=)", "==", text)
    return " ".join(re.sub(r"\|([^|]+)\|", r" abs(\1)", text).split())


def _call(name: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])


def _rebuilt(node: ast.expr) -> ast.expr:
    """A new tree with the same meaning. Raises ValueError for any form that is not listed here."""
    match node:
        case ast.Constant(value=int() | float() as number) if type(number) is not bool and math.isfinite(number):
            return ast.Constant(float(number))
        case ast.Name(id=name) if NAMES.get(name, name) == "rate":
            return ast.Attribute(ast.Name("self", ast.Load()), "rate", ast.Load())
        case ast.Name(id=name) if NAMES.get(name, name) in FIELDS:
            return ast.Attribute(ast.Name("s", ast.Load()), NAMES.get(name, name), ast.Load())
        case ast.Name(id=name):
            raise ValueError(f"It has no {name}. The names are: rate, {', '.join(FIELDS)}.")
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return ast.UnaryOp(ast.USub(), _rebuilt(operand))
        case ast.UnaryOp(op=ast.UAdd(), operand=operand):
            return _rebuilt(operand)
        case ast.BinOp(left=left, op=op, right=right) if isinstance(op, OPERATORS):
            return ast.BinOp(_rebuilt(left), type(op)(), _rebuilt(right))
        case ast.BinOp(left=left, op=ast.Pow(), right=ast.Constant(value=2 | 3 | 4) as right):
            return ast.BinOp(_rebuilt(left), ast.Pow(), _rebuilt(right))
        case ast.BinOp(left=left, op=ast.Pow(), right=right):  # Python's own power may give a complex number
            return _call("pow", _rebuilt(left), _rebuilt(right))
        case ast.Compare(left=left, ops=[op], comparators=[right]) if isinstance(op, COMPARISONS):
            return _call("count", ast.Compare(_rebuilt(left), [type(op)()], [_rebuilt(right)]))
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name in FUNCTIONS:
            if len(arguments) != (wanted := 1 if name in ONE else 2):
                raise ValueError(f"{name} takes {'one value' if wanted == 1 else 'two values'}.")
            return _call(name, *map(_rebuilt, arguments))
    raise ValueError(
        f"It may hold numbers, names, + − * / ^, a comparison, and the functions {', '.join(FUNCTIONS)}. "
        "Write every product with * or ·, and decimals with a point."
    )


@functools.lru_cache(256)
def function_of(text: str) -> Callable:
    """The method `change(self, s)` that computes the formula. Raises SettingError if the text is no formula."""
    if len(text) > MOST_SIGNS:
        raise SettingError(f"An expression may have {MOST_SIGNS} signs, and this one has {len(text):,}.")
    try:
        if strange := re.search(r"[^\w\s+\-*/().,<>=!]", plain := _in_ascii(text), re.ASCII):
            raise ValueError(f"It cannot hold the sign {strange[0]!r}.")
        with warnings.catch_warnings(action="ignore"):
            body = _rebuilt(ast.parse(plain, mode="eval").body)
    except (SyntaxError, MemoryError, RecursionError):
        cause = "Check its brackets, and write every product with * or ·."
        raise SettingError(f"Cannot read the expression {text!r}. {cause}") from None
    except (ValueError, OverflowError) as error:
        raise SettingError(f"Cannot use the expression {text!r}. {error}") from None
    method = ast.parse("lambda self, s: 0", mode="eval")
    method.body.body = body  # type: ignore[attr-defined]
    code = compile(ast.fix_missing_locations(method), "<expression>", "eval")
    return eval(code, {"__builtins__": {}, "__name__": __name__, "count": _count, **FUNCTIONS})
