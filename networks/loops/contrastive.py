"""One step of contrastive divergence, in a machine whose links run only between visible and hidden units."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from learnrules.rules import Correlation

from .arithmetic import real, stream, uniform
from .binding import Binding
from .distances import manhattan
from .epochs import LOSS, UPDATES, Turn, clear, step_key
from .gibbs import flip_chance
from .products import Products

Array = np.ndarray


class Restricted(NamedTuple):
    parameters: Array
    w: Array  # a row for each hidden unit
    hidden_biases: Array
    visible_biases: Array
    v: Array  # the rows of the clamped phase, and then those of the free phase
    h: Array  # the hidden units' means for each
    push: Array
    chain: Array  # the sampled hidden units
    pairs: Array  # ρ⁺ and ρ⁻, for a rule that is not linear in them
    low: float
    temperature: float
    k: int
    chains: int  # for each row
    fixed: int  # the inputs of a classifier stay clamped in the free phase
    persistent: bool
    biased: bool


def contrast(binding: Binding, products: Products) -> Callable:
    """Build the function that takes one step."""
    build, change, linear = binding.builder(), binding.kind.change, binding.analysis.proportional
    upward, downward, outer = products

    def expect(net: Restricted, fields: Array, biases: Array) -> None:
        """Turn fields into mean values."""
        for b in range(len(fields)):
            for i in range(len(biases)):
                on = flip_chance((net.low - 1.0) * (fields[b, i] + biases[i]), net.temperature)
                fields[b, i] = net.low + (1.0 - net.low) * on

    def sample(means: Array, into: Array, low: float, key: Any) -> None:
        for b in range(len(means)):
            for i in range(means.shape[1]):
                into[b, i] = 1.0 if low + (1.0 - low) * uniform(key, b * means.shape[1] + i) < means[b, i] else low

    def move_biases(rule: Any, biases: Array, values: Array, rows: int) -> None:
        for i in range(len(biases)):
            clamped = free = 0.0
            for b in range(rows):
                clamped, free = clamped + values[b, i], free + values[rows + b, i]
            biases[i] += change(rule, Correlation(biases[i], clamped / real(rows), free / real(rows)))

    def learn(values: tuple, net: Restricted, X: Array, D: Array, turn: Turn, tally: Array) -> None:
        rule, n, key, inputs = build(turn.rate, values), turn.rows * net.chains, step_key(turn, 0), X.shape[1]
        data, dream, chain = net.v[:n], net.v[n : 2 * n], net.chain[:n]
        for b in range(n):
            row = turn.order[0, turn.first + b % turn.rows]
            for j in range(inputs):
                data[b, j] = X[row, j]
            for j in range(D.shape[1]):
                data[b, inputs + j] = D[row, j]
        for t in range(net.k + 1):
            visible, hidden = (data, net.h[:n]) if t == 0 else (dream, net.h[n : 2 * n])
            if t > 0:
                downward(chain, net.w, dream)
                expect(net, dream, net.visible_biases)
                sample(dream, dream, net.low, stream(key, 2 * t))
                for b in range(n):
                    for j in range(net.fixed):
                        dream[b, j] = data[b, j]
            upward(visible, net.w, hidden)
            expect(net, hidden, net.hidden_biases)
            if t > 0 or turn.step == 0 or not net.persistent:
                sample(hidden, chain, net.low, stream(key, 2 * t + 1))
        for phase in range(2):
            first, weight = (phase * n, change(rule, Correlation(0.0, real(1 - phase), real(phase))) if linear else 1.0)
            for b in range(first, first + n):
                for i in range(len(net.w)):
                    net.push[b, i] = weight / real(n) * net.h[b, i]
            if not linear:
                clear(net.pairs[phase])
                outer(net.push[first : first + n], net.v[first : first + n], net.pairs[phase], net.pairs[2])
        if linear:
            outer(net.push[: 2 * n], net.v[: 2 * n], net.w, net.pairs[2])
        else:
            for i in range(len(net.w)):
                for j in range(net.w.shape[1]):
                    net.w[i, j] += change(rule, Correlation(net.w[i, j], net.pairs[0, i, j], net.pairs[1, i, j]))
        if net.biased:
            move_biases(rule, net.hidden_biases, net.h, n)
            move_biases(rule, net.visible_biases, net.v, n)
        apart = 0.0
        for b in range(n):
            apart += manhattan(data[b], dream[b])
        tally[LOSS, 0] += apart / (net.chains * (data.shape[1] - net.fixed))
        tally[UPDATES, 0] += apart > 0.0 or not linear

    return learn
