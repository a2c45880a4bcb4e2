"""One step of contrastive divergence, in a machine whose links run only between visible and hidden units."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from learnrules.networks.engine.arithmetic import softplus, step_key, stream, uniform
from learnrules.networks.engine.binding import Binding
from learnrules.networks.engine.distances import distances_by
from learnrules.networks.engine.epochs import LOSS, UPDATES, Turn
from learnrules.networks.engine.operations import (
    add_gaps,
    add_outer,
    add_rows,
    adding,
    clear,
    copy,
    differ,
    each,
    multiply,
    product,
    product_back,
    row_dots,
    softmax,
    take,
)
from learnrules.networks.engine.primitives import first_rows, real
from learnrules.rules import Correlation
from learnrules.rules.arrays import Numbers, larger, where

from .gibbs import flip_chance

Array = np.ndarray
MOST_NOTED = 2**20  # numbers in one step's notes: beyond this, only the first chains are noted


class Notes(NamedTuple):
    """Each Gibbs step of each chain. The arrays are empty, and stay so, unless the step is recorded."""

    visible_means: Array = np.empty((0, 0, 0))
    visible: Array = np.empty((0, 0, 0))  # the data, and then each reconstruction
    hidden_means: Array = np.empty((0, 0, 0))
    hidden: Array = np.empty((0, 0, 0))  # the states from which the next reconstruction is made


class LabelRows(NamedTuple):
    """Room in which to find a classifier's loss, with a row for each row that is measured."""

    labels: Array  # the states of its label units
    fields: Array  # of the hidden units, from the inputs alone
    terms: Array
    ones: Array
    scores: Array  # −(free energy) / T under each class, and then its probability
    apart: Array  # 0 under the row's own class


class Labels(NamedTuple):
    """The same, for all the rows."""

    codes: Array  # the label units' states for each class
    w: Array  # their weights
    fields: Array  # those that each class gives the hidden units
    biases: Array  # each class's sum of the label units' biases, as a table of one row
    rows: LabelRows


class Restricted(NamedTuple):
    parameters: Array
    w: Array  # a row for each hidden unit
    hidden_biases: Array
    visible_biases: Array
    v: Array  # the rows of the clamped phase, and then those of the free phase
    h: Array  # the hidden units' means for each
    push: Array
    chain: Array  # the sampled hidden units
    visible_places: Array  # the number of each cell, from which its random numbers are drawn
    hidden_places: Array
    pairs: Array  # ρ⁺ and ρ⁻, for a rule that is not linear in them
    sums: Array  # of each unit's states in the two phases
    low: float
    temperature: float
    k: int
    chains: int  # for each row
    fixed: int  # the inputs of a classifier stay clamped in the free phase
    persistent: bool
    biased: bool
    labels: Labels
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


