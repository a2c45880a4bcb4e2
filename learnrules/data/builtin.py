"""The data sets that need no file. Each is a function, registered with its settings."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from learnrules.networks.core.inputs import describing
from learnrules.networks.core.limits import require_memory
from learnrules.rules.errors import SettingError
from learnrules.rules.settings import Setting, read_settings, split_spec

from . import mnist
from .dataset import Dataset
from .letters import LETTERS

MOST_BITS = 24


@dataclass(frozen=True)
class Builtin:
    """A built-in set: what it is, what can be set, and the function that makes it."""

    help: str
    settings: dict[str, Setting]
    make: Callable[..., Dataset]


BUILTIN: dict[str, Builtin] = {}


def make(spec: str, coding: str = "binary") -> Dataset:
    """The set that a spec such as "moons:n=500" names. `coding` serves gates whose spec gives none."""
    name, given = split_spec(spec)
    declared = BUILTIN[name].settings
    if "coding" in declared:
        given.setdefault("coding", coding)
    values = {key: one.default for key, one in declared.items()} | read_settings(declared, given, name)
    if "seed" in values:
        values["rng"] = np.random.default_rng(values.pop("seed"))
    if "n" in values:
        _must_fit(values["n"], values.get("inputs", 2))
    return replace(BUILTIN[name].make(**values), name=spec.strip(), builtin=True)


def _register(**settings: Setting) -> Callable[[Callable[..., Dataset]], None]:
    def add(function: Callable[..., Dataset]) -> None:
        BUILTIN[function.__name__.replace("_", "-")] = Builtin(function.__doc__ or "", settings, function)

    return add


def _must_fit(rows: int, inputs: int) -> None:
    require_memory(24.0 * rows * (inputs + 1), f"Making {rows:,} rows of {inputs:,} inputs", "Ask for fewer.")


def _n(default: int) -> Setting:
    return Setting(default, "The number of rows.", int, low=2, high=10**9)


def _inputs(default: int) -> Setting:
    return Setting(default, "The number of inputs.", int, low=1, high=5000)


def _noise(default: float) -> Setting:
    return Setting(default, "The standard deviation of the noise.", float, low=0, high=10**6)


SEED = Setting(0, "The seed of the random numbers.", int, low=0)
CLASSES = Setting(2, "The number of classes.", int, low=2, high=1000)

# Truth tables

TABLE = {
    "coding": Setting(None, "0/1 or −1/+1; left out, the rule's own.", choices=("binary", "bipolar")),
    "rows": Setting("ascending", "Ascending is 00, 01, 10, 11.", choices=("ascending", "descending")),
}
GATES = {
    "and": ("0001", "x1 and x2."),
    "or": ("0111", "x1 or x2."),
    "nand": ("1110", "Not both x1 and x2."),
    "nor": ("1000", "Neither x1 nor x2."),
    "xor": ("0110", "x1 or x2, but not both."),
    "xnor": ("1001", "x1 equals x2."),
    "andnot": ("0010", "x1 and not x2."),
    "notand": ("0100", "x2 and not x1."),
    "ornot": ("1011", "x1 or not x2."),
    "implies": ("1101", "x2 or not x1."),
}


def _table(outputs: Any, coding: str, rows: str) -> Dataset:
    y = np.array(list(outputs) if isinstance(outputs, str) else outputs, int)
    X = np.indices((2,) * (len(y).bit_length() - 1), np.int8).reshape(-1, len(y)).T
    if coding == "bipolar":
        X, y = 2 * X - 1, 2 * y - 1
    step = 1 if rows == "ascending" else -1
    return Dataset("", X[::step], y[::step], task="classify")


def _outputs(value: Any) -> str:
    text = str(value)
    if set(text) - {"0", "1"} or len(text) < 2 or len(text).bit_count() != 1:
        raise ValueError(value)
    return text


for _name, (_column, _help) in GATES.items():
    BUILTIN[_name] = Builtin(_help, TABLE, partial(_table, _column))

OUTPUTS = Setting("0110", "The outputs for ascending rows.", _outputs, example="2, 4, 8, ... zeros and ones")
BUILTIN["truth"] = Builtin("Any truth table, given as its outputs.", {"outputs": OUTPUTS, **TABLE}, _table)


@_register(bits=Setting(3, "The number of inputs.", int, low=1, high=MOST_BITS), **TABLE)
def parity(bits: int, coding: str, rows: str) -> Dataset:
    """High when an odd number of inputs is high."""
    require_memory(12.0 * bits * 2**bits, f"Parity of {bits} bits", "Ask for fewer bits.")
    return _table(np.bitwise_count(np.arange(2**bits)) % 2, coding, rows)


# Points


def _turns(n: int, classes: int = 2) -> tuple[np.ndarray, np.ndarray]:
    """Classes that take turns, and how far along its own class each row is, from 0 to 1."""
    place, y = np.divmod(np.arange(n), classes)
    return y, place / max(place[-1], 1)


def _polar(radius: np.ndarray | float, angle: np.ndarray) -> np.ndarray:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


@_register(n=_n(100), noise=_noise(0), seed=SEED)
def sine(n: int, noise: float, rng: np.random.Generator) -> Dataset:
    """A curve to fit: sin x from 0 to 2π."""
    x = np.linspace(0, 2 * np.pi, n)
    return Dataset("", x[:, None], np.sin(x) + rng.normal(0, noise, n), ["x"], task="regress")


@_register(n=_n(200), classes=CLASSES, inputs=_inputs(2), noise=_noise(0.4), seed=SEED)
def blobs(n: int, classes: int, inputs: int, noise: float, rng: np.random.Generator) -> Dataset:
    """A round cloud per class. Neighbouring centres are 4 apart, on a circle in the first two inputs."""
    y, _ = _turns(n, classes)
    X = rng.normal(0, noise, (n, inputs))
    if inputs == 1:
        X[:, 0] += 4 * y - 2 * (classes - 1)
    else:
        X[:, :2] -= _polar(2 / np.sin(np.pi / classes), 2 * np.pi * y / classes + np.pi / 4)
    return Dataset("", X, y, task="classify")


@_register(n=_n(200), noise=_noise(0.1), seed=SEED)
def moons(n: int, noise: float, rng: np.random.Generator) -> Dataset:
    """Two half circles that hook into each other."""
    y, along = _turns(n)
    X = _polar(1 - 2 * y, np.pi * along) + np.outer(y, [1, 0.5])
    return Dataset("", X + rng.normal(0, noise, X.shape), y, task="classify")


GAP = Setting(1.0, "The gap between the moons; below 0 no line parts them.", float, low=-1000, high=1000)


@_register(n=_n(1000), distance=GAP, seed=SEED)
def double_moon(n: int, distance: float, rng: np.random.Generator) -> Dataset:
    """Haykin's two half rings, of radius 10 and width 6."""
    y, _ = _turns(n)
    X = _polar(rng.uniform(7, 13, n), rng.uniform(0, np.pi, n) + np.pi * y) + np.outer(y, [10, -distance])
    return Dataset("", X, y, task="classify")


