"""The step of a recurrent network with real-valued states. Every array has a row for each probe."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from learnrules.networks.engine.arithmetic import ROUNDING, without_residue
from learnrules.rules import DynamicRule, Synapse
from learnrules.rules.errors import DataError

Array = np.ndarray
RUNNING, SETTLED, CYCLE, TIE, WON = range(5)
STILL = 1e-9  # a change this small beside the state is none
STILL_FLOW = 1e-6  # the same for a differential equation, which only approaches its end
MOST_HALVINGS = 40


class Circuit(NamedTuple):
    rule: DynamicRule
    w: Array
    steps: int  # the most that are taken
    counted: bool  # the user asked for so many steps, so a cycle or a tie does not end the run


class Move(NamedTuple):
    """One step of those probes that were still running."""

    probes: Array  # their numbers
    net: Array
    share: Array  # of the rule's step that was taken
    state: Array
    ending: Array


def from_units(w: Array, y: Array) -> Array:
    """Σ w·y. Each probe has a product of its own, so that its rounding does not depend on the others."""
    return (w @ y[..., None])[..., 0]


def energy(circuit: Circuit, state: Array, external: Array) -> Array:
    y = circuit.rule.output(state)
    return circuit.rule.energy(y, from_units(circuit.w, y), external).sum(axis=1) + 0.0


def step(circuit: Circuit, state: Array, external: Array, reach: Array) -> tuple[Array, Array]:
    """The net inputs, and the next state. `reach` holds each unit's largest weight, in size."""
    rule = circuit.rule
    y = rule.output(state)
    size = reach * np.abs(y).sum(axis=1, keepdims=True) + np.abs(external)
    net = without_residue(from_units(circuit.w, y) + external, size / len(reach))
    if rule.competes:  # rounding must not decide between units that are equal on paper
        highest = net.max(axis=1, keepdims=True)
        net = np.where(highest - net <= ROUNDING * np.abs(highest), highest, net)
    return net, np.asarray(rule.update(Synapse(y=state, net=net)))  # type: ignore[arg-type]


def _share_downhill(circuit: Circuit, state: Array, change: Array, external: Array) -> Array:
    """The differential equation never raises the energy. A step that would is too long, and is halved."""
    before = energy(circuit, state, external)
    share = np.ones((len(state), 1))
    for _ in range(MOST_HALVINGS):
        rises = energy(circuit, state + share * change, external) > before + 1e-14 * np.abs(before)
        if not rises.any():
            break
        share[rises] /= 2
    return share


def is_tied(state: Array) -> Array:
    """Whether several units are active, and all of those are equal."""
    active = (state > 0).sum(axis=-1)
    return (active > 1) & (active == (state == state.max(axis=-1, keepdims=True)).sum(axis=-1))


def _grows_alone(state: Array, new: Array) -> Array:
    """Whether the active units have grown, and the others are still at 0."""
    return np.asarray((np.where(state > 0, new > state, new == 0) & (state >= 0)).all(axis=1))


def moves(circuit: Circuit, start: Array, external: Array) -> Iterator[Move]:
    """Update each probe until it stands still, alternates between two states, or its competition is over."""
    rule, w = circuit.rule, circuit.w
    reach = np.abs(w).max(axis=1)
    descends = rule.flows and np.allclose(w, w.T, rtol=1e-12, atol=0)
    probes, state, earlier = np.arange(len(start)), start, np.full_like(start, np.inf)
    scale = np.zeros(len(start))  # the largest state so far
    for _ in range(circuit.steps):
        with np.errstate(all="ignore"):
            net, new = step(circuit, state, external, reach)
        if not (np.isfinite(net).all() and np.isfinite(new).all()):
            raise DataError("The net inputs are too large for the computer's numbers. Use smaller probes or weights.")
        scale = np.maximum(scale, np.abs(state).max(axis=1))
        small = (STILL_FLOW if rule.flows else STILL) * scale
        change = np.abs(new - state).max(axis=1)
        share = np.ones((len(state), 1))
        if descends:
            share = _share_downhill(circuit, state, new - state, external)
            new = np.where(share < 1, state + share * (new - state), new)
        ending = np.full(len(state), RUNNING)
        ending[(np.abs(new - earlier).max(axis=1) <= small) & (np.abs(new - state).max(axis=1) > 1000 * small)] = CYCLE
        ending[change <= small] = SETTLED
        if rule.competes:  # an external input may raise a lone winner for ever
            ending[(np.count_nonzero(state, axis=1) == 1) & _grows_alone(state, new)] = WON
            ending[is_tied(new) & ~external.any(axis=1)] = TIE
        yield Move(probes, net, share[:, 0], new, ending)
        going = ending != SETTLED if circuit.counted else ending == RUNNING
        if not going.any():
            return
        probes, earlier, state, external, scale = (part[going] for part in (probes, state, new, external, scale))
