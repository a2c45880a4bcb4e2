"""One learning step of a layered network: pass the error down, ask the rule, and move the weights."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from learnrules.networks.engine.arithmetic import copy_into, real, reassociated, snapped
from learnrules.networks.engine.binding import Binding
from learnrules.networks.engine.epochs import UPDATES, Turn, clear
from learnrules.rules import CreditRule, Synapse
from learnrules.rules.optimizers import ADAM_SHARE, Pace, adam

from .forward import Layer, Shape, Stack, forward_pass

Array = np.ndarray
X_MEAN, Y_MEAN, Y2_MEAN, EXPLAINED, COUNT = range(5)


@dataclass(frozen=True)
class Method:
    """What a learning step is compiled for."""

    binding: Binding
    optimizer: Callable
    taught: bool  # a Hebbian rule with a teacher, whose y is the target
    penalised: bool
    biased: bool  # the biases learn
    route: str  # "online": each synapse at once. "direct": a batch's product at once. "gathered": by `pull`.


def learning_step(shape: Shape, method: Method) -> Callable:
    """Build the function that takes one step."""
    binding, facts, optimizer = method.binding, method.binding.analysis, method.optimizer
    lanes, exact, alone, depth = shape.lanes, shape.exact, shape.alone, len(shape.activations)
    forward, (_, backward, outer) = forward_pass(shape, learning=True), shape.products()
    build, change, desired = (
        binding.builder(),
        binding.kind.change,
        getattr(binding.kind, "desired", CreditRule.desired),
    )
    taught, biased, penalised, adaptive = method.taught, method.biased, method.penalised, optimizer is adam
    online, gathered = method.route == "online", method.route == "gathered"
    credits, proportional, needs_y = (issubclass(binding.kind, CreditRule), facts.proportional, "y" in facts.factors)
    bias_tells = proportional and biased  # whenever a weight changes, so does its unit's bias
    by_product = proportional and not online
    explains, powers, desires = "explained" in facts.reads, "power" in facts.reads, "d" in facts.reads
    centres = not taught and not facts.reads.isdisjoint({"x_mean", "y_mean"})
    slides, learners = "y2_mean" in facts.reads, depth - credits
    averages = not facts.reads.isdisjoint({"x_mean", "y_mean", "y2_mean"})
    rescales = shape.rescales

    def pass_down(rule: Any, net: Stack, count: int) -> None:
        for index in range(depth - 1, 0, -1):
            layer, under = net.layers[index], net.layers[index - 1]
            for b in range(count):
                for i in range(len(layer.b)):
                    layer.push[b, i] = layer.error[b, i] * layer.slope[b, i]
            backward(layer.push[:count], layer.w, under.error[:count])
            for b in range(count if desires else 0):
                for i in range(len(under.b)):
                    if credits:
                        under.d[b, i] = desired(rule, under.net[b], i, layer.d[b, 0], layer.y[b, 0])
                    else:
                        under.d[b, i] = under.y[b, i] + under.error[b, i]

    def sense(layer: Layer, means: Array, b: int, i: int, power: float) -> tuple:
        """The fields of `Synapse` that all of a unit's connections share."""
        d, error, slope = layer.d[b, i], layer.error[b, i], layer.slope[b, i]
        y = d if taught else layer.y[b, i]
        return y, d, layer.net[b, i], slope, error, error * slope, means[Y_MEAN, i], means[Y2_MEAN, i], power

    def follow(means: Array, values: Array, share: float, squared: bool) -> None:
        for j in range(len(values)):
            means[j] += share * ((values[j] * values[j] if squared else values[j]) - means[j])

    def moved(w: float, step: float) -> float:
        return snapped(w + step, abs(w) + abs(step)) if exact else w + step

    @reassociated
    def connect(rule: Any, unit: tuple, w: Array, x: Array, dw: Array, x_mean: Array, explained: Array) -> bool:
        """Ask the rule about each of a unit's connections."""
        travel = 0.0
        for j in range(len(w)):
            old = w[j]
            if explains:
                explained[j] += unit[0] * old
            step = change(rule, Synapse(*((old, x[j]) + unit + (x_mean[j], explained[j]))))  # noqa: RUF005
            if online:
                w[j] = moved(old, step)
                travel += 0.0 if bias_tells else abs(step)
            else:
                dw[j] += step
        return travel != 0.0

    def at_one(rule: Any, unit: tuple, w: float) -> float:
        """The change of a weight whose input is 1."""
        return change(rule, Synapse(*((w, 1.0) + unit + (1.0, unit[0] * w))))  # noqa: RUF005

    def adjust(rule: Any, net: Stack, layer: Layer, count: int, share: float) -> bool:
        changed, means, notes = False, net.means, net.notes
        for b in range(count):
            x, power, recent = layer.x[b], 1.0 if biased else 0.0, 0.0
            if powers:
                for j in range(len(x)):
                    power += x[j] * x[j]
                layer.power[b] = power
            if explains:
                for j in range(len(x)):
                    means[EXPLAINED, j] = 0.0
            if centres or slides:
                means[COUNT, 0] = min(means[COUNT, 0] + 1.0, net.tuning.memory)
                recent = 1.0 / means[COUNT, 0]
            if centres:
                follow(means[X_MEAN], x, recent, False)
                follow(means[Y_MEAN], layer.y[b], recent, False)
            if averages and len(notes.means):
                for which in range(Y2_MEAN + 1):
                    copy_into(notes.means[b, which], means[which])
            for i in range(1 if alone else len(layer.b)):
                unit = sense(layer, means, b, i, power)
                push = at_one(rule, unit, layer.b[i])
                if by_product:
                    layer.push[b, i] = push = push if gathered else push * share
                elif not ((proportional and push == 0.0) or (needs_y and unit[0] == 0.0)):
                    changed |= connect(rule, unit, layer.w[i], x, layer.dw[i], means[X_MEAN], means[EXPLAINED])
                if explains and len(notes.explained):
                    copy_into(notes.explained[b, i], means[EXPLAINED])
                if gathered:
                    layer.db[i] += push
                else:
                    changed |= push != 0.0 and (biased or by_product)
                    if biased:
                        layer.b[i] = moved(layer.b[i], push)
            if slides:
                follow(means[Y2_MEAN], layer.d[b] if taught else layer.y[b], recent, True)
        if by_product:
            outer(layer.push[:count], layer.x[:count], layer.dw if gathered else layer.w, layer.scratch)
        return changed

    def descend(net: Stack, turn: Turn, share: float, changed: Array) -> None:
        """Add the penalties to the batch's pull, and let the optimiser move each parameter."""
        tuning, w, pull, first, second = (net.tuning, net.parameters, net.pull, net.memories[0], net.memories[1])
        pace = Pace(turn.rate, tuning.momentum, 1.0, 1.0)
        if adaptive:
            t = np.float64(turn.step + 1)
            scales = real(1 / (1 - tuning.momentum**t)), real(1 / (1 - (1 - ADAM_SHARE) ** t))
            pace = Pace(turn.rate, tuning.momentum, *scales)
            if len(net.notes.adam):
                net.notes.adam[0] = t
                net.notes.adam[1] = pace.mean_scale
                net.notes.adam[2] = pace.square_scale
        if penalised:
            if len(net.notes.pull):
                copy_into(net.notes.pull, pull)
            strength = (1.0 if adaptive else turn.rate) / share
            for j in range(tuning.weights * lanes):
                pull[j] -= strength * (tuning.l2 * w[j] + tuning.l1 * np.sign(w[j]))
        any_moved = False
        for p in range(tuning.trained):
            for lane in range(lanes):
                i = np.uint64(p * lanes + lane)
                step, first[i], second[i] = optimizer(pull[i] * share, first[i], second[i], pace)
                w[i] = moved(w[i], step)
                if lanes == 1:
                    any_moved |= step != 0.0
                else:
                    changed[lane] += abs(step)
        if lanes == 1:
            changed[0] = 1.0 if any_moved else 0.0

    def learn(values: tuple, net: Stack, X: Array, D: Array, turn: Turn, tally: Array) -> None:
        rule = build(1.0 if adaptive else turn.rate, values)  # Adam applies the rate itself
        block, last = len(net.answer), turn.first + turn.rows
        share, changed = 1.0 if online or net.tuning.summed else 1.0 / real(turn.rows), False
        if gathered:
            for i in range(len(net.pull)):
                net.pull[i] = 0.0
        if rescales and turn.first == 0:
            clear(net.target_units.own_tally)
        first = turn.first
        while first < last:
            count = 1 if online else min(block, last - first)
            forward(net, net.layers, X, D, turn, first, count, tally)
            if depth > 1:
                pass_down(rule, net, count)
            for index in range(learners):
                changed |= adjust(rule, net, net.layers[index], count, share)
            first += count
        if gathered:
            marks = net.means[COUNT, 1:]
            descend(net, turn, share, marks)
            for lane in range(lanes):
                tally[UPDATES, lane] += 1.0 if marks[lane] != 0.0 else 0.0
                marks[lane] = 0.0
        else:
            tally[UPDATES, 0] += 1.0 if changed else 0.0

    return learn
