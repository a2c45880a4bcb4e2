"""The arithmetic that all the loops share: exact ties, an exponential that vectorises, random numbers."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

F = TypeVar("F", bound=Callable)

TRAINING, STARTING, SAMPLING = range(3)  # the purposes of random keys
ROUNDING = 1e-12  # a result this small beside the terms that made it is zero on paper


# The compiler replaces these four by single instructions.


def real(number: Any) -> Any:
    """The number in the loop's own precision."""
    return np.float64(number)


def single() -> bool:
    """Whether that precision is float32."""
    return False


def power_of_two(exponent: float) -> float:
    return 2.0**exponent


def prefetch(row: np.ndarray, index: int) -> None:
    """A hint that row[index] will be read soon."""


def reassociated(function: F) -> F:
    """Let the compiler reorder this function's sums, so that they fill the vector lanes, in all but small jobs."""
    vars(function)["reassociated"] = True
    return function


def calls_blas(function: F) -> F:
    """Keep numba's reference counts in this function, since np.dot needs them."""
    vars(function)["calls_blas"] = True
    return function


def snapped(total: float, size: float) -> float:
    """0 if `total` is only the rounding error of terms whose magnitudes add up to `size`."""
    return 0.0 if abs(total) < ROUNDING * size else total


def without_residue(totals: Any, sizes: Any) -> np.ndarray:
    """`snapped` for whole arrays, outside the loops. A total whose terms are all zero is zero too."""
    totals = np.asarray(totals)
    residue = (np.abs(totals) < ROUNDING * sizes) | (sizes == 0)
    return np.where(residue & np.isfinite(sizes), 0.0, totals)


def copy_into(target: np.ndarray, values: np.ndarray) -> None:
    """Fill the whole target from the start of `values`."""
    for i in range(len(target)):
        target[i] = values[i]


def _exp_parts(x: float) -> tuple[float, float]:
    """2ᵏ and eʳ − 1 for x = k·ln 2 + r. The library's exp would stop a loop from vectorising."""
    bound = 80.0 if single() else 700.0
    x = -bound if x < -bound else bound if x > bound else x
    k = np.rint(x * 1.4426950408889634)
    r = x - k * 0.693145751953125 - k * 1.4286068203094173e-06  # ln 2 in two parts, the first one exact
    square = r * r
    tail = 1 / 720 + r * (1 / 5040)
    if not single():
        far = 1 / 3628800 + r * (1 / 39916800) + square * (1 / 479001600 + r * (1 / 6227020800))
        tail += square * (1 / 40320 + r * (1 / 362880) + square * far)
    series = 0.5 + r * (1 / 6) + square * (1 / 24 + r * (1 / 120) + square * tail)
    return power_of_two(k), r + square * series


def exp(x: float) -> float:
    """eˣ, which stays finite for any x."""
    scale, rest = _exp_parts(x)
    return scale + scale * rest


def expm1(x: float) -> float:
    """eˣ − 1, accurate near 0."""
    scale, rest = _exp_parts(x)
    return (scale - 1.0) + scale * rest


def logistic(x: float) -> float:
    return 1.0 / (1.0 + exp(-x))


def stream(key: Any, index: Any) -> Any:
    """The index-th 64 random bits under a key (SplitMix64), which can serve as a key in turn.

    No generator holds state, so a draw depends on the seed and on where it is used, and on nothing else.
    """
    bits = key + np.uint64(np.int64(index) + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def uniform(key: Any, index: Any) -> Any:
    """A random number strictly between 0 and 1."""
    if single():
        return (real(np.int32(stream(key, index) >> np.uint64(41))) + 0.5) * 2.0**-23
    return (real(np.int32(stream(key, index) >> np.uint64(33))) + 0.5) * 2.0**-31


def quick_uniform(key: np.uint32, salt: np.uint32) -> Any:
    """The same from two random 32-bit words (Wellons's lowbias32), so that twice as many fit in a vector."""
    bits = np.uint32(key ^ salt)
    bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(16))) * np.uint32(0x7FEB352D))
    bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(15))) * np.uint32(0x846CA68B))
    return (real(np.int32(bits >> np.uint32(9))) + 0.5) * 2.0**-23


def short(bits: Any) -> Any:
    return np.uint32(bits >> np.uint64(32))


def normal(key: Any, index: int) -> float:
    """A random number of mean 0 and variance 1 (Box and Muller)."""
    return math.sqrt(-2.0 * math.log(uniform(key, 2 * index))) * math.cos(math.tau * uniform(key, 2 * index + 1))


def below(key: Any, index: int, limit: int) -> Any:
    """A random whole number from 0 to limit − 1."""
    return np.int64((stream(key, index) >> np.uint64(32)) * np.uint64(limit) >> np.uint64(32))


def draw(order: np.ndarray, place: int, key: Any) -> None:
    """Bring a random one of order[place:] to that place."""
    other = place + below(key, place, len(order) - place)
    order[place], order[other] = order[other], order[place]


def shuffle(order: np.ndarray, key: Any) -> None:
    for place in range(len(order) - 1):
        draw(order, place, key)


def aligned(shape: Any, kind: Any, values: Any = 0) -> np.ndarray:
    """An array that starts on a cache line, where vector loads are fastest."""
    size = np.dtype(kind).itemsize
    room = np.zeros(math.prod(shape) + 64 // size, kind)
    array = room[-room.ctypes.data % 64 // size :][: math.prod(shape)].reshape(shape)
    if np.any(values):
        array[...] = values
    return array


def keys_for(seeds: Any, purpose: int) -> np.ndarray:
    """A key for each seed, different for each purpose."""
    return stream(stream(np.array(seeds, dtype=np.uint64, ndmin=1), np.zeros(1, int)), np.array([purpose]))
