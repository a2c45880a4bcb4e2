"""Rows of inputs with their targets, and what is known about them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from learnrules.networks.core import inputs
from learnrules.networks.core.words import counted, listed
from learnrules.rules.errors import DataError

MOST_INPUTS = 2_000_000
Schema = dict[str, Any]  # plain values, as a model file holds them; `Dataset.__post_init__` lists the keys


class ColumnsError(DataError):
    """A file that could be read, but whose columns cannot be used as was asked."""


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Inputs `X`, one row per sample, and targets `y`. It unpacks as `X, y = dataset`."""

    name: str
    X: np.ndarray
    y: np.ndarray | None = None
    features: list[str] = field(default_factory=list)  # a name per input
    targets: list[str] = field(default_factory=list)
    row_names: list[str] | None = None
    shape: tuple[int, ...] | None = None  # of one row, seen as a picture
    test: "Dataset | None" = None
    left_out: dict[str, str] = field(default_factory=dict)  # what, and why
    task: str | None = None  # "classify" or "regress", where the source says so
    builtin: bool = False
    schema: Schema = field(default_factory=dict)  # for load(..., like=schema)
    filled: np.ndarray | None = None  # True where a value of X was missing
    numbers: np.ndarray | None = None  # of these rows in the source, from 0, if some were left out
    source_rows: int | None = None  # and how many it had
    why: str = ""  # the targets were taken, where the file's evidence chose them
    alternative: str = ""  # other columns that may be the target, and the flag that takes them

    def __post_init__(self) -> None:
        X = np.asarray(self.X) if isinstance(self.X, np.ndarray) and self.X.dtype.kind in "biuf" else None
        X = inputs.as_table(self.X) if X is None else X
        X = np.ascontiguousarray(X, np.float32 if X.dtype == np.float32 else np.float64)
        y = None if self.y is None else tidy_targets(np.asarray(self.y))
        task = self.task or inputs.stated(self.y, "task")
        if X.ndim != 2 or (y is not None and len(y) != len(X)):
            raise DataError(f"{self.name} needs one row of inputs, and at most one of targets, per sample.")
        require_inputs(X.shape[1], self.name)
        names = list(self.features) or _names(self.X)
        features = names or numbered("x", X.shape[1])
        targets = list(self.targets) or _names(self.y)
        if y is not None and not targets:
            targets = ["y"] if y.ndim == 1 else numbered("y", y.shape[1])
        labels = None
        if y is not None and y.dtype.kind == "U" and "labels" not in self.schema:
            labels = np.unique(y).tolist()
        schema = {
            "columns": features + targets,  # all those of the file, in its order
            "named": bool(names),  # False when columns are known by position alone
            "inputs": features,  # the columns behind the features
            "levels": {},  # the words of each text input
            "fill": None,  # for each feature, what stands in for a missing value
            "targets": targets,
            "labels": labels,  # of a text target
            "shape": self.shape and list(self.shape),
            "taps": None,  # of a series, which may also have "lags" and a "horizon"
            "one_hot": None,  # the columns that a target of classes was read from, and their two values
            "separate": y is not None and y.ndim == 2 and inputs.one_hot_levels(y) is None,  # not one class per row
            **self.schema,
        }
        series = bool(schema["taps"] or inputs.stated(self.X, "series") or inputs.stated(self.y, "series"))
        X = inputs.describing(X, names=features if schema["named"] else None, series=series)
        if y is not None and y.dtype.kind != "U":
            y = inputs.describing(y, task=task, series=series, separate=y.ndim == 2 and schema["separate"])
        tidied = {"X": X, "y": y, "features": features, "targets": targets, "task": task, "schema": schema}
        for key, value in tidied.items():
            object.__setattr__(self, key, value)

    def __iter__(self) -> Iterator[Any]:
        return iter((self.X, self.y))

    def __repr__(self) -> str:
        return f"<Dataset {self.summary()}>"

    @property
    def title(self) -> str:
        """The name without folders, endings or settings. Rows that were typed or piped in have none."""
        if self.builtin:
            return self.name.partition(":")[0]
        return "" if self.name in ("typed", "data", "standard input") else stem_of(self.name)

    def take(self, rows: Any) -> "Dataset":
        """The chosen rows: their numbers from 0, a slice or a mask."""
        return replace(
            self,
            X=inputs.describing(self.X[rows], series=inputs.stated(self.X, "series")),
            y=None if self.y is None else self.y[rows],
            row_names=self.row_names and np.array(self.row_names, object)[rows].tolist(),
            filled=None if self.filled is None else self.filled[rows],
            numbers=(np.arange(len(self.X)) if self.numbers is None else self.numbers)[rows],
        )

    def split(self, train_rows: Any, test_rows: Any) -> tuple["Dataset", "Dataset"]:
        """A training and a test set. Missing values are filled from the training rows alone."""
        train, test = self.take(train_rows), self.take(test_rows)
        if self.schema["fill"] is None:
            return train, test
        fill = train.typical()
        return train.filled_with(fill), test.filled_with(fill)

    def typical(self) -> list[float]:
        """For each feature, the mean of its known values; for a text input, its commonest word."""
        known = True if self.filled is None else ~self.filled
        width = self.X.shape[1]
        gaps = 0 if self.filled is None else np.bincount(np.flatnonzero(self.filled) % width, minlength=width)
        counts = len(self.X) - gaps
        with np.errstate(over="ignore", invalid="ignore"):
            values = np.nan_to_num(self.X.sum(axis=0, dtype=float, where=known) / np.maximum(counts, 1))
        for name, levels in self.schema["levels"].items():
            start = self.features.index(f"{name}={levels[0]}")
            shares = values[start : start + len(levels)]
            shares[:] = np.arange(len(levels)) == shares.argmax()
        return values.tolist()

    def filled_with(self, fill: list[float]) -> "Dataset":
        """The same rows, with these values where values were missing."""
        X = self.X if self.filled is None else np.where(self.filled, np.array(fill, self.X.dtype), self.X)
        return replace(self, X=X, schema={**self.schema, "fill": fill})

    def as_columns(self) -> "Dataset":
        """With the one-hot columns of the file as several targets, in place of the classes that they stand for."""
        one_hot = self.schema.get("one_hot")
        if not one_hot or self.y is None:
            return self
        low, high = one_hot["levels"]
        y = np.where(self.y[:, None] == np.array(one_hot["classes"]), high, low)
        schema = self.schema | {"targets": one_hot["columns"], "labels": None, "one_hot": None}
        return replace(self, y=y, targets=one_hot["columns"], task=None, schema=schema)

    def as_classes(self) -> "Dataset":
        """With the number of the class, from 0, in place of each row of one-hot targets."""
        if self.y is None or (levels := inputs.one_hot_levels(self.y)) is None:
            return self
        one_hot = {"columns": self.targets, "levels": levels.tolist(), "classes": list(range(len(self.targets)))}
        schema = self.schema | {"targets": ["class"], "one_hot": one_hot}
        return replace(self, y=self.y.argmax(axis=1), targets=["class"], task="classify", schema=schema)

    def classes(self) -> dict[str, int] | None:
        """The rows per class, if the task is to classify."""
        if self.y is None or self.y.ndim > 1 or (self.task or inputs.infer_task(self.y)) != "classify":
            return None
        labels, counts = np.unique(self.y, return_counts=True)
        return dict(zip(map(str, labels), counts.tolist()))

    def describe(self) -> dict[str, Any]:
        """What was read, in full, as plain values."""
        return {
            "name": self.name,
            "rows": len(self.X),
            "features": self.features,
            "target": self.targets[0] if len(self.targets) == 1 else self.targets or None,
            "classes": self.classes(),
            "shape": self.shape and list(self.shape),
            "test_rows": self.test and len(self.test.X),
            "filled": 0 if self.filled is None else self._gaps(self.filled),
            "left_out": self.left_out,
            "why": self.why or None,
            "alternative": self.alternative or None,
        }

    def summary(self) -> str:
        """What was read, in a line."""
        about = self.describe()
        parts = [counted(len(self.X), "row"), counted(len(self.features), "input")]
        if self.shape:
            parts[-1] += f" ({'x'.join(map(str, self.shape))})"
        parts.append(f"target {listed(self.targets)}" if self.targets else "no target")
        if self.targets and self.schema.get("horizon"):
            parts[-1] += f" at t+{self.schema['horizon']}"
        remarks = [about["classes"] and counted(len(about["classes"]), "class", "classes"), self.why, self.alternative]
        if self.targets and any(remarks):
            parts[-1] += f" ({'; '.join(filter(None, remarks))})"
        if self.test:
            parts.append(counted(len(self.test.X), "test row"))
        if about["filled"]:
            parts.append(f"{counted(about['filled'], 'missing value')} filled")
        left = listed([f"{what} ({why})" for what, why in self.left_out.items()])
        return f"{self.name}: {', '.join(parts)}" + (f"; left out {left}" if left else "")

    def _gaps(self, filled: np.ndarray) -> int:
        """The number of missing cells: the features of a text input share one."""
        twins = {f"{name}={word}" for name, words in self.schema["levels"].items() for word in words[1:]}
        return int(filled.sum(axis=0)[[name not in twins for name in self.features]].sum())