def contrast(binding: Binding, labelled: bool) -> Callable:
    """Build the function that takes one step."""
    make_rule, change, linear = binding.builder(), binding.kind.change, binding.analysis.proportional
    learn_from = each(lambda rule, w, clamped, free, n: w + change(rule, Correlation(w, clamped / n, free / n)))

    def learn(values: tuple, net: Restricted, X: Array, D: Array, turn: Turn, tally: Array) -> None:
        rule, n, key = make_rule(turn.rate, values), turn.rows * net.chains, step_key(turn.key, turn.step)
        data, dream, chain = net.v[:n], net.v[n : 2 * n], net.chain[:n]
        for first in range(0, n, turn.rows):
            take(X, turn.order, turn.first, turn.shuffled, data[first : first + turn.rows])
        measured = max(1, turn.rows // net.thinning)
        for t in range(net.k + 1):
            visible, hidden = (data, net.h[:n]) if t == 0 else (dream, net.h[n : 2 * n])
            if t > 0:
                _reconstruct(net, chain, dream)
                _note(net.notes.visible_means, t, dream)
                _sample(dream, net.low, stream(key, 2 * t), net.visible_places[:n], dream)
                if labelled:
                    copy(data[:, : net.fixed], dream[:, : net.fixed])
            product(visible, net.w, hidden)
            if labelled and t == 0:
                _add_label_loss(net, data[:measured], hidden[:measured], turn.rows / measured, tally[LOSS])
            _expect(hidden, net.hidden_biases, net.low, net.temperature, hidden)
            if t == 0 and not labelled:  # the mean |v − v′| as a share of the range, where v′ comes from mean values
                _reconstruct(net, hidden[:measured], dream[:measured])
                share = turn.rows / (measured * data.shape[1] * (1.0 - net.low))
                add_gaps(data[:measured], dream[:measured], share, tally[LOSS])
            if (t > 0 or turn.step == 0) if net.persistent else t < net.k:
                _sample(hidden, net.low, stream(key, 2 * t + 1), net.hidden_places[:n], chain)
            _note(net.notes.visible, t, visible)
            _note(net.notes.hidden_means, t, hidden)
            _note(net.notes.hidden, t, chain)
        move_weights(rule, net, n)
        if net.biased:
            move_biases(rule, net.h, n, net.sums, net.hidden_biases)
            move_biases(rule, net.v, n, net.sums, net.visible_biases)
        tally[UPDATES, 0] += differ(data, dream) or not linear

    def by_product(rule: Any, net: Restricted, n: int) -> None:
        """A rule that is linear in ρ⁺ and ρ⁻ weighs the rows of the two phases, and one product adds them all."""
        for phase in range(2):
            weight = change(rule, Correlation(0.0, real(1 - phase), real(phase))) / real(n)
            multiply(net.h[phase * n : (phase + 1) * n], weight, net.push[phase * n : (phase + 1) * n])
        add_outer(net.push[: 2 * n], net.v[: 2 * n], net.w)

    def by_link(rule: Any, net: Restricted, n: int) -> None:
        clear(net.pairs)
        for phase in range(2):
            add_outer(net.h[phase * n : (phase + 1) * n], net.v[phase * n : (phase + 1) * n], net.pairs[phase])
        learn_from(rule, net.w, net.pairs[0], net.pairs[1], real(n), net.w)

    def move_biases(rule: Any, states: Array, n: int, sums: Array, biases: Array) -> None:
        clamped, free = sums[0, : len(biases)], sums[1, : len(biases)]
        clear(sums)
        add_rows(states[:n], clamped)
        add_rows(states[n : 2 * n], free)
        learn_from(rule, biases, clamped, free, real(n), biases)

    move_weights = by_product if linear else by_link
    return learn


@each
def _expect(field: Numbers, bias: Numbers, low: float, temperature: float) -> Numbers:
    """A unit's mean state."""
    return low + (1.0 - low) * flip_chance((low - 1.0) * (field + bias), temperature)


_sample = each(lambda mean, low, key, place: where(low + (1.0 - low) * uniform(key, place) < mean, 1.0, low))


def _reconstruct(net: Restricted, hidden: Array, visible: Array) -> None:
    product_back(hidden, net.w, visible)
    _expect(visible, net.visible_biases, net.low, net.temperature, visible)


def _note(notes: Array, t: int, values: Array) -> None:
    if len(notes):
        chains = min(notes.shape[1], len(values))
        copy(values[:chains], notes[t][:chains])


_manhattan = distances_by("manhattan")
_without_label = each(lambda field, bias, from_label: field + bias - from_label)
_with_bias = each(lambda score, bias, temperature: score + bias / temperature)
_add_surprise = adding(lambda p, apart, share: where(apart == 0.0, -share * np.log(larger(p, 1e-300)), 0.0))


@each
def _hidden_term(field: Numbers, from_label: Numbers, low: float, temperature: float) -> Numbers:
    """ln Σ exp(−E/T) over the two states of a hidden unit."""
    on = (field + from_label) / temperature
    return low * on + softplus((1.0 - low) * on)


def _add_label_loss(net: Restricted, data: Array, fields: Array, share: float, total: Array) -> None:
    """Add share·Σ −ln P(label | inputs) over some rows. `fields` holds Σ w·v for each row and hidden unit."""
    labels, rows = net.labels, first_rows(net.labels.rows, len(data))
    copy(net.w[:, net.fixed :], labels.w)
    copy(data[:, net.fixed :], rows.labels)
    product(labels.codes, labels.w, labels.fields)
    product(rows.labels, labels.w, rows.terms)
    _without_label(fields, net.hidden_biases, rows.terms, rows.fields)
    for c in range(len(labels.codes)):
        _hidden_term(rows.fields, labels.fields[c], net.low, net.temperature, rows.terms)
        row_dots(rows.terms, rows.ones, rows.scores[:, c : c + 1])
    product(net.visible_biases[None, net.fixed :], labels.codes, labels.biases)
    _with_bias(rows.scores, labels.biases[0], net.temperature, rows.scores)
    softmax(rows.scores, rows.scores)
    _manhattan(rows.labels, labels.codes, rows.apart)
    _add_surprise(rows.scores, rows.apart, share, total)
