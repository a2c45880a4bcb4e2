"""One step of contrastive divergence, in a machine whose links run only between visible and hidden units."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from learnrules.networks.engine.arithmetic import copy_into, exp, real, reassociated, stream, uniform
from learnrules.networks.engine.binding import Binding
from learnrules.networks.engine.distances import manhattan
from learnrules.networks.engine.epochs import LOSS, UPDATES, Turn, clear, step_key
from learnrules.networks.engine.products import Products, dot
from learnrules.rules import Correlation

from .gibbs import flip_chance

Array = np.ndarray
MOST_NOTED = 2**20  # numbers in one step's notes: beyond this, only the first chains are noted


class Notes(NamedTuple):
    """Each Gibbs step of each chain. The arrays are empty, and stay so, unless the step is recorded."""

    visible_means: Array = np.empty((0, 0, 0))
    visible: Array = np.empty((0, 0, 0))  # the data, and then each reconstruction
    hidden_means: Array = np.empty((0, 0, 0))
    hidden: Array = np.empty((0, 0, 0))  # the states from which the next reconstruction is made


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
    codes: Array  # the label units' states for each class
    label_work: Array  # work space, a row for each class and one more, with a number for each hidden unit
    scores: Array  # work space, a number for each class
    thinning: int  # the loss is measured on one in so many of a batch's rows
    notes: Notes = Notes()

    def recording(self) -> "Restricted":
        """The same buffers, with room for the notes of one step."""
        hidden, visible = self.w.shape
        steps = self.k + 1
        chains = min(len(self.v) // 2, max(1, MOST_NOTED // (steps * (hidden + visible))))
        visible_notes = np.zeros((2, steps, chains, visible))
        hidden_notes = np.zeros((2, steps, chains, hidden))
        return self._replace(notes=Notes(*visible_notes, *hidden_notes))


def _note(notes: Array, t: int, values: Array) -> None:
    for chain in range(min(notes.shape[1], len(values))):
        copy_into(notes[t, chain], values[chain])


@reassociated
def _log_sum(net: Restricted, sums: Array, extra: Array) -> float:
    """ln Σ exp(−E/T) over the states of the hidden units, whose net inputs are `sums` + `extra`."""
    total = np.float64(0)
    for first in range(0, len(sums), 64):  # one logarithm serves a product that cannot overflow
        part, more, product = sums[first : first + 64], extra[first : first + 64], 1.0
        for i in range(len(part)):
            on = (part[i] + more[i]) / net.temperature
            off = net.low * on
            total += max(on, off)  # exp(on) + exp(off) = exp(the larger)·(1 + exp(−their distance))
            product *= 1.0 + exp(-abs(on - off))
        total += math.log(product)
    return total


def _label_loss(net: Restricted, data: Array, sums: Array) -> float:
    """Σ −ln P(label | inputs) over some rows. `sums` holds Σ w·v for each row and hidden unit."""
    classes = len(net.codes)
    from_label, from_inputs = net.label_work[:classes], net.label_work[classes]
    for c in range(classes):
        for i in range(len(net.w)):
            from_label[c, i] = dot(net.w[i, net.fixed :], net.codes[c])
    loss = 0.0
    for b in range(len(data)):
        own = 0
        for c in range(classes):
            own = c if manhattan(net.codes[c], data[b, net.fixed :]) == 0.0 else own
        for i in range(len(net.w)):
            from_inputs[i] = sums[b, i] + net.hidden_biases[i] - from_label[own, i]
        best = -math.inf
        for c in range(classes):
            net.scores[c] = dot(net.visible_biases[net.fixed :], net.codes[c]) / net.temperature
            net.scores[c] += _log_sum(net, from_inputs, from_label[c])
            best = max(best, net.scores[c])
        total = 0.0
        for c in range(classes):
            total += math.exp(net.scores[c] - best)
        loss += best + math.log(total) - net.scores[own]
    return loss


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

    def reconstruction_error(net: Restricted, rows: int, work: Array) -> float:
        """Σ over the first rows of the mean |v − v′| as a share of the range, where v′ comes from mean values."""
        downward(net.h[:rows], net.w, work[:rows])
        expect(net, work[:rows], net.visible_biases)
        total = 0.0
        for b in range(rows):
            total += manhattan(net.v[b], work[b])
        return total / (real(work.shape[1]) * (1.0 - net.low))

    def learn(values: tuple, net: Restricted, X: Array, D: Array, turn: Turn, tally: Array) -> None:
        rule, n, key, inputs = build(turn.rate, values), turn.rows * net.chains, step_key(turn, 0), X.shape[1]
        data, dream, chain = net.v[:n], net.v[n : 2 * n], net.chain[:n]
        for b in range(n):
            row = turn.order[0, turn.first + b % turn.rows]
            for j in range(inputs):
                data[b, j] = X[row, j]
            for j in range(D.shape[1]):
                data[b, inputs + j] = D[row, j]
        measured, loss = max(1, turn.rows // net.thinning), 0.0
        for t in range(net.k + 1):
            visible, hidden = (data, net.h[:n]) if t == 0 else (dream, net.h[n : 2 * n])
            if t > 0:
                downward(chain, net.w, dream)
                expect(net, dream, net.visible_biases)
                _note(net.notes.visible_means, t, dream)
                sample(dream, dream, net.low, stream(key, 2 * t))
                for b in range(n):
                    for j in range(net.fixed):
                        dream[b, j] = data[b, j]
            upward(visible, net.w, hidden)
            if t == 0 and net.fixed > 0:
                loss = _label_loss(net, data[:measured], hidden)
            expect(net, hidden, net.hidden_biases)
            if t == 0 and net.fixed == 0:
                loss = reconstruction_error(net, measured, dream)
            if t > 0 or turn.step == 0 or not net.persistent:
                sample(hidden, chain, net.low, stream(key, 2 * t + 1))
            _note(net.notes.visible, t, visible)
            _note(net.notes.hidden_means, t, hidden)
            _note(net.notes.hidden, t, chain)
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
        tally[LOSS, 0] += loss * turn.rows / measured
        tally[UPDATES, 0] += apart > 0.0 or not linear

    return learn
