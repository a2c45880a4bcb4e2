"""Tapped delay lines, for adaptive filters and time series."""

from typing import Any

import numpy as np

from learnrules.networks.core.inputs import describing
from learnrules.networks.core.limits import require_memory
from learnrules.rules.errors import DataError

from .options import OPTIONS


def tapped(series: Any, taps: int, desired: Any = None) -> tuple[np.ndarray, np.ndarray]:
    """Inputs that hold successive values of a series, the newest first, and their targets.

    Alone, x(t) is the target of x(t−1) ... x(t−taps). With `desired`, d(t) is the target of
    x(t) ... x(t−taps+1). A series with several columns gives the taps of one column after another.
    Both arrays say that they are a series, so that they are split in time.

    >>> tapped([1, 2, 3, 4], 2)
    (array([[2., 1.],
           [3., 2.]]), array([3., 4.]))
    """
    taps = OPTIONS["taps"].read("taps", taps)
    x = np.asarray(series, float)
    if x.ndim not in (1, 2) or (desired is not None and np.shape(desired)[:1] != (len(x),)):
        raise DataError("A series needs a value or a row per time step, and as many desired values, if any.")
    if len(x) < taps + (desired is None):
        raise DataError(f"A series of {len(x)} values is too short for {taps} taps. Lower --taps.")
    x, y = (x[:-1], x[taps:]) if desired is None else (x, np.asarray(desired)[taps - 1 :])
    require_memory(8.0 * x.size * taps, f"{taps:,} taps", "Lower --taps.")
    windows = np.lib.stride_tricks.sliding_window_view(x, taps, axis=0)[..., ::-1]
    return describing(windows.copy().reshape(len(y), -1), series=True), describing(y.copy(), series=True)
