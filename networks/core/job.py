"""The description of one run: its task, rows, scaling and settings. Every way to train goes through it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from learnrules.rules import Rule, SettingError
from learnrules.rules.formula import analyse
from learnrules.rules.plugin_files import is_built_in
from learnrules.rules.settings import PER_INPUT, Setting, plain

from . import scaling, weighting
from .inputs import distinct_rows, infer_task
from .splits import hold_out, is_series

if TYPE_CHECKING:
    from .network import Network

Scaling = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Rows:
    """The checked rows that a run was given, before any split or scaling, and what is known of them."""

    X: np.ndarray
    y: Any = None
    task: str | None = None  # where the data set states it
    series: bool = False  # the data set says that the rows are in order of time
    classes: np.ndarray | None = None  # every label, if these rows may not show them all
    validation: tuple | None = None  # other rows (X, y) to watch
    separate: bool = False  # the data set says that several targets are not one-hot classes
    levels: np.ndarray | None = None  # the values for no and yes, if classes or yes/no outputs came as columns
    weights: np.ndarray | None = None  # how much each row counts


@dataclass(frozen=True, eq=False)
class Job:
    """A setting is an attribute: the user's value, else the rule's default, else the network's.

    A default that is a function gets the job, and may return None to pass the choice on. So each value is found
    when it is first needed. A rule's own field is `job.own(name)`, and an attribute too if nothing else has its name.
    """

    network: "Network"
    data: Rows | None = None  # None describes the rule alone
    piece: bool = False  # this is a partial_fit
    continues: bool = False  # and not the first one, so it keeps what that one derived

    # The settings

    @cached_property
    def rule(self) -> Rule:
        return self.network.resolved()[0]

    @cached_property
    def given(self) -> dict[str, Any]:
        """What the user set. A rule's field that has the name of a network's setting is not among them."""
        own = {name: value for name, value in self.network.own_given().items() if name not in self.network.settings}
        return own | self.network.resolved()[1]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or hasattr(Job, name):
            return object.__getattribute__(self, name)
        if name in self.network.settings:
            value = self._number(self.given[name]) if name in self.given else self.default(name)
        elif name in self.network.facts:
            value = self.network.facts[name](self)
        elif name in self.rule.settings():
            value = self.own(name)
        else:
            raise AttributeError(f"{self.network.name} has no setting {name}")
        return vars(self).setdefault(name, value)

    def with_settings(self, **settings: Any) -> "Job":
        """The job of a network with these changes, on the same rows."""
        return replace(self, network=self.network.with_settings(**settings))

    def own(self, name: str) -> Any:
        """The value of one of the rule's fields."""
        value = getattr(self.rule, name)
        if name == "rate" and self.network.own_given().get(name) == PER_INPUT:
            return self._number(PER_INPUT)
        if name == "rate" and isinstance(self.given.get("schedule"), tuple):
            return self.given["schedule"][0]  # the first of the listed rates
        if value is None and self.continues:
            return getattr(self.network.rule_, name, None)
        if value is not None:
            return value
        value = self._first(name, [self.rule.defaults, self.network.defaults])
        return value / weighting.heaviest(self) if name == "rate" and value else value

    def default(self, name: str) -> Any:
        """The value that one of the network's settings has if the user gives none."""
        declared = self.network.settings[name]
        if self.continues:
            return getattr(self.network._using, name, declared.default)  # a saved model may be older than the setting
        value = self.network._implied(self, name)
        value = self._first(name, self._sources(name)) if value is None else value
        value = declared.default if value is None else value
        return None if value is None else declared.read(name, value)

    def _sources(self, name: str) -> list[dict[str, Any]]:
        """Where a default is looked up. What the user gave overrules the rule's habits: a given rate stays."""
        overruled = {
            "schedule": "factor" in self.given or self.rate_given,
            "stop": "patience" in self.given or "monitor" in self.given,
            "epochs": "max_steps" in self.given,
        }
        if overruled.get(name) or name in self.rule.settings():
            return [self.network.defaults]
        return [self.rule.defaults, self.network.defaults]

    def _first(self, name: str, sources: list[dict[str, Any]]) -> Any:
        for source in sources:
            value = source.get(name)
            if (value := self._derived(value) if callable(value) else value) is not None:
                return value
        return None

    def _derived(self, default: Callable[["Job"], Any]) -> Any:
        """A built-in default that asks for what a user's network does not have passes the choice on."""
        try:
            return default(self)
        except AttributeError:
            if is_built_in(default) and not is_built_in(type(self.network)):
                return None
            raise

    def _number(self, value: Any) -> Any:
        return 1 / self.inputs if isinstance(value, str) and value == PER_INPUT else value

    @cached_property
    def rate_given(self) -> bool:
        return "rate" in self.given or getattr(self.rule, "rate", None) is not None

    # Which settings act

    def _unmet(self, declared: Setting, fixed_only: bool = False) -> str | None:
        needs = (need for need in declared.needs if need.fixed or not fixed_only)
        return next((need.words for need in needs if not need.met(self)), None)

    def offered(self) -> dict[str, Setting]:
        """The settings that can act on this rule: its own, then the main ones, then the rest."""
        own = self.rule.settings()
        shared = sorted(self.network.settings.items(), key=lambda item: not item[1].main)
        every = own | {name: declared for name, declared in shared if name not in own}
        return {name: declared for name, declared in every.items() if not self._unmet(declared, fixed_only=True)}

    @cached_property
    def unused(self) -> dict[str, str]:
        """The settings that do nothing in this run, each with what it would need."""
        declared = self.network.declared()
        return {name: words for name in declared if (words := self._unmet(declared[name]))}

    def refused(self) -> dict[str, str]:
        """Those of them that the user set to another value than the one in force, each with the message."""
        idle = {name: value for name, value in self.network.given().items() if name in self.unused}
        if not idle:
            return {}
        bare = self if self.continues else self.with_settings(**dict.fromkeys(idle))
        own = self.rule.settings()
        in_force = {name: own[name].default if name in own else bare.default(name) for name in idle}
        return {
            name: f"{name} does nothing in this run of {self.title}: it needs {self.unused[name]}."
            for name, value in idle.items()
            if plain(value) != plain(in_force[name])
        }

    def check(self) -> None:
        """Raise a SettingError for a setting that would do nothing."""
        for message in self.refused().values():
            raise SettingError(f"{message} Leave it out.")

    def origins(self) -> dict[str, str]:
        """Where each setting's value comes from: given, data or default. One that does nothing is unused."""
        found = dict.fromkeys(self.network.declared(), "default")
        if self.data and self.data.task:
            found["task"] = "data"
        return found | dict.fromkeys(self.network.given(), "given") | dict.fromkeys(self.unused, "unused")

    # The rule

    @property
    def title(self) -> str:
        return getattr(self.rule, "name", type(self.rule).__name__)

    @property
    def recurrent(self) -> bool:
        return self.network.recurrent

    @cached_property
    def reads(self) -> frozenset[str]:
        """The quantities in the rule's formula."""
        return analyse(self.rule).reads

    # The task, which is decided on all the rows

    @property
    def all(self) -> Rows:
        assert self.data is not None
        return self.data

    @property
    def teacher(self) -> bool:
        return self.data is not None and self.data.y is not None

    @cached_property
    def suggested_task(self) -> str | None:
        """What the data set states, or else what its targets look like."""
        if self.data is None or self.data.y is None:
            return None
        return self.data.task or infer_task(self.data.y)

    @cached_property
    def class_labels(self) -> np.ndarray | None:
        if self.continues:
            return getattr(self.network, "classes_", None)
        if not self.teacher or self.task != "classify" or self.yes_no:
            return None
        return self.network._find_classes(self, np.ravel(self.all.y if self.all.classes is None else self.all.classes))

    @property
    def yes_no(self) -> bool:
        """Whether there are several outputs, each of which is classified by itself."""
        return self.data is not None and self.data.levels is not None and self.data.y.ndim == 2

    @property
    def classes(self) -> int:
        return 0 if self.class_labels is None else len(self.class_labels)

    # The split and the scaling

    @cached_property
    def parts(self) -> tuple[Any, np.ndarray | None]:
        """The numbers of the rows to train on, and of those held out for validation."""
        data = self.all
        if data.validation is not None or self.piece or not self.validation:
            return slice(None), None
        labels = data.y if self.classes else None
        return hold_out(len(data.X), self.validation, labels, [self.random_state, 1], self._in_blocks())

    def _in_blocks(self) -> bool:
        split = getattr(self, "split", None)
        return split == "blocks" if split else self.all.series or is_series(self.all.X, self.all.y)

    @cached_property
    def held(self) -> Any:
        """The validation rows (X, y), in the data's units."""
        rows = self.parts[1]
        if rows is None:
            return self.all.validation
        return self.all.X[rows], self.all.y[rows] if self.all.y is not None and self.task != "autoencode" else None

    @cached_property
    def raw(self) -> tuple[np.ndarray, Any]:
        """The training rows and their targets, in the data's units."""
        rows = self.parts[0]
        return self.all.X[rows], None if self.all.y is None else self.all.y[rows]

    @cached_property
    def scaling(self) -> Scaling:
        return self.network.scaling_ if self.continues else self.network._fit_scaling(self, self.raw[0])

    @cached_property
    def target_scaling(self) -> Scaling:
        if self.continues:
            return self.network.target_scaling_
        return self.scaling if self.task == "autoencode" else self.network._fit_target_scaling(self)

    @cached_property
    def X(self) -> Any:
        """The training rows, as the network sees them."""
        return scaling.scaled(self.raw[0], self.scale, self.scaling)

    @cached_property
    def y(self) -> Any:
        """Their targets, likewise."""
        if self.task == "autoencode":
            return self.X
        return scaling.scaled_targets(self.raw[1], self.target_scaling)

    # Facts that defaults are derived from

    @property
    def rows(self) -> int:
        return len(self.raw[0])

    @property
    def inputs(self) -> int:
        return self.all.X.shape[1]

    @cached_property
    def power(self) -> float:
        """max‖x‖², or 1 if every input is zero."""
        return float(np.einsum("ij,ij->i", self.X, self.X).max()) or 1.0

    def spectrum(self, bias: bool) -> np.ndarray | None:
        """The eigenvalues of the inputs' mean products, the largest first. None for large data."""
        if self.inputs > 100 or self.rows > 20_000:
            return None
        X = np.column_stack([self.X, np.ones((self.rows, int(bias)))])
        products = X.T @ X / self.rows
        return np.linalg.eigvalsh(products)[::-1] if np.isfinite(products).all() else None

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
