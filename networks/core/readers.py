"""Read the values of the networks' settings, as they are typed or given in Python. A bad one raises ValueError."""

import re
from typing import Any

import numpy as np

from learnrules.networks.layered.activations import Activation
from learnrules.rules import SettingError
from learnrules.rules.settings import cells, matrix, number, sizes, switch, whole

from .monitor import Level
from .named_measures import read_measures

MOST_UNITS = 100_000


def _layers(value: Any) -> list[np.ndarray]:
    """Numbers for each layer. One layer may be given alone, and typed layers are separated by |."""
    parts = [value] if np.isscalar(value) else value
    return [matrix(layer) for part in parts for layer in (part.split("|") if isinstance(part, str) else [part])]


def weights(value: Any) -> list[np.ndarray]:
    flat = not np.isscalar(value) and not any(isinstance(part, str) or np.ndim(part) > 1 for part in value)
    return _layers([value] if flat else value)


def biases(value: Any) -> list[np.ndarray]:
    flat = isinstance(value, list | tuple | np.ndarray) and all(
        np.isreal(part) is True or isinstance(part, np.number) for part in value
    )
    return [layer.ravel() for layer in _layers([value] if flat else value)]


def layer_sizes(value: Any) -> tuple[int, ...]:
    if len(found := sizes(value)) > 100 or max(found, default=0) > MOST_UNITS:
        raise ValueError(value)
    return found


def units(value: Any) -> tuple[int, ...]:
    if not 1 <= len(found := sizes(value)) <= 2 or np.prod(found, dtype=float) > MOST_UNITS:
        raise ValueError(value)
    return found


def activations(value: Any) -> tuple[Activation, ...]:
    if isinstance(value, str):
        value = re.split(r"[,/]\s*(?![\w-]+\s*=|\d)", value)
    found = tuple(map(Activation.build, [value] if isinstance(value, Activation) else value))
    if not found:
        raise ValueError(value)
    return found


def level(value: Any) -> str:
    found = Level.of(value.lower()) if isinstance(value, str) else None
    if found is None or (number(found.typed) < 0 and found.tallied):
        raise ValueError(value)
    return found.spec()


def measure_name(value: Any) -> str:
    (one,) = read_measures(str(value))
    return one.name


def labels(value: Any) -> tuple:
    if not isinstance(value, str):
        return tuple(np.ravel(value).tolist())
    return tuple(cell for row in cells(value) for cell in row)


def sequence(value: Any) -> tuple[int, ...]:
    found = tuple(map(whole, matrix(value).ravel()))
    if min(found) < 1:
        raise ValueError(value)
    return found


def temperatures(value: Any) -> tuple[float, ...]:
    """A temperature for each sweep. 20x2 stands for two sweeps at 20."""
    found: list[float] = []
    for cell in labels(value):
        temperature, _, sweeps = str(cell).partition("x")
        if number(temperature) <= 0 or not 0 < whole(sweeps or 1) <= 1_000_000:
            raise ValueError(value)
        found += [number(temperature)] * whole(sweeps or 1)
    return tuple(found)


def bias(value: Any) -> bool:
    if re.fullmatch(r"[-−+]?[\d.]+", str(value)):
        raise SettingError("bias says whether there is a bias: true, false or fixed. Give its value with --biases.")
    return switch(value)


def chances(value: Any) -> tuple[float, float]:
    found = matrix(value).ravel()
    if len(found) > 2 or found.min() < 0 or found.max() > 1:
        raise ValueError(value)
    return float(found[0]), float(found[-1])


def bounds(value: Any) -> tuple[float, float]:
    low, high = matrix(value).ravel().tolist()
    if not low < high:
        raise ValueError(value)
    return low, high


def strength(value: Any) -> float:
    return float(switch(value)) if str(value).isalpha() else number(value)


def distribution(value: Any) -> str:
    """uniform(0, 1) or normal(0, 0.01), also written U(0, 1) and N(0, 0.01)."""
    found = re.fullmatch(r"(u|uniform|n|normal)\((?:low=|mean=)?([^,]+),(?:high=|sd=)?([^,]+)\)", _tight(value))
    if not found:
        raise ValueError(value)
    name, first, second = "uniform" if found[1][0] == "u" else "normal", number(found[2]), number(found[3])
    if not second > (first if name == "uniform" else 0):
        raise ValueError(value)
    return f"{name}({first:.15g},{second:.15g})"


def _tight(value: Any) -> str:
    return "".join(str(value).lower().split())
