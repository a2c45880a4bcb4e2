"""Puts a rule and data together, in the one way that `train`, a sweep and the playground all share."""

import dataclasses
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from learnrules.data import BUILTIN, Dataset, load, load_patterns
from learnrules.networks import Hopfield, Network, network
from learnrules.networks.job import Job
from learnrules.networks.layered import Layered, output_of
from learnrules.networks.runs import Run
from learnrules.rules.errors import DataError, SettingError
from learnrules.rules.settings import number, split_spec

from .evaluation import split


class Setup(NamedTuple):
    """A network that is ready to learn, and its rows."""

    net: Any
    data: Dataset  # it may have targets that the network is not shown
    taught: bool
    test: Dataset | None = None

    @property
    def y(self) -> np.ndarray | None:
        return self.data.y if self.taught else None

    def start(self, watch: Callable | None = None) -> Run:
        run = self.net.start(self.data.X, self.y)
        self.net.schema_ = self.data.schema
        if watch:
            run.watch = watch
        return run

    def fit(self, watch: Callable | None = None) -> Any:
        self.start(watch).finish()
        return self.net

    def with_settings(self, **settings: Any) -> "Setup":
        return self._replace(net=type(self.net)(**self.net.get_params() | settings))

    def holding_out(self, test: Any, options: dict[str, Any] | None = None) -> "Setup":
        """With test rows: a share of the data, chosen by the network's seed, or another file or data set."""
        if test is None:
            return self
        if isinstance(self.net, Hopfield):
            raise SettingError("A Hopfield net has no test rows. Probe it with `learnrules recall`.")
        if (share := as_share(test)) is not None:
            given = self.net.resolved()[1]
            train, held = split(
                self.data, share, given.get("random_state", 0), given.get("task") if self.taught else "regress"
            )
            return self._replace(data=train, test=held)
        held = (
            test
            if isinstance(test, Dataset)
            else load(test, like=self.data.schema, coding=own_coding(self.net), **options or {})
        )
        if self.taught and held.y is None:
            raise DataError(
                f"{held.name} has no column {', '.join(self.data.targets)}, so nothing can be tested on it. "
                "Use `learnrules predict`."
            )
        return self._replace(test=held)


def as_share(test: Any) -> float | None:
    try:
        return None if isinstance(test, str) and Path(test).exists() else number(test)
    except (ValueError, TypeError, ArithmeticError, OSError):
        return None


def built_in(source: Any) -> str | None:
    """The name of the built-in set that this source stands for, if any."""
    name = source.partition(":")[0].strip().lower() if isinstance(source, str) else None
    return name if name in BUILTIN and not os.path.isfile(source) else None


def own_coding(net: Network) -> str:
    """The coding in which a rule gets its gates."""
    return Job(net).coding if "coding" in net.settings else "bipolar" if net.recurrent else "binary"


def choose_network(rule: Any, source: Any, settings: dict[str, Any]) -> Any:
    """A rule that can store patterns does so when it is given the built-in patterns."""
    chosen, spec = Network.parse(rule)
    stores = built_in(source) in ("patterns", "letters") and "hopfield" in chosen.networks and "network" not in spec
    return network(
        rule, **({"network": "hopfield"} if stores else {}) | {k: v for k, v in settings.items() if v is not None}
    )


def read_for(
    net: Network, source: Any, options: dict[str, Any], comparing: bool = False, reader: Callable = load
) -> Dataset:
    """The data as this network wants it. Only a rule that usually has a teacher takes a file's last column as one."""
    if isinstance(source, Dataset):
        return source
    if isinstance(source, tuple | np.ndarray):
        return Dataset("data", *source if isinstance(source, tuple) else [source])
    rule, given = net.resolved()
    name = built_in(source)
    if net.recurrent and name and "seed" in BUILTIN[name].settings and "seed" not in split_spec(source)[1]:
        source += ("," if ":" in source else ":") + f"seed={given.get('random_state', 0)}"  # each run stores its own
    if isinstance(net, Hopfield) and reader is load:
        return load_patterns(source, **options)
    wanted = comparing or net.supervised or (rule.teacher == "usual" and not isinstance(net, Hopfield))
    return reader(source, supervised=wanted and given.get("task") != "autoencode", coding=own_coding(net), **options)


def literal(net: Network, y: np.ndarray) -> dict[str, Any]:
    """The settings under which these targets are used just as they are written."""
    if not isinstance(net, Layered) or y.dtype.kind not in "if":
        return {}
    values = set(np.unique(y).tolist())
    coding = "bipolar" if values - {1} == {-1} else "binary" if values - {1} == {0} else None
    if output_of(Job(net)).threshold:
        return {"coding": coding}
    return {"coding": coding, "task": "classify" if coding and y.ndim == 1 and len(values) == 2 else "regress"}


def pair(net: Network, data: Dataset, comparing: bool = False) -> Setup:
    """Decide whether the network sees the targets, and pass on what the data says of itself."""
    rule, given = net.resolved()
    hidden = isinstance(net, Hopfield) or given.get("task") == "autoencode"
    taught = data.y is not None and not hidden and (comparing or net.supervised or rule.teacher != "rare")
    if not taught and net.supervised and not hidden and given.get("epochs") != 0:
        raise DataError(
            f"{data.name} has no target, and {rule.name} learns from one. Name it with --target or --desired."
        )
    implied: dict[str, Any] = {}
    if taught and data.y is not None and not net.recurrent:
        implied = literal(net, data.y) if data.schema.get("typed") else {"task": data.task}
    if given.get("shift") and data.shape:
        implied["image"] = data.shape
    if comparing and not data.builtin and not data.shape:
        implied["scale"] = "standard"
    implied = {name: value for name, value in implied.items() if name not in given and value is not None}
    return Setup(net, dataclasses.replace(data, test=None), taught, data.test).with_settings(**implied)


def setup(
    rule: Any,
    source: Any,
    settings: dict[str, Any],
    options: dict[str, Any] | None = None,
    test: Any = None,
    comparing: bool = False,
) -> Setup:
    """`source` is a spec, a path, a Dataset, or arrays (X, y). `options` say how a file is read."""
    per_unit = str(settings.get("rate")).upper() == "1/N"
    net = choose_network(rule, source, settings | {"rate": None} if per_unit else settings)
    run = pair(net, read_for(net, source, options or {}, comparing), comparing).holding_out(test, options)
    return run.with_settings(rate=1 / run.data.X.shape[1]) if per_unit else run
