"""Puts a rule and data together. Every command, sweep, trace and the playground sets up its run by `setup`."""

import copy
import os
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from learnrules.data import BUILTIN, Dataset, load, load_patterns
from learnrules.data.options import OTHER_TARGETS
from learnrules.networks import Network, network
from learnrules.networks.core.inputs import describing
from learnrules.networks.core.job import Job
from learnrules.networks.core.levels import find_levels
from learnrules.networks.core.named_measures import Measure
from learnrules.networks.core.runs import Run
from learnrules.networks.core.settings import SETTINGS
from learnrules.networks.core.settling import stores_patterns
from learnrules.rules import Rule
from learnrules.rules.errors import DataError, SettingError
from learnrules.rules.settings import number, split_spec

from .judging import is_share, like_the_training_rows, other_rows, with_measures, with_split, with_test_flip
from .splitting import as_dataset, in_time, split, spoil


@dataclass(frozen=True, eq=False)
class Setup:
    """A network that is ready to learn, and its rows."""

    net: Network
    whole: Dataset  # with the task decided; it may have targets that the network is not shown
    taught: bool
    held: float | Dataset | None = None  # the rows to test on: a share of the whole, or other ones
    spec: str | None = None  # of built-in patterns, which each seed draws anew
    dropped: dict[str, str] = field(default_factory=dict)  # optional settings that would do nothing here, and why
    split_seed: int | None = None  # draws the test rows, in place of the network's seed
    split: str | None = None  # how shares are held out, if the user said: random or blocks
    validation: Dataset | None = None  # rows to watch, in place of a share
    test_flip: float | None = None  # the share of the test rows' bits that are flipped
    measures: tuple[Measure, ...] = ()  # further ones, to take when the run has ended

    @cached_property
    def _parts(self) -> tuple[Dataset, Dataset | None]:
        seed = self.seed if self.split_seed is None else self.split_seed
        if isinstance(self.held, float):
            train, test = split(self.whole, self.held, seed, None if self.taught else "regress", self.split)
            return train, self._spoilt(test, seed)
        if self.held is None and self.test_flip is None:
            return self.whole, None
        return self.whole, self._spoilt(self.held or self.whole, seed)

    def _spoilt(self, test: Dataset, seed: int) -> Dataset:
        """Without a teacher, the clean rows are the targets of the noisy ones."""
        if self.test_flip is None:
            return test
        noisy = replace(test, X=spoil(test.X, self.test_flip, seed, find_levels(self.whole.X)))
        return noisy if self.taught else replace(noisy, y=test.X, targets=test.features, task="regress")

    @property
    def has_test(self) -> bool:
        return self.held is not None or self.test_flip is not None

    @property
    def draws_test_rows(self) -> bool:
        """Whether a seed chooses them."""
        return isinstance(self.held, float) and not in_time(self.whole, self.split)

    @property
    def watched(self) -> tuple | None:
        """The validation rows (X, y), for a network that watches them as it learns."""
        if self.validation is None or not ("patience" in self.net.settings or "measures" in self.net.given()):
            return None
        return self.validation.X, self.validation.y if self.taught else None

    @property
    def seed(self) -> int:
        return self.net.resolved()[1].get("random_state", 0)

    @property
    def data(self) -> Dataset:
        """The rows to train on."""
        return self._parts[0]

    @property
    def test(self) -> Dataset | None:
        return self._parts[1]

    @property
    def y(self) -> np.ndarray | None:
        return self.data.y if self.taught else None

    @cached_property
    def job(self) -> Job:
        """The task, the validation rows, the scaling and every setting, as the network will take them."""
        return self.net.job(self.data.X, self.y, self.watched)

    def start(self, watch: Callable | None = None) -> Run:
        run = self.net.start(self.data.X, self.y, self.watched, copy=False)
        self.net.schema_ = copy.deepcopy(self.data.schema)
        if watch:
            run.watch = watch  # type: ignore[method-assign]
        return run

    def fit(self, watch: Callable | None = None) -> Network:
        self.start(watch).finish()
        return self.net

    def with_settings(self, **settings: Any) -> "Setup":
        """The same with a fresh network. None restores a default."""
        return replace(self, net=self.net.with_settings(**settings))

    def with_seed(self, seed: int) -> "Setup":
        """The run of another seed, which chooses its own test rows or patterns."""
        run = self.with_settings(random_state=seed)
        return run if self.spec is None else replace(run, whole=read(run.net, self.spec))

    def assuming(self, **settings: Any) -> "Setup":
        """With those of these settings that the user has not given, and that act in this run."""
        given, declared = self.net.given(), self.net.declared()
        new = {name: value for name, value in settings.items() if name in declared and name not in given}
        new = {name: value for name, value in new.items() if value is not None}
        if not new:
            return self
        run = self.with_settings(**new)
        idle = [name for name in new if name in run.job.unused]
        return run.with_settings(**dict.fromkeys(idle)) if idle else run


