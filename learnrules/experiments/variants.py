"""Trains a rule under several settings, or several rules, and keeps the networks for a picture that compares them."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from threading import Event
from typing import Any, NamedTuple

from learnrules.data import OPTIONS
from learnrules.networks import Network
from learnrules.networks.core.runs import Run
from learnrules.networks.engine.choice import as_one_of
from learnrules.networks.engine.threads import as_finished, cores, one_blas_thread
from learnrules.rules.errors import DivergedError, SettingError, unknown

from .planning import plan, require_acting, variable
from .setup import Setup, choose_network
from .tasks import Row

MOST_RUNS = 10_000


class Variant(NamedTuple):
    """A rule with some settings, and its run from each seed."""

    rule: str  # empty, if there is only one
    labels: Row  # the values of the varied settings
    runs: list[Setup]


def _takes(net: Network, source: Any, key: str) -> bool:
    name = key.replace("-", "_").rpartition(".")[2]
    return name in {*OPTIONS, "seed", *net.declared()} or any(name in names for names in variable(net, source).values())


def plan_variants(
    rules: Sequence[Any], source: Any, vary: Mapping[str, Any], settings: Row, test: Any = None, runs: int = 1
) -> list[Variant]:
    """A setting goes to every rule on which it acts. Seeds count up from each rule's own."""
    settings = {name: value for name, value in settings.items() if value is not None}
    several, variants = len(rules) > 1, []
    nets = [choose_network(rule, source, {"network": settings.get("network")}) for rule in rules]
    for key in [*vary, *settings] if several else ():
        if key != "network" and not any(_takes(net, source, key) for net in nets):
            raise unknown("setting of these rules", key, sorted({name for net in nets for name in net.declared()}))
    for rule, net in zip(rules, nets):
        own = [
            {key: value for key, value in part.items() if key == "network" or _takes(net, source, key)}
            for part in (vary, settings)
        ]
        own_vary, own_settings = own if several else (vary, settings)
        tasks = plan(rule, source, own_vary, dict(own_settings), test, "epochs", ranked=False, among_others=True)
        title = rule if isinstance(rule, str) else tasks[0].setup.job.title
        if len(tasks) * runs * len(rules) > MOST_RUNS:
            raise SettingError(f"A picture is limited to {MOST_RUNS:,} runs. Use fewer, or a sweep.")
        for task in tasks:
            first = task.probing.storing(task.setup)
            seeds = [task.probing.storing(task.setup.with_seed(first.seed + count)) for count in range(1, runs)]
            variants.append(Variant(title if several else "", task.labels, [first, *seeds]))
    require_acting([variant.runs[0] for variant in variants])
    return variants


def fit_all(variants: Sequence[Variant], progress: Callable[[int, int], None] | None = None) -> None:
    """A run that diverges leaves that in its network's `result_`."""
    runs, stopping = [run for variant in variants for run in variant.runs], Event()

    def watch(_: Run) -> None:
        if stopping.is_set():
            raise CancelledError

    def fit(run: Setup) -> None:
        with as_one_of(len(runs) // len({variant.rule for variant in variants})):
            try:
                run.fit(watch)
            except DivergedError:
                run.net.result_ = run.net.result_._replace(stop="diverged")

    pool = ThreadPoolExecutor(cores())
    with one_blas_thread():
        try:
            for done, future in enumerate(as_finished([pool.submit(fit, run) for run in runs]), 1):
                future.result()
                if progress:
                    progress(done, len(runs))
        finally:
            stopping.set()
            pool.shutdown(cancel_futures=True)