@_register(n=_n(200), noise=_noise(0.05), seed=SEED)
def circles(n: int, noise: float, rng: np.random.Generator) -> Dataset:
    """A ring of radius 0.5 inside a ring of radius 1."""
    y, along = _turns(n)
    X = _polar(1 - y / 2, 2 * np.pi * along)
    return Dataset("", X + rng.normal(0, noise, X.shape), y, task="classify")


TURNS = Setting(1.5, "How often each arm goes round.", float, above=0, high=100)


@_register(n=_n(200), classes=CLASSES, turns=TURNS, noise=_noise(0.02), seed=SEED)
def spirals(n: int, classes: int, turns: float, noise: float, rng: np.random.Generator) -> Dataset:
    """A spiral arm per class."""
    y, along = _turns(n, classes)
    X = _polar(0.1 + 0.9 * along, 2 * np.pi * (turns * along + y / classes))
    return Dataset("", X + rng.normal(0, noise, X.shape), y, task="classify")


@_register()
def iris() -> Dataset:
    """150 flowers of three species, measured in cm by Edgar Anderson and published by R. A. Fisher (1936)."""
    lines = Path(__file__).with_name("iris.csv").read_text("utf-8").splitlines()
    header, *rows = [line.split(",") for line in lines if not line.startswith("#")]
    cells = np.array(rows)
    return Dataset("", cells[:, :4].astype(float), cells[:, 4], header[:4], header[4:], task="classify")