def stem_of(path: str) -> str:
    last = re.split(r"[/\\]", path.rstrip("/\\"))[-1]
    return re.sub(r"(?<=.)(\.[A-Za-z]\w{0,4})+$", "", last)


def target_columns(schema: Schema) -> list[str]:
    """The columns of the file that hold the targets."""
    return schema["one_hot"]["columns"] if schema.get("one_hot") else schema["targets"]


def _names(columns: Any) -> list[str]:
    """The names that a data frame, or a column of one, brings with it."""
    if isinstance(name := getattr(columns, "name", None), str) and np.ndim(columns) == 1:
        return [name]
    names = inputs.column_names(columns)
    return [] if names is None else names.tolist()


def require_inputs(count: int, name: str, most: int = MOST_INPUTS) -> None:
    """Refuses rows that are too long."""
    if count > most:
        raise DataError(f"{name} has {count:,} values per row, and the limit is {most:,}. Use fewer.")


def tidy_targets(y: np.ndarray) -> np.ndarray:
    """A single target as a vector, whole numbers as integers, and words as text."""
    if y.ndim == 2 and y.shape[1] == 1:
        y = y[:, 0]
    y = inputs.from_objects(y)
    if y.dtype.kind in "OSU":
        return y.astype(str, copy=False)
    if y.dtype.kind == "b":
        return y
    whole = y.dtype.kind in "iu" or bool((y == np.round(y)).all() and (np.abs(y) < 2.0**53).all())
    return np.ascontiguousarray(y, np.int64 if whole else np.float64)


def numbered(stem: str, count: int) -> list[str]:
    """x1, x2, ..."""
    return [f"{stem}{i + 1}" for i in range(count)]
