"""Arithmetic on a number or on a whole array: exact ties, exponentials and random numbers."""

import math
from typing import Any

import numpy as np

from learnrules.rules.arrays import Numbers, compiled_as, larger, where

from .primitives import power_of_two, real, single

TRAINING, STARTING, SAMPLING = range(3)  # the purposes of random keys
ROUNDING = 1e-12  # a result this small beside the terms that made it is zero on paper


def snapped(total: Numbers, size: Numbers) -> Numbers:
    """0 if `total` is only the rounding error of terms whose magnitudes add up to `size`."""
    return where(abs(total) < ROUNDING * size, 0.0, total)


def without_residue(totals: Any, sizes: Any) -> np.ndarray:
    """`snapped` for what is shown. A total whose terms are all zero is zero too."""
    totals = np.asarray(totals)
    residue = (np.abs(totals) < ROUNDING * sizes) | (sizes == 0)
    return np.where(residue & np.isfinite(sizes), 0.0, totals)


def plus_exactly(w: Numbers, change: Numbers) -> Numbers:
    """A sum that is 0 where it would be 0 on paper."""
    return snapped(w + change, abs(w) + abs(change))


def plus(w: Numbers, change: Numbers) -> Numbers:
    return w + change


# A compiled loop that calls the C library's exp or log takes one number at a time. With these series it takes many.


def _exp_parts(x: float) -> tuple[float, float]:
    """2ᵏ and eʳ − 1 for x = k·ln 2 + r."""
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


def _exp(x: float) -> float:
    scale, rest = _exp_parts(x)
    return scale + scale * rest


def _tanh(x: float) -> float:
    scale, rest = _exp_parts(2.0 * x)
    grown = (scale - 1.0) + scale * rest  # e²ˣ − 1, accurate near 0
    return grown / (grown + 2.0)


def _log1p(x: float) -> float:
    """2·(s + s³/3 + s⁵/5 + ...) with s = x / (2 + x), for x from 0 to 1."""
    s = x / (2.0 + x)
    series = 0.0
    for odd in range(15 if single() else 33, 0, -2):
        series = series * (s * s) + 1.0 / real(odd)
    return 2.0 * s * series


@compiled_as(_exp)
def exp(x: Numbers) -> Numbers:
    return np.exp(x if type(x) is np.ndarray else min(x, 700.0))


@compiled_as(_tanh)
def tanh(x: Numbers) -> Numbers:
    return np.tanh(x)


@compiled_as(_log1p)
def _log_one_plus(x: Numbers) -> Numbers:
    return np.log1p(x)


def logistic(x: Numbers) -> Numbers:
    return 1.0 / (1.0 + exp(-x))


def softplus(x: Numbers) -> Numbers:
    """ln(1 + eˣ), which does not overflow."""
    return larger(x, 0.0) + _log_one_plus(exp(-abs(x)))


# Random numbers. No generator holds state: a draw depends on the seed and on where it is used, and on nothing else.

GOLDEN, MIX_1, MIX_2 = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
QUICK_1, QUICK_2 = np.uint32(0x7FEB352D), np.uint32(0x846CA68B)
BY_27, BY_30, BY_31, BY_32, BY_33, BY_41 = np.array([27, 30, 31, 32, 33, 41], np.uint64)
BY_9, BY_15, BY_16 = np.array([9, 15, 16], np.uint32)


@compiled_as(lambda bits: np.uint32(bits))
def _word(bits: Numbers) -> Numbers:
    """NumPy keeps 32 bits by itself. numba would go on to 64."""
    return bits


@compiled_as(lambda bits: real(np.int32(bits)))
def _as_real(bits: Numbers) -> Numbers:
    """A whole number below 2³¹, ready for arithmetic with floats."""
    return bits.astype(np.int32)


@compiled_as(lambda index: np.uint64(np.int64(index)))
def _unsigned(index: Numbers) -> Numbers:
    """A negative number wraps around."""
    return index.astype(np.uint64) if type(index) is np.ndarray else np.uint64(int(index) % 2**64)


def stream(key: Numbers, index: Numbers) -> Numbers:
    """The index-th 64 random bits under a key (SplitMix64), which can serve as a key in turn."""
    bits = np.uint64(key) + _unsigned(index + 1) * GOLDEN
    bits ^= bits >> BY_30
    bits *= MIX_1
    bits ^= bits >> BY_27
    bits *= MIX_2
    return bits ^ (bits >> BY_31)


def step_key(key: Numbers, step: int) -> Numbers:
    """The key of a step's own random numbers. The order of the rows draws on the even ones."""
    return stream(key, 2 * step + 1)


def uniform(key: Numbers, index: Numbers) -> Numbers:
    """A random number strictly between 0 and 1."""
    if single():
        return (_as_real(stream(key, index) >> BY_41) + 0.5) * 2.0**-23
    return (_as_real(stream(key, index) >> BY_33) + 0.5) * 2.0**-31


def quick_uniform(key: Numbers, salt: np.uint32) -> Numbers:
    """The same from two random 32-bit words (Wellons's lowbias32), so that twice as many fit in a vector."""
    bits = _word(key ^ salt)
    bits = _word(_word(bits ^ (bits >> BY_16)) * QUICK_1)
    bits = _word(_word(bits ^ (bits >> BY_15)) * QUICK_2)
    return (_as_real(bits >> BY_9) + 0.5) * 2.0**-23


def short(bits: Numbers) -> Numbers:
    """32 of 64 random bits."""
    return np.uint32(bits >> BY_32)


def normal(key: Numbers, index: Numbers) -> Numbers:
    """A random number of mean 0 and variance 1 (Box and Muller)."""
    return np.sqrt(-2.0 * np.log(uniform(key, 2 * index))) * np.cos(math.tau * uniform(key, 2 * index + 1))


def below(key: Numbers, index: Numbers, limit: Numbers) -> Numbers:
    """A random whole number from 0 to limit − 1."""
    return np.int64((stream(key, index) >> BY_32) * np.uint64(limit) >> BY_32)


def keys_for(seeds: Any, purpose: int) -> np.ndarray:
    """A key for each seed, different for each purpose."""
    return stream(stream(np.array(seeds, dtype=np.uint64, ndmin=1), np.zeros(1, int)), np.array([purpose]))


def aligned(shape: Any, kind: Any, values: Any = 0) -> np.ndarray:
    """An array that starts on a cache line, where vector loads are fastest."""
    size = np.dtype(kind).itemsize
    room = np.zeros(math.prod(shape) + 64 // size, kind)
    array = room[-room.ctypes.data % 64 // size :][: math.prod(shape)].reshape(shape)
    if type(values) is not int:
        array[...] = values
    return array
