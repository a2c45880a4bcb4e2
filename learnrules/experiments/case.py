"""A finished run as a diagnosis sees it, and how it ended."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from learnrules.data.dataset import counted, listed
from learnrules.networks import SingleLayer

CHEAP = 30_000  # cells of data, up to which the costly proofs are run unasked


class Finding(NamedTuple):
    kind: str
    text: str
    brief: str = ""  # for a table


Found = Iterator[Finding]


@dataclass
class Case:
    """A fitted network with its training rows."""

    net: Any
    X: np.ndarray
    seen: np.ndarray  # X as the network scales it
    y: np.ndarray | None
    numbers: np.ndarray  # of these rows in the user's data, from 0
    measures: dict[str, Any]
    thorough: bool

    @cached_property
    def wrong(self) -> int | None:
        train = self.measures["train"]
        return None if train["accuracy"] is None else round((1 - train["accuracy"]) * train["rows"])

    @cached_property
    def poor(self) -> bool:
        train = self.measures["train"]
        return train.get("r2", 1) < 0.7 if train["accuracy"] is None else train["accuracy"] < 0.85

    @property
    def cheap(self) -> bool:
        return self.thorough or (self.X.size <= CHEAP and self.X.shape[1] <= 100)

    @property
    def stepped(self) -> bool:
        """It is a perceptron: one layer of threshold units that learn from their mistakes."""
        return isinstance(self.net, SingleLayer) and self.net.supervised and self.net.activations()[-1].threshold

    def rows(self, indices: Any) -> str:
        return listed([str(self.numbers[index] + 1) for index in indices], 12)


def outcome(case: Case) -> Finding:
    result, train = case.net.result_, case.measures["train"]
    epochs = counted(result.epochs, "epoch")
    waited = case.net.network_settings_.get("stop") == "converged" and case.wrong
    how = {
        "converged": f"Converged after {epochs}",
        "level": f"Reached the error level in epoch {result.epochs:,}",
        "validation": (
            f"Stopped after {epochs}, since the validation loss no longer fell, and went back to the best weights"
        ),
        "stalled": f"Stalled after {epochs}, since its mistakes no longer change the weights",
        "stored": "Learned in one pass",
        "interrupted": f"Interrupted in epoch {result.epochs:,}",
        "running": f"Still running, in epoch {result.epochs:,}",
        "max_steps": f"Stopped at the limit of {counted(case.net.network_settings_.get('max_steps') or 0, 'step')}",
    }.get(result.stop) or (
        "Ran the given weights"
        if not result.epochs
        else f"Did not converge in {epochs}"
        if waited
        else f"Ran its {epochs}"
    )
    if case.wrong is not None:
        how += f": {case.wrong:,} of {counted(train['rows'], 'row')} wrong" if case.wrong else ": every row is right"
    elif "r2" in train:
        how += f": the loss is {train['loss']:.4g}" + f", and R² {train['r2']:.3f}" * (train["rows"] > 1)
    return Finding("outcome", how + ".")
