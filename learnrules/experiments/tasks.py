"""The unit of a sweep's work: some seeds of one setting, which give a row each."""

import functools
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from typing import Any

import numpy as np

from learnrules.networks import Hopfield
from learnrules.networks.lanes import fit_seeds
from learnrules.networks.threads import cores, one_blas_thread
from learnrules.rules import plugins
from learnrules.rules.errors import DataError, DivergedError

from .evaluation import evaluate
from .setup import Setup, read_for

Row = dict[str, Any]


def spoil(patterns: np.ndarray, share: float, seed: int, levels: Any = None) -> np.ndarray:
    """Two-valued patterns, each with this share of its bits flipped."""
    low, high = (patterns.min(), patterns.max()) if levels is None else levels
    places = np.random.default_rng([seed, 3]).permuted(np.indices(patterns.shape)[1], axis=1)
    return np.where(places < round(share * patterns.shape[1]), np.where(patterns == high, low, high), patterns)


@dataclass(frozen=True)
class Task:
    setup: Setup
    seeds: Sequence[int]
    labels: Row  # what the rows start with
    test: Any = None  # a share of the rows
    noise: float = 0.0  # of a Hopfield net's probes
    spec: str | None = None  # of the data, if it is built in

    def seeded(self, seed: int) -> Setup:
        """The run of one seed, as `train` would set it up."""
        setup = self.setup.with_settings(random_state=seed)
        if self.spec and isinstance(setup.net, Hopfield):  # each seed draws its own patterns
            setup = setup._replace(data=read_for(setup.net, self.spec, {}))
        return setup.holding_out(self.test)

    def row(self, seed: int, watch: Any = None) -> Row:
        setup, row = self.seeded(seed), self.labels | {"seed": seed}
        try:
            net = setup.fit(watch)
        except DivergedError as error:
            return row | setup.net.result_._asdict() | {"stop": "diverged", "solved": False, "reason": str(error)}
        if isinstance(net, Hopfield):
            X = setup.data.X
            ends = net.predict(spoil(X, self.noise, seed, net.levels_))
            recalled = float((ends == X).all(axis=1).mean())
            return row | {
                "stop": "stored",
                "solved": recalled == 1,
                "accuracy": recalled,
                "loss": float((ends != X).mean()),
                "one_step_error": net.one_step_error(X),
            }
        measures = evaluate(net, setup.data.X, setup.y, setup.test)
        accuracy = measures["train"]["accuracy"]
        row |= net.result_._asdict() | {
            "solved": accuracy == 1
            if accuracy is not None
            else net.result_.stop == "level"
            if ":" in net.settings_.get("stop", "")
            else None
        }
        for part, values in measures.items():
            row |= {
                f"{part}_{name}".removeprefix("train_"): value
                for name, value in (values or {}).items()
                if name != "rows"
            }
        return row

    def rows(self, watch: Any = None) -> list[Row]:
        if len(self.seeds) == 1:
            return [self.row(self.seeds[0], watch)]
        together = fit_seeds(self.setup.with_settings().net, self.setup.data.X, self.setup.y, self.seeds, watch)
        return [
            self.row(seed, watch)
            if stop == "diverged"
            else {
                **self.labels,
                "seed": seed,
                "stop": stop,
                "epochs": epochs,
                "updates": updates,
                "solved": accuracy == 1,
                "accuracy": accuracy,
                "loss": loss,
            }
            for seed, stop, epochs, updates, accuracy, loss in zip(self.seeds, *together)
        ]


def on_this_machine(tasks: list[Task], workers: int | None) -> Generator[tuple[int, list[Row]], None, None]:
    """Each task's place and rows, as it finishes."""
    stopping = threading.Event()

    def watch(_: Any) -> None:
        if stopping.is_set():
            raise CancelledError

    pool = ThreadPoolExecutor(workers or cores())
    with one_blas_thread():
        try:
            places = {pool.submit(task.rows, watch): place for place, task in enumerate(tasks)}
            for future in as_completed(places):
                yield places[future], future.result()
        finally:
            stopping.set()
            pool.shutdown(cancel_futures=True)


def _load_plugins(sources: dict[str, bytes]) -> None:
    for path, source in sources.items():
        if plugins.sources.get(path) != source:
            plugins.load_plugin(path, source)


def on_a_cluster(tasks: list[Task], address: str) -> Generator[tuple[int, list[Row]], None, None]:
    """The same on a Dask cluster, whose workers are sent the user's plug-in files."""
    try:
        import distributed
    except ImportError:
        raise DataError('A cluster needs Dask. Install it with: pip install "dask[distributed]"') from None
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DataError(f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`.") from None
    with client:
        client.register_worker_callbacks(functools.partial(_load_plugins, dict(plugins.sources)))
        places = {future: place for place, future in enumerate(client.map(Task.rows, tasks, retries=2, pure=False))}
        for future, rows in distributed.as_completed(places, with_results=True, loop=client.loop):
            yield places[future], rows