def built_in(source: Any) -> str | None:
    """The name of the built-in set that this source stands for, if any."""
    name = source.partition(":")[0].strip().lower() if isinstance(source, str) else None
    return name if name in BUILTIN and not os.path.isfile(source) else None


def pattern_store(rule: Rule) -> str | None:
    """The name of the first of the rule's networks that stores patterns, if it has one."""
    kinds = [Network.known[name] for name in rule.networks if name in Network.known]
    return next((kind.name for kind in kinds if kind.recurrent and stores_patterns(kind())), None)


def choose_network(rule: Any, source: Any, settings: dict[str, Any]) -> Network:
    """A rule that can store patterns does so when it is given the built-in patterns."""
    given = {name: value for name, value in settings.items() if value is not None}
    if isinstance(rule, Network):
        return rule.with_settings(**given)
    chosen, spec = Network.parse(rule)
    if built_in(source) in ("patterns", "letters") and "network" not in spec:
        given = {"network": pattern_store(chosen)} | given
    return network(rule, **given)


def read_source(source: Any, patterns: bool, supervised: bool, coding: str, **options: Any) -> Dataset:
    """A built-in set, a file or a folder."""
    return (
        load_patterns(source, **options) if patterns else load(source, supervised=supervised, coding=coding, **options)
    )


def cached_reader() -> Callable[..., Dataset]:
    """Reads each source once for all the runs. Only a built-in set depends on the rule's coding."""
    known: dict[str, Dataset] = {}

    def reader(source: Any, coding: str, **how: Any) -> Dataset:
        key = repr((source, built_in(source) and coding, how))
        if key not in known:
            known[key] = read_source(source, coding=coding, **how)
        return known[key]

    return reader


def needs_target(net: Network) -> bool:
    """Whether it takes a table's last column as the target, if the table shows no other."""
    rule, given = net.resolved()
    return net.supervised or rule.teacher == "usual" or given.get("task") is not None


def read(
    net: Network, source: Any, options: dict | None = None, comparing: bool = False, reader: Callable = read_source
) -> Dataset:
    """The data as this network wants it. Only a rule that usually has a teacher takes a file's last column as one."""
    if isinstance(source, Dataset | tuple | list | np.ndarray) or hasattr(source, "columns"):
        for name in options or ():
            raise SettingError(f"{name} says how to read a file, and these rows are already read. Leave it out.")
        return source if isinstance(source, Dataset) else as_dataset(*source if isinstance(source, tuple) else [source])
    given = net.resolved()[1]
    if _draws_patterns(net, source):
        source += ("," if ":" in source else ":") + f"seed={given.get('random_state', 0)}"
    task = given.get("task")
    wanted = comparing or needs_target(net)
    two_valued = stores_patterns(net) and net.report().needs_data()
    how = {"patterns": two_valued, "supervised": wanted and task != "autoencode"}
    own = {name: value for name, value in (options or {}).items() if name not in OTHER_TARGETS}
    data = reader(source, **how, coding=net.report().coding(), **own)
    return data.as_columns() if task == "regress" or net.defaults.get("task") == "regress" else data


def _draws_patterns(net: Network, source: Any) -> bool:
    """Whether each seed stores random patterns of its own."""
    name = built_in(source)
    return bool(net.recurrent and name and "seed" in BUILTIN[name].settings and "seed" not in split_spec(source)[1])


