"""Stores drawn patterns in a Hopfield net or a Boltzmann machine, and records how a probe settles."""

import re
from typing import Any

import numpy as np

from learnrules.data import typed
from learnrules.experiments import diagnose
from learnrules.networks import Network
from learnrules.networks.core.settling import PatternReport, SettlingReport
from learnrules.networks.core.words import counted
from learnrules.rules import Rule
from learnrules.rules.errors import DataError, SettingError
from learnrules.rules.settings import Setting

from . import limits
from .experiments import Experiment, build_network, field, set_up
from .frames import in_force
from .player import Player, player_for
from .scene import packed

SIDE = 10
SWEEPS = 10  # of one recall, unless the network has a setting for that
NOT_A_MEMORY = "No pattern is stored. To start from other values than 0 and 1, type a probe under Exercise."
TEMPERATURE = Setting(kind=float, low=0, high=1e9)


def remembering(rule: Rule) -> str | None:
    """The kind of network in which a rule stores patterns, if any."""
    fitting = [kind for kind in Network.known.values() if not kind.misfit(rule)]
    return next((kind.name for kind in fitting if isinstance(kind(rule).report(), SettlingReport)), None)


def _settling(net: Network) -> SettlingReport:
    if not isinstance(report := net.report(), SettlingReport):
        raise SettingError(
            f"The rule {net.job().title} does not fit a network that recalls patterns. Try it under Learn."
        )
    return report


def row_of(pattern: Any) -> str:
    """A pattern, which comes as 100 zeros and ones, as a typed row."""
    if not isinstance(pattern, str) or not re.fullmatch(f"[01]{{{SIDE * SIDE}}}", pattern):
        raise DataError(f"A pattern is {SIDE * SIDE} zeros and ones.")
    return " ".join(pattern)


def build(request: dict) -> Experiment:
    patterns = field(request, "patterns", list)
    limits.at_most(len(patterns), limits.PATTERNS, "patterns")
    if not patterns:
        raise DataError("Nothing is stored yet. Draw a pattern, and press Store.")
    net = build_network(request, remembering(Network.parse(field(request, "rule", str))[0]))
    _settling(net)
    rows = "; ".join(map(row_of, patterns))
    return Experiment(set_up(net, typed(rows)), net, ["--inputs", rows], f"lr.data.typed({rows!r})")


def prepare(player: Player, request: Any) -> tuple[np.ndarray, dict[str, Any]]:
    """The probe, and the keywords for its `recall_steps`."""
    probe = typed(row_of(field(request, "probe", str))).X[0]
    return probe, _settling(player.net).prepare_recall(_temperature(request), SWEEPS)


def _temperature(request: Any) -> float:
    return TEMPERATURE.read("temperature", field(request, "temperature", str))


def recall(request: Any) -> dict[str, Any]:
    """The whole recall, for the page to play. Until the patterns are learned, only how far that has got."""
    with player_for(request, build) as player:
        player.seek(2**62, record=False)
        net, run = player.net, player.run
        if player.failure:
            raise DataError(player.failure)
        if not run.done:
            epochs = net.network_settings_["epochs"]
            return {"learning": f"Learning the patterns: epoch {net.result_.epochs:,} of {epochs:,}"}
        report = _settling(net)
        hottest = player.remembered("hottest", None, lambda: report.hottest(player.setup.data.X, SWEEPS))
        probe, how = prepare(player, request)
        steps = list(net.recall_steps(probe, **how))
        if not _temperature(request):  # nothing happens after a sweep without a flip
            quiet = 1 + max((step.sweep for step in steps if np.any(step.flipped)), default=0)
            steps = [step for step in steps if step.sweep <= quiet]
        shades = np.clip([probe, *(report.as_pattern(step.state) for step in steps)], 0, 1)
        states = shades.round()
        start = report.starting_energy(probe, steps[0])
        reason = f" {diagnose(net, [probe], experiments=False)}" if isinstance(report, PatternReport) else ""
        ending = _ending(states[-1], player.setup.data.X) if report.needs_data() else NOT_A_MEMORY
        return {
            "states": packed(states, "u1"),
            "shades": packed((255 * shades).round(), "u1"),
            "hottest": float(f"{hottest:.2g}"),
            "energies": [start, *(step.energy for step in steps)],
            "units": [-1, *(-1 if np.ndim(step.unit) else int(step.unit) for step in steps)],
            "per_sweep": sum(step.sweep == 1 for step in steps),
            "weights": {"columns": net.weights_[0].shape[1], "values": packed(net.weights_[0])},
            "settings": in_force(net) | {name: str(value) for name, value in report.recall_settings().items()},
            "diagnosis": ending + reason,
        }


def _ending(state: np.ndarray, patterns: np.ndarray) -> str:
    differences = (patterns != state).sum(axis=1)
    nearest, count = differences.argmin() + 1, differences.min()
    if not count:
        return f"Recalled pattern {nearest} exactly."
    return f"Ended {counted(count, 'pixel')} away from pattern {nearest}."