@_register(
    n=_n(500),
    inputs=_inputs(2),
    decay=Setting(0.6, "Each axis's standard deviation over the one before.", float, low=0, high=1),
    scale=Setting(1.0, "The standard deviation along the first axis.", float, above=0, high=10**6),
    seed=SEED,
)
def gaussian(n: int, inputs: int, decay: float, scale: float, rng: np.random.Generator) -> Dataset:
    """A centred cloud with no target, stretched along rotated axes."""
    axes, _ = np.linalg.qr(rng.normal(size=(inputs, inputs)))
    X = rng.normal(size=(n, inputs)) * (scale * decay ** np.arange(inputs)) @ axes.T
    return Dataset("", X - X.mean(axis=0))


# Series


def _series(values: np.ndarray, horizon: int, name: str, task: str) -> Dataset:
    """Each value, with a later one as its target."""
    X = describing(values[:-horizon, None].astype(float), series=True)
    return Dataset("", X, values[horizon:], [name], [f"next {name}" if horizon == 1 else f"later {name}"], task=task)


@_register(
    n=Setting(2000, "The length of the series.", int, low=2, high=10**6),
    tau=Setting(17, "The delay τ; from 17 on the series is chaotic.", int, low=1, high=1000),
    horizon=Setting(1, "How many steps ahead the target lies.", int, low=1, high=10**4),
)
def mackey_glass(n: int, tau: int, horizon: int) -> Dataset:
    """The series dx/dt = 0.2·x(t−τ) / (1 + x(t−τ)¹⁰) − 0.1·x(t), at whole times from 500 on. It starts at 1.2."""
    parts, skipped = 10, 500  # the steps of the trapezoid rule in each unit of time, and the time that is left out
    x = [1.2] * (parts * tau + 1)
    decay = 0.1 / parts / 2
    inflow = 0.2 * 1.2 / (1 + 1.2**10)
    for _ in range(parts * (skipped + n + horizon - 1)):
        delayed = x[-parts * tau]
        earlier, inflow = inflow, 0.2 * delayed / (1 + delayed**10)
        x.append((x[-1] * (1 - decay) + (earlier + inflow) / parts / 2) / (1 + decay))
    return _series(np.array(x[parts * (tau + skipped) :: parts]), horizon, "x", "regress")


@_register(n=_n(1500), coding=TABLE["coding"], seed=SEED)
def xor_stream(n: int, coding: str, rng: np.random.Generator) -> Dataset:
    """Pairs of random bits, each followed by its XOR. The target is the next bit, so only every third can be known."""
    pairs = rng.integers(2, size=(n // 3 + 1, 2))
    bits = np.column_stack([pairs, pairs[:, 0] ^ pairs[:, 1]]).ravel()[: n + 1]
    return _series(2 * bits - 1 if coding == "bipolar" else bits, 1, "bit", "classify")


# Patterns and pictures


@_register(n=Setting(len(LETTERS), "How many letters.", int, low=1, high=len(LETTERS)))
def letters(n: int) -> Dataset:
    """Letters of 10 x 10 pixels, +1 for ink and −1 for paper, with no target."""
    names = list(LETTERS)[:n]
    X = np.array([[1 if pixel == "#" else -1 for pixel in LETTERS[name]] for name in names])
    return Dataset("", X, row_names=names, shape=(10, 10))


@_register(
    n=Setting(5, "The number of patterns.", int, low=1, high=10**9),
    units=Setting(100, "The length of a pattern.", int, low=1, high=10**6),
    load=Setting(None, "Patterns per unit, in place of n.", float, above=0, high=1000),
    activity=Setting(0.5, "The chance that a unit is +1.", float, low=0, high=1),
    seed=SEED,
)
def patterns(n: int, units: int, load: float | None, activity: float, rng: np.random.Generator) -> Dataset:
    """Random rows of −1 and +1, with no target."""
    if load is not None:
        if n != BUILTIN["patterns"].settings["n"].default:
            raise SettingError("n and load both set the number of patterns. Give one of them.")
        n = max(1, round(load * units))
    _must_fit(n, units)
    return Dataset("", np.where(rng.random((n, units)) < activity, 1.0, -1.0))


for _name, _source in mnist.SOURCES.items():
    BUILTIN[_name] = Builtin(_source.help, {}, partial(mnist.load, _name))
