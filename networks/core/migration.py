"""Brings the parts of an older model file up to the present format."""

from typing import Any

import numpy as np

from learnrules.rules import ClosedFormRule, Rule
from learnrules.rules.formula import analyse

from .network import Network

ADDED = {"radial-basis": {"coding": "bipolar"}, "bam": {"coding": "bipolar"}}  # as format 1 behaved


def upgrade(parts: dict[str, Any], version: int) -> dict[str, Any]:
    return _from_format_1(**parts) if version == 1 else parts


def _from_format_1(kind: str, rule: str, given: dict[str, Any], learned: dict[str, Any]) -> dict[str, Any]:
    """Format 1 kept the rule's settings among the network's, scaled no targets, and kept every row of a solve."""
    found, shared = Rule.find(rule), Network.known[kind].settings
    settings = learned.pop("settings_")
    own = {name: value for name, value in settings.items() if name in found.settings() and name not in shared}
    using = ADDED.get(kind, {}) | {name: value for name, value in settings.items() if name not in own}
    learned["target_scaling_"] = {}
    learned["origins_"] = dict.fromkeys(own | using, "default") | dict.fromkeys(given, "given")
    if issubclass(found, ClosedFormRule) and "X" in (state := learned["state_"]):
        X, D = state["X"], state["D"]
        learned["state_"] = {"table": np.column_stack([X, np.ones(len(X)), D]), "count": np.array(len(X))}
        using["l2"] = 0.0  # it was ignored
        given.pop("l2", None)
    if kind == "hopfield" and using["bias"] is True:  # it was ignored
        using["bias"] = False
        given.pop("bias", None)
    if kind == "hopfield" and using["coding"] == "binary" and "x_mean" in analyse(found()).reads and "rate" in own:
        given["rate"] = own["rate"] = 4 * own["rate"]  # it stored ±1, whose deviations are twice those of 0 and 1
    return {"kind": kind, "rule": rule, "given": given, "own": own, "using": using, "learned": learned}
