"""Which patterns a recurrent net stores, and which probes it is then given."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from learnrules.data import OPTIONS, Dataset, typed
from learnrules.data.options import chosen_rows, for_other_rows
from learnrules.networks.core.inputs import column_names, in_order
from learnrules.rules.errors import DataError, SettingError
from learnrules.rules.settings import Setting

from .setup import Setup, read
from .splitting import FLIPPED, spoil

PROBING = {
    "noise": FLIPPED,
    "store": Setting(None, "how many of the first patterns are stored", int, low=1),
    "probe_rows": OPTIONS["rows"],
}


def patterns_from(source: Any) -> Any:
    """A file or a built-in set as it is named, or the rows that are typed as "1 -1; -1 1"."""
    if not isinstance(source, str):
        return source
    is_typed = set(source) <= set("0123456789+-−.,; ") and " " in source.replace(",", " ").strip()
    return typed(source) if is_typed else source


@dataclass(frozen=True)
class Probing:
    noise: float = 0.0  # the share of each probe's bits that are flipped
    store: int | None = None  # only so many of the first patterns are stored
    probes: np.ndarray | None = None  # left out, the patterns themselves
    rows: str | None = None  # which of those are probes

    @classmethod
    def of(cls, run: Setup, source: Any, options: dict[str, Any], probe: Any = None, **given: Any) -> "Probing":
        """`given` holds those of PROBING. `probe_rows` counts in `probe` or else in the whole `source`."""
        values = {name: PROBING[name].read(name, value) for name, value in given.items() if value is not None}
        if values.get("store", 0) > len(run.whole.X):
            raise SettingError(f"--store is {values['store']}, but there are only {len(run.whole.X)} patterns.")
        if probe is None and "probe_rows" in values and "rows" in options:
            probe = source
        probes = None if probe is None else _read_probes(run, source, patterns_from(probe), options)
        probing = cls(values.get("noise", 0.0), values.get("store"), probes, values.get("probe_rows"))
        probing.clean(run)
        return probing

    def storing(self, run: Setup) -> Setup:
        return replace(run, whole=run.whole.take(slice(self.store))) if self.store else run

    def clean(self, run: Setup) -> np.ndarray:
        """The probes before any bit is flipped."""
        if self.rows is None:
            return run.whole.X[: self.store] if self.probes is None else self.probes
        rows = run.whole.X if self.probes is None else self.probes
        return rows[chosen_rows({"rows": self.rows}, len(rows), "The source of the probes", "--probe-rows")]

    def noisy(self, run: Setup) -> np.ndarray:
        """The probes for a network that has stored its patterns."""
        return spoil(self.clean(run), self.noise, run.seed, run.net.levels_)

    def aims(self, run: Setup) -> np.ndarray:
        """What each probe should end as: the number of the stored pattern that is nearest to it before the noise."""
        stored, clean = run.whole.X[: self.store], self.clean(run)
        if self.probes is None and self.rows is None:
            return np.arange(len(stored))
        return ((stored**2).sum(axis=1) - 2 * clean @ stored.T).argmin(axis=1)

    def targets(self, run: Setup) -> np.ndarray:
        return run.whole.X[self.aims(run)]


def _read_probes(run: Setup, source: Any, probe: Any, options: dict[str, Any]) -> np.ndarray:
    """The options are those of the probes' file, or else are shared with the patterns' file."""
    how = {}
    if not isinstance(probe, Dataset | np.ndarray | list):
        how = options if isinstance(source, Dataset) else for_other_rows(options)
        how = how | {"grey": run.whole.schema.get("grey", False)}
    probes = in_order(read(run.net, probe, how).X, column_names(run.whole.X))
    if probes.shape[1] != run.whole.X.shape[1]:
        raise DataError(
            f"The patterns have {run.whole.X.shape[1]:,} units, but the probes have {probes.shape[1]:,}. "
            "Give probes of the same size."
        )
    return probes
