"""Delay lines, for adaptive filters and time series."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from learnrules.networks.core.inputs import describing
from learnrules.networks.core.limits import require_memory
from learnrules.rules.errors import DataError, DivergedError, SettingError

from .options import OPTIONS, with_taps


class Window(NamedTuple):
    """The inputs are the values so many steps before a time t, and the target is the value at t + horizon."""

    lags: tuple[int, ...]
    horizon: int

    @classmethod
    def of(cls, options: Mapping[str, Any], own_past: bool) -> "Window":
        """From options or a schema. A series is predicted one step ahead, and another target at the same time."""
        lags = tuple(options.get("lags") or range(options["taps"]))
        horizon = int(own_past) if options.get("horizon") is None else options["horizon"]
        if own_past and horizon == 0 and 0 in lags:
            raise SettingError("At a horizon of 0 the target would be the input of lag 0. Raise --horizon.")
        return cls(lags, horizon)

    def cut(self, x: np.ndarray, desired: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The inputs and the target of each time that has them all."""
        first, last = max(self.lags), len(x) - self.horizon
        if last <= first:
            raise DataError(
                f"A series of {len(x):,} values is too short: each row spans {first + self.horizon + 1:,}. "
                "Give more values, or train with lower --taps, --lags or --horizon."
            )
        require_memory(8.0 * x.size * len(self.lags), f"{len(self.lags):,} taps", "Lower --taps.")
        X = np.stack([x[first - lag : last - lag] for lag in self.lags], axis=-1).reshape(last - first, -1)
        return describing(X, series=True), describing(desired[first + self.horizon :].copy(), series=True)

    def continued(self, predict: Callable, X: np.ndarray, y: np.ndarray, steps: int) -> np.ndarray:
        """The values after the series that was cut into these rows. Each later one is predicted from earlier ones."""
        lags, rows = np.array(self.lags), np.arange(len(X))
        first = lags.max()
        known = first + self.horizon + len(X)
        series = np.full((known + steps, X.shape[1] // len(lags)), np.nan)
        series[first + rows[:, None] - lags] = X.reshape(len(X), -1, len(lags)).transpose(0, 2, 1)
        series[first + self.horizon + rows] = y.reshape(len(X), -1)
        for t in range(known, known + steps):
            inputs = series[t - self.horizon - lags].T.reshape(1, -1)
            if np.isnan(inputs).any():
                raise DataError(
                    f"A series of {known:,} values is too short to continue. Give {2 * (known - len(X)):,}."
                )
            with np.errstate(all="ignore"):
                series[t] = predict(inputs)[0]
            if not np.abs(series[t]).max() < 1e100:
                raise DivergedError(f"From its own outputs the series runs away after {t - known:,} steps.")
        return series[known:].reshape(steps, *y.shape[1:])


def tapped(
    series: Any, taps: int | None = None, desired: Any = None, *, lags: Any = None, horizon: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Inputs that hold past values of a series, the newest first, and their targets.

    Alone, x(t) is the target of x(t−1) ... x(t−taps). With `desired`, d(t) is the target of
    x(t) ... x(t−taps+1). With `lags` in place of `taps`, the inputs are x(t−lag), and the target lies `horizon` steps
    after t. A series with several columns gives the taps of one column after another.
    Both arrays say that they are a series, so that they are split in time.

    >>> tapped([1, 2, 3, 4], 2)
    (array([[2., 1.],
           [3., 2.]]), array([3., 4.]))
    >>> tapped([1, 2, 3, 4, 5], lags=[0, 2], horizon=2)
    (array([[3., 1.]]), array([5.]))
    """
    given = {"taps": taps, "lags": lags, "horizon": horizon}
    options = with_taps({name: OPTIONS[name].read(name, value) for name, value in given.items() if value is not None})
    if not options:
        raise SettingError("Say which past values are the inputs, with taps or lags.")
    x = np.asarray(series, float)
    if x.ndim not in (1, 2) or (desired is not None and np.shape(desired)[:1] != (len(x),)):
        raise DataError("A series needs a value or a row per time step, and as many desired values, if any.")
    return Window.of(options, own_past=desired is None).cut(x, x if desired is None else np.asarray(desired))