def _with_task(run: Setup, as_typed: bool) -> Setup:
    """Decide the task on all the rows, before any split. A rule that seldom has a teacher gets it as a setting."""
    if not run.taught or run.net.recurrent:
        return run
    if as_typed and (literal := run.net.report().literal(np.asarray(run.y))):
        schema = run.whole.schema | {"separate": True}  # each column of typed targets is that of one unit
        run = replace(run, whole=replace(run.whole, schema=schema)).assuming(**literal)
    job = run.net.job(run.whole.X, run.whole.y)
    try:
        run.net._check_targets(job)
    except DataError as error:
        if not run.whole.alternative:
            raise
        raise DataError(f"{error} The target is {run.whole.targets[0]}; {run.whole.alternative}.") from None
    if job.classes:
        run = replace(run, whole=run.whole.as_classes())
    run = replace(run, whole=replace(run.whole, task=job.task))
    return run.assuming(task=job.task) if job.rule.teacher == "rare" else run


def setup(
    rule: Any,
    source: Any,
    settings: dict[str, Any] | None = None,
    options: dict[str, Any] | None = None,
    *,
    test: Any = None,
    test_flip: Any = None,
    folds: bool = False,
    measuring: Literal["end", "epochs"] | None = None,
    comparing: bool = False,
    assume: Callable[[Setup], Setup] | None = None,
    optional: Collection[str] = (),
    reader: Callable = read_source,
) -> Setup:
    """The run of a rule, or of a copy of a network. Nothing that would do nothing gets past this function.

    `source` is a spec, a path, a Dataset, or arrays (X, y), and `options` say how a file is read. `assume` adds
    settings where the user gave none. An `optional` setting that does not act is dropped, and any other is refused.
    `measuring` says when the setting `measures` is taken, and `folds` that the caller will cross-validate.
    """
    settings, options = dict(settings or {}), options or {}
    measures, how = settings.pop("measures", None), settings.pop("split", None)
    validation = None if is_share(settings.get("validation")) else settings.pop("validation", None)
    net = choose_network(rule, source, settings)
    data = read(net, source, options, comparing, reader)
    if net.sequential:
        data = replace(data, X=describing(data.X, series=True))
    chosen, given = net.resolved()
    untaught = stores_patterns(net) or given.get("task") == "autoencode"
    asked = comparing or isinstance(rule, Network) or "task" in given or data.schema.get("typed")
    taught = data.y is not None and not untaught and bool(asked or net.supervised or chosen.teacher != "rare")
    if not taught and net.supervised and not untaught and given.get("epochs") != 0:
        title = net.job().title
        cure = "Choose data with targets, such as moons" if data.builtin else "Name it with --target or --desired"
        raise DataError(f"{data.name} has no target, and {title} learns from one. {cure}.")
    if untaught and data.y is not None and data.schema.get("typed"):
        raise SettingError("This run has no use for targets. Leave them out, or pair patterns with network=bam.")

    test_rows = other_rows("test", test, net, data, options) or data.test
    validation_rows = other_rows("validation", validation, net, data, options)
    as_typed = bool(data.schema.get("typed")) and not isinstance(rule, Network)
    run = _with_task(Setup(net, replace(data, test=None), taught), as_typed)
    run = replace(
        run,
        held=number(test) if is_share(test) else test_rows and like_the_training_rows("test", test_rows, run),
        validation=validation_rows and like_the_training_rows("validation", validation_rows, run),
        spec=source if _draws_patterns(net, source) and not options else None,
        split=how and SETTINGS["split"].read("split", how),
    )
    standardised = comparing and not data.builtin and not data.shape and chosen.takes == "numbers"
    run = run.assuming(image=data.shape if given.get("shift") else None, scale="standard" if standardised else None)
    run = assume(run) if assume else run
    run = with_measures(with_test_flip(with_split(run, run.split, folds), test_flip), measures, measuring)

    if dropped := {name: message for name, message in run.job.refused().items() if name in optional}:
        run = replace(run.with_settings(**dict.fromkeys(dropped)), dropped=dropped)
    run.job.check()
    return run
