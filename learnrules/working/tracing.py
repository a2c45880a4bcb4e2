"""Runs an exercise step by step, and keeps the records for its trace."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from learnrules.data import OPTIONS, Dataset
from learnrules.experiments import diagnose
from learnrules.experiments.setup import Setup, setup, stores_patterns
from learnrules.export import typed_value
from learnrules.networks import Network
from learnrules.networks.core.runs import Run, Step
from learnrules.rules.errors import DivergedError, SettingError
from learnrules.rules.settings import Setting, matrix

from .commands import command, flags
from .textbook import as_it_is_set, by_the_book, complete
from .trace import Trace

MOST_NUMBERS = 5_000_000
PROBES = Setting(kind=matrix, example='rows of numbers ("1 0; 0 1")')
DIGITS = Setting(kind=int, low=0, high=15)


def _steps(training: Run, size: int) -> Iterator[Step]:
    """The records of a run, whose network and data hold about `size` numbers."""
    net = training.network
    most = max(1, MOST_NUMBERS // size)
    if examples := net.report().example_steps(most):
        yield from itertools.islice(training, examples)
        training.finish()
    epochs = net.network_settings_.get("epochs")
    planned = min(
        training.steps_per_epoch * (1 if epochs is None else epochs), net.network_settings_.get("max_steps") or 2**62
    )
    if training.done or planned <= most or net.network_settings_.get("stop", "none") != "none":
        yield from itertools.islice(training, most)
    if not training.done:
        raise SettingError(f"A trace of this network is limited to {most:,} steps. Lower --epochs, or use train.")


def read_probes(run: Setup, typed: object) -> np.ndarray:
    """Rows to answer, which must have a length that the network takes."""
    widths = run.net.report().probe_widths(run.job)
    probes = PROBES.read("probe", typed)
    if probes.shape[1] not in widths:
        wanted = " or ".join(map(str, dict.fromkeys(widths)))
        raise SettingError(f"Each row of --probe needs {wanted} values. Separate the rows with semicolons.")
    return probes


def record(run: Setup, words: Sequence[str] | None = None, probes: Any = None, **style: Any) -> Trace:
    """Train as `run` says, keeping each step. `words` name the data on the command line."""
    net, data = run.net, run.data
    report = net.report()
    style["digits"] = DIGITS.read("digits", style.get("digits", 4))
    report.check_trace(run.job, bool(style.get("states")), bool(style.get("flips")), probes is not None)
    probes = None if probes is None else read_probes(run, probes)
    stated = net
    if words is None:  # typed targets would set the task and the coding, so the command states those in force
        stated = run.assuming(task=run.job.task, coding=getattr(run.job, "coding", None)).net if run.taught else net
        desired = [] if run.y is None else ["--desired", typed_value(run.y)]
        words = ["--inputs", typed_value(data.X), *desired] if data.X.size <= 200 else ["DATA"]
    training = run.start()
    start = Step(weights=[*map(np.copy, net.weights_)], biases=[*map(np.copy, net.biases_)])
    trace = Trace(net, data, command("train", stated, words), start=start, **style)
    try:
        for step in _steps(training, 50 + sum(w.size for w in net.weights_) + min(data.X.size, 2000)):
            trace.steps.append(step)
    except DivergedError as error:
        trace.reason = str(error)
        return trace
    if probes is None and not trace.steps:
        probes = report.usual_probes(data.X)  # given weights are run on the rows themselves
    trace.probes = [] if probes is None else report.probes(probes)
    trace.reason = diagnose(net, probes if stores_patterns(net) and probes is not None else data, experiments=False)
    return trace


def exercise(
    rule: Any, source: Any, settings: dict, options: dict, words: Sequence[str] | None, probe: Any, **style: Any
) -> Trace:
    """Set up a network as it is, or a rule as a textbook would, and trace it."""
    if isinstance(rule, Network):
        return record(setup(rule, source, settings, options, assume=as_it_is_set), words, probe, **style)
    source, settings = complete(rule, source, settings, probe, style.get("states", False))
    return record(setup(rule, source, settings, options, assume=by_the_book), words, probe, **style)


def trace(
    rule: Any,
    X: Any = None,
    y: Any = None,
    *,
    probe: Any = None,
    digits: int = 4,
    flips: bool = False,
    states: bool = False,
    **settings: Any,
) -> Trace:
    """Show the working of a network as it is set, or of a rule as a textbook would set it.

    X may be a Dataset or a built-in set. `probe` gives rows to answer after training. For recurrent networks,
    `flips` shows each flip of the sampler and `states` the energy and probability of every state.
    """
    words = [str(X)] if isinstance(X, str | Path) else None
    options = {name: settings.pop(name) for name in OPTIONS if words and name in settings}
    if y is not None and (words or isinstance(X, Dataset)):
        raise SettingError("A data set brings its own targets. Leave out y, or give X as rows.")
    data = X if words or X is None or isinstance(X, Dataset) else Dataset("typed", X, y, schema={"typed": True})
    how = {"digits": digits, "flips": flips, "states": states}
    traced = exercise(rule, data, settings, options, words and [*words, *flags(options)], probe, **how)
    if isinstance(rule, Network):
        vars(rule).clear()
        vars(rule).update(vars(traced.net))
    return traced
