"""The settings of one run. Each is found when it is first needed, since a default may depend on others."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from .inputs import distinct_rows

if TYPE_CHECKING:
    from .base import Network


class Job:
    """A setting is an attribute: the user's value, else the rule's default, else the network's.

    A default that is a function gets the job, and may return None to pass the choice on.
    """

    def __init__(self, network: "Network", X: Any = None, y: Any = None) -> None:
        self.network, self.X, self.y = network, X, y
        self.rule, self.given = network.resolved()
        self.recurrent = network.recurrent
        self.teacher = y is not None
        self.facts: dict[str, Callable[[Job], Any]] = network.facts
        self.title = getattr(self.rule, "name", type(self.rule).__name__)
        self.classes = 0
        self.piece = False  # this is a partial_fit
        self.held: Any = None  # the validation rows

    def __getattr__(self, name: str) -> Any:
        if name in self.rule.settings() and name not in self.network.settings:
            value = getattr(self.rule, name)
            value = self.given.get(name) if value is None else value
            value = self._default(name) if value is None else value
        elif name in self.network.settings:
            value = self.given[name] if name in self.given else self._default(name)
        elif name in self.facts:
            value = self.facts[name](self)
        else:
            raise AttributeError(f"{self.network.name} has no setting {name}")
        setattr(self, name, value)
        return value

    if TYPE_CHECKING:  # a network may settle a setting itself

        def __setattr__(self, name: str, value: Any) -> None: ...

    def _default(self, name: str) -> Any:
        declared = self.network.settings.get(name)
        layers = [self.rule.defaults, self.network.defaults, {name: declared.default} if declared else {}]
        constant = getattr(self.rule, "rate", None) is not None or "factor" in self.given
        if (name == "schedule" and constant) or (name == "stop" and "patience" in self.given):
            layers.pop(0)  # what the user gave overrules the rule's habit: a rate that is given stays as it is
        for layer in layers:
            value = layer.get(name)
            if (value := value(self) if callable(value) else value) is not None:
                return declared.read(name, value) if declared else value
        return None

    @property
    def rows(self) -> int:
        return len(self.X)

    @property
    def inputs(self) -> int:
        return self.X.shape[1]

    @cached_property
    def power(self) -> float:
        """max‖x‖², or 1 if every input is zero."""
        return float(np.einsum("ij,ij->i", self.X, self.X).max()) or 1.0

    @property
    def batch_rows(self) -> int:
        batch = self.batch if "batch" in self.network.settings else 1
        return self.rows if batch == "all" else min(batch, self.rows)

    @property
    def steps_per_epoch(self) -> int:
        return math.ceil(self.rows / self.batch_rows)

    def distinct(self, most: int) -> int:
        """How many distinct rows there are, up to `most`."""
        return len(distinct_rows(self.X, np.arange(self.rows), most))
