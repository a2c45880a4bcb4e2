"""The kinds of rule. A rule subclasses one of them and writes its one method."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from .other_names import OTHER_NAMES
from .plugins import Plugin
from .settings import Need

FAMILIES = ("error-correction", "memory-based", "hebbian", "competitive", "boltzmann")


class Synapse(NamedTuple):
    """What one connection sees. A bias is a connection whose input is always 1."""

    w: float = 0.0  # the weight
    x: float = 0.0  # the input that it carries
    y: float = 0.0  # the receiving unit's output; in a competition, its outcome
    d: float = 0.0  # the desired output; in a competition, +1 if the unit has the row's label, else −1
    net: float = 0.0  # the receiving unit's net input
    slope: float = 1.0  # f′(net)
    error: float = 0.0  # −∂loss/∂y: d − y under squared error, and Σ w·δ from above in a hidden unit
    delta: float = 0.0  # error · slope
    y_mean: float = 0.0  # the mean of y; of a stochastic unit, its probability of firing
    y2_mean: float = 0.0  # the running mean of y²
    power: float = 1.0  # ‖x‖² over all the unit's inputs
    x_mean: float = 0.0  # the mean of x
    explained: float = 0.0  # Σ y·w for this input, over this unit and those before it
    back: float = 0.0  # in a recurrent network, the sending unit's net input
    rank: float = 0.0  # in a competition, 0 for the winner, 1 for the runner-up, and so on
    reward: float = 0.0  # 1 if the network's answer to this row was right, else 0
    x_average: float = 0.0  # the mean of x over the unit's inputs
    carried: float = 0.0  # a number that this connection keeps: see `SynapticRule.carry`


class Correlation(NamedTuple):
    """What one link of a Boltzmann machine sees."""

    w: float = 0.0  # the weight
    clamped: float = 0.0  # ρ⁺, the mean product of its two units with the data clamped
    free: float = 0.0  # ρ⁻, the same while the machine runs free


class Correction(NamedTuple):
    """What one weight sees under recursive least squares. P is the inverse of the sum of the inputs' products."""

    error: float = 0.0  # d − y, before the change
    px: float = 0.0  # this input's entry of P·x
    xpx: float = 0.0  # xᵀ·P·x


class Rule(Plugin):
    """A learning rule: a frozen dataclass whose fields are its settings."""

    kind = "rule"
    known = {}
    replaceable = True
    other_names = OTHER_NAMES

    family: ClassVar[str] = "other"
    source: ClassVar[str] = ""  # the paper that introduced it
    networks: ClassVar[tuple[str, ...]] = ()  # where it runs, the usual one first; empty: wherever it can
    defaults: ClassVar[dict[str, Any]] = {}  # settings that suit it: values, or functions of the `Job`
    textbook: ClassVar[dict[str, Any]] = {}  # what a trace assumes instead
    teacher: ClassVar[str] = "optional"  # if it does not read d, is a target "usual", "optional" or "rare"?
    takes: ClassVar[str] = "numbers"  # its inputs, once scaled: any "numbers", "fractions" from 0 to 1, or "binary"
    seeks: ClassVar[str] = ""  # without a teacher: the principal "axis", the "axes" in order, or "selectivity"
    formula: ClassVar[str]  # the name of the method that states it

    def methods(self) -> type:
        """The class whose methods a step calls."""
        return type(self)

    def check(self, job: Any) -> None:
        """Raise a SettingError if the rule cannot learn under the run's settings."""


class SynapticRule(Rule):
    """Changes each weight from what that one connection sees."""

    formula = "change"
    stochastic: ClassVar[bool] = False  # while it learns, a sigmoid unit gives 1 or 0 at random

    def change(self, s: Synapse) -> float:
        """Δw."""
        raise NotImplementedError("define change(self, s)")

    def carry(self, s: Synapse) -> float:
        """The next value of `s.carried`, which starts at 0. It is found for every connection before `change`."""
        return s.carried

    def outcome(self, distance: float, ring: float, radius: float) -> float:
        """In a competition, the y of a unit at this distance from the winner: the winner takes all."""
        return 1.0 * (distance == 0.0)


