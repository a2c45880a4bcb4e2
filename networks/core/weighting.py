"""How much each row counts in training: its `sample_weight` times the `class_weight` of its label."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from learnrules.rules.errors import DataError, SettingError, unknown
from learnrules.rules.settings import number

from .inputs import class_indices

if TYPE_CHECKING:
    from .job import Job


def read_class_weight(value: Any) -> str:
    """A dictionary, or pairs typed as "a=1 b=4". Either is kept as text, which a command can repeat."""
    pairs = value.items() if isinstance(value, Mapping) else _pairs(value)
    weights = {str(label): number(weight) for label, weight in pairs}
    if not weights or min(weights.values()) < 0:
        raise ValueError(value)
    return " ".join(f"{label}={weight!r}".removesuffix(".0") for label, weight in weights.items())


def _pairs(text: str) -> list[tuple[str, str]]:
    pair = r"\s*(.+?)\s*[=:]\s*([\d.][^\s,;=:]*)(?:[\s,;]+|$)"
    if not re.fullmatch(f"(?>{pair})+", text):
        raise ValueError(text)
    return re.findall(pair, text)


def sample_weight_in(keywords: dict[str, Any]) -> Any:
    """It is no named argument of `fit`, or scikit-learn's ensembles would pass it to rules that cannot honour it."""
    for name in keywords.keys() - {"sample_weight"}:
        raise TypeError(f"fit() got an unexpected keyword argument {name!r}. Give settings to the network itself.")
    return keywords.get("sample_weight")


def check(job: "Job") -> None:
    if job.all.weights is not None and "class_weight" not in job.offered():
        raise SettingError(
            f"{job.title} cannot honour a sample_weight. Repeat the rows, or use a rule that takes a class_weight."
        )
    weights = row_weights(job)
    if weights is not None and job.classes > 1 and not job.piece and len(np.unique(job.raw[1][weights > 0])) < 2:
        raise DataError("Under this sample_weight or class_weight, only one class counts. A classifier needs two.")


def heaviest(job: "Job") -> float:
    """The largest weight, or 1. A default rate is divided by it, so that no row takes too long a step."""
    weights = None if job.data is None or getattr(job, "optimizer", "") == "adam" else row_weights(job)
    return 1.0 if weights is None else max(1.0, float(weights.max()))


def _place(label: str, classes: np.ndarray) -> int:
    names = [str(known) for known in classes.tolist()]
    if classes.dtype.kind in "iuf" and re.fullmatch(r"[-−+]?[\d.]+", label) and number(label) in classes:
        return classes.tolist().index(number(label))
    if label not in names:
        raise unknown("class in class_weight", label, names)
    return names.index(label)


def row_weights(job: "Job") -> np.ndarray | None:
    """A number for each training row, or None if they all count alike."""
    weights = None if job.all.weights is None else job.all.weights[job.parts[0]]
    if getattr(job, "class_weight", "none") == "none" or job.class_labels is None:
        return weights
    places = class_indices(job.class_labels, job.raw[1])
    weights = np.ones(job.rows) if weights is None else weights
    if job.class_weight == "balanced":
        if job.piece:
            raise SettingError("partial_fit does not see all the rows, so it cannot balance them. Give the weights.")
        totals = np.bincount(places, weights, job.classes)
        return weights * (totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, 1))[places]
    by_class = np.ones(job.classes)
    for label, weight in _pairs(job.class_weight):
        by_class[_place(label, job.class_labels)] = number(weight)
    return weights * by_class[places]
