"""What a run is judged on and by: its test and validation rows, and its further measures. `setup` adds them."""

import contextlib
import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from learnrules.data import Dataset, load
from learnrules.data.options import NO_SUCH_FILE, for_other_rows
from learnrules.networks import Network
from learnrules.networks.core.levels import find_levels
from learnrules.networks.core.named_measures import Measure, catalogue, for_job, without_part
from learnrules.networks.core.settings import SETTINGS
from learnrules.networks.core.settling import stores_patterns
from learnrules.rules.errors import DataError, SettingError
from learnrules.rules.settings import number

from .splitting import FLIPPED

if TYPE_CHECKING:
    from .setup import Setup


def is_share(value: Any) -> bool:
    """Whether this names a share of the rows, and no rows of its own."""
    if isinstance(value, Dataset | tuple) or is_file(value):
        return False
    with contextlib.suppress(ValueError, TypeError, ArithmeticError):
        return number(value) is not None
    return False


def is_file(source: Any) -> bool:
    return isinstance(source, str | Path) and (source == "-" or os.path.exists(os.path.expanduser(source)))


def other_rows(part: str, source: Any, net: Network, data: Dataset, options: dict[str, Any]) -> Dataset | None:
    """The test or the validation rows, unless they are a share. A file is read like the training data."""
    if options.get(f"{part}_target") is not None and not is_file(source):
        raise SettingError(NO_SUCH_FILE.format(part))
    if source is not None and stores_patterns(net):
        raise SettingError(f"A {net.name.title()} net has no {part} rows. Probe it with `learnrules recall`.")
    if source is None or is_share(source):
        return None
    if isinstance(source, Dataset | tuple):
        return source if isinstance(source, Dataset) else Dataset(part, *source)
    return load(source, like=data.schema, coding=net.report().coding(), **for_other_rows(options, part))


def like_the_training_rows(part: str, rows: Dataset, run: "Setup") -> Dataset:
    if run.taught and rows.y is None:
        raise DataError(
            f"{rows.name} has no column {', '.join(run.whole.targets)}, so nothing can be tested on it. "
            f"Give its targets with --{part}-target FILE, or use `learnrules predict`."
        )
    return rows.as_classes() if run.whole.schema.get("one_hot") else rows


def with_split(run: "Setup", how: str | None, folds: bool) -> "Setup":
    """`split` acts on each share that is held out: the test rows, the validation rows and any folds."""
    if how is None:
        return run
    if how == "random" and run.net.sequential:
        raise SettingError(f"{run.job.title} reads its rows as one sequence, so they can only be split in blocks.")
    return run.assuming(split=how) if folds or isinstance(run.held, float) else run.with_settings(split=how)


def with_test_flip(run: "Setup", share: Any) -> "Setup":
    if share is None:
        return run
    if stores_patterns(run.net):
        raise SettingError("A net that stores patterns has no test rows. Flip the bits of its probes with --noise.")
    if find_levels(run.whole.X) is None:
        raise SettingError(f"--test-flip flips bits, and the inputs of {run.whole.name} have more than two values.")
    return replace(run, test_flip=FLIPPED.read("test_flip", share))


def with_measures(run: "Setup", wanted: Any, measuring: str | None) -> "Setup":
    """The network takes the measures in each epoch only where those are wanted, or may stop the run."""
    if wanted is None:
        return run
    if measuring is None:
        raise SettingError("--measure does nothing here. It belongs to train, plot, sweep, compare and recall.")
    own = {"success", *run.net.report().measure_names(run.job)} - catalogue().keys()  # which every sweep has
    named = [
        one if one.function else Measure(without_part(one.name)) for one in SETTINGS["measures"].read("measure", wanted)
    ]
    chosen = tuple(for_job(run.job, [one for one in named if one.function or one.name not in own]))
    may_stop = run.net.given().keys() & {"stop", "monitor"}
    by_epoch = [one for one in chosen if measuring == "epochs" or (may_stop and one.name not in catalogue())]
    return replace(run.with_settings(measures=by_epoch) if by_epoch else run, measures=chosen)