class CreditRule(SynapticRule):
    """Trains a hidden layer under a fixed output unit, by telling each hidden unit what it should do."""

    networks = ("multilayer",)

    def readout(self, units: int) -> tuple[np.ndarray, np.ndarray]:
        """The fixed weights and bias of the output unit."""
        raise NotImplementedError("define readout(self, units)")

    def desired(self, nets: np.ndarray, k: int, d: float, y: float) -> float:
        """The d of hidden unit k, given the layer's net inputs and the network's target and output."""
        raise NotImplementedError("define desired(self, nets, k, d, y)")


class ResonanceRule(SynapticRule):
    """Changes the template of the unit that accepts a row, in a network that adds units as it needs them."""

    family = "competitive"
    networks = ("resonance",)
    teacher = "rare"
    takes = "fractions"

    def choice_factor(self, size: float) -> float:
        """A unit's net input is ‖x ∧ w‖ times this. `size` is ‖w‖, the sum of its template."""
        raise NotImplementedError("define choice_factor(self, size)")


class CorrelationRule(Rule):
    """Changes each link of a Boltzmann machine from its clamped and free correlations."""

    formula = "change"

    def change(self, c: Correlation) -> float:
        """Δw."""
        raise NotImplementedError("define change(self, c)")


class GainRule(Rule):
    """Changes each weight by its gain times the error. It has the settings `forgetting` and `epsilon`."""

    formula = "change"

    def change(self, c: Correction) -> float:
        """Δw, which must be proportional to the error."""
        raise NotImplementedError("define change(self, c)")


class DistanceRule(Rule):
    """Answers from stored points, each of which counts by its distance from the query."""

    formula = "influence"

    def influence(self, distance: float) -> float:
        """How much a point at this distance counts."""
        raise NotImplementedError("define influence(self, distance)")


class ReadoutRule(Rule):
    """Computes the output weights of a reservoir from sums over its states."""

    formula = "solve"

    def solve(self, HH: np.ndarray, HD: np.ndarray) -> np.ndarray:
        """The weights, one row per output, from HᵀH and HᵀD. H has a row of states, and D of targets, for each time."""
        raise NotImplementedError("define solve(self, HH, HD)")


class ClosedFormRule(Rule):
    """Computes all the weights at once."""

    formula = "solve"
    least_squares: ClassVar[bool] = False  # it needs only XᵀX and XᵀD, so a network need not keep every row

    def solve(self, X: np.ndarray, D: np.ndarray) -> np.ndarray:
        """The weights, one row per output, for inputs X and targets D with a row per pattern."""
        raise NotImplementedError("define solve(self, X, D)")


STORING = Need("patterns to store", lambda job: job.epochs)


class DynamicRule(Rule):
    """Updates the real-valued units of a recurrent network, all at once. The weights stay fixed meanwhile.

    Its methods get arrays. In `update`, `s.y` is a unit's present state and `s.net` its net input.
    """

    formula = "update"
    networks = ("dynamic",)
    stores: ClassVar[bool] = False  # the weights come from patterns, and not from `links` alone
    competes: ClassVar[bool] = False  # one unit is meant to be left active
    flows: ClassVar[bool] = False  # `update` is a step of a differential equation, which may be shortened

    def update(self, s: Synapse) -> float:
        """A unit's next state."""
        raise NotImplementedError("define update(self, s)")

    def links(self, units: int) -> np.ndarray:
        """The weights before any pattern is stored, with a row for each receiving unit."""
        return np.zeros((units, units))

    def output(self, state: np.ndarray) -> np.ndarray:
        """What a unit in this state sends to the others."""
        return state

    def state_for(self, output: np.ndarray) -> np.ndarray:
        """The state in which a unit starts, to have this output."""
        return output

    def energy(self, y: np.ndarray, from_units: np.ndarray, external: np.ndarray) -> np.ndarray:
        """Each unit's part of the energy, from its output and the two parts of its net input."""
        return y * (y / 2 - from_units / 2 - external)
