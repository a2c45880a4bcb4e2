"""Where a Hopfield net's recall ended, and whether it holds too much."""

import collections
import math
from typing import Any

import numpy as np

from learnrules.networks import Hopfield
from learnrules.rules import ClosedFormRule
from learnrules.rules.formula import analyse

from .case import Finding, Found

ENDINGS = {
    "stored": "in a stored pattern",
    "inverse": "in the inverse of a stored pattern",
    "mixture": "in a mixture of stored patterns",
    "spurious": "in a spurious state",
    "cycle": "in a cycle",
    "unsettled": "without settling",
}


def recalls(net: Hopfield, probes: Any) -> Found:
    results = net.recall(probes)
    for ending, count in collections.Counter(result.outcome for result in results).most_common():
        which = f" (pattern {results[0].pattern})" if results[0].pattern else ""
        text = (
            f"Recall ended {ENDINGS[ending]}{which}."
            if len(results) == 1
            else f"{count} of {len(results)} probes ended {ENDINGS[ending]}."
        )
        yield Finding(ending, text, "" if ending == "stored" else ending)


def overload(net: Hopfield) -> Found:
    count, n = len(np.unique(net.patterns_, axis=0)), net.n_features_in_
    if not count:
        return
    corrects = "net" in analyse(net.rule_).reads
    capacity = (
        n - 1
        if isinstance(net.rule_, ClosedFormRule)
        else n / math.sqrt(2 * math.log(n + 1))
        if corrects
        else 0.138 * n
    )
    if count > max(capacity, 1):
        yield Finding(
            "overload",
            f"The load of {count} patterns on {n} units is above this rule's capacity of about "
            f"{max(capacity, 1):.0f} random ones.",
            "load above capacity",
        )
    elif not net._recalling().temperature and (lost := round(len(net.patterns_) * (1 - net.score(net.patterns_)))):
        text = (
            f"{lost} of the stored patterns are not stable, likely because they are too much alike or too many; "
            "try the pseudo-inverse rule."
        )
        yield Finding("unstable-patterns", text, "patterns not stable")
