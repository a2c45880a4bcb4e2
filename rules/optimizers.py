"""How one weight moves, given the pull of a batch on it. Each returns Δw and its two memories."""

from typing import NamedTuple

import numpy as np

from .arrays import Numbers

ADAM_SHARE = 0.001  # 1 − β₂
ADAM_EPSILON = 1e-8


class Pace(NamedTuple):
    """What all the weights share in one step."""

    rate: float
    momentum: float
    mean_scale: float  # Adam's corrections for starting from zero: 1 / (1 − βᵗ)
    square_scale: float


def plain(pull: Numbers, first: Numbers, second: Numbers, pace: Pace) -> tuple[Numbers, ...]:
    """Δw = −η·gradient. The pull already holds the rate."""
    return pull, first, second


def with_momentum(pull: Numbers, previous: Numbers, second: Numbers, pace: Pace) -> tuple[Numbers, ...]:
    """Δw = −η·gradient + momentum·previous Δw (Rumelhart, Hinton and Williams 1986)."""
    change = pull + pace.momentum * previous
    return change, _flushed(change), second


def adam(pull: Numbers, mean: Numbers, square: Numbers, pace: Pace) -> tuple[Numbers, ...]:
    """Δw = η·m̂ / (√v̂ + ε), from running means of −gradient and its square (Kingma and Ba 2015)."""
    mean = pace.momentum * mean + (1.0 - pace.momentum) * pull
    square = square + ADAM_SHARE * (pull * pull - square)
    change = pace.rate * pace.mean_scale * mean / (np.sqrt(square * pace.square_scale) + ADAM_EPSILON)
    return change, _flushed(mean), _flushed(square)


def corrections(momentum: float, step: int) -> tuple[float, float]:
    """Adam's two scales in this step, counted from 1."""
    t = np.float64(step)
    return 1 / (1 - momentum**t), 1 / (1 - (1 - ADAM_SHARE) ** t)


def _flushed(memory: Numbers) -> Numbers:
    """A fading memory ends at zero, because processors are very slow on subnormal numbers."""
    return memory * (abs(memory) >= 1e-35)
