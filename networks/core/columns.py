"""Targets that come as columns of yes and no: one-hot classes, or several outputs that are classified separately."""

from dataclasses import replace

import numpy as np

from learnrules.rules.errors import DataError

from . import inputs
from .job import Job


def read_columns(job: Job) -> Job:
    """A classifier's job, with the number of its class in place of each one-hot row. Other columns stay."""
    rows, net = job.data, job.network
    if rows is None or rows.y is None or rows.y.ndim != 2 or rows.y.shape[1] < 2 or job.task != "classify":
        return job
    if job.continues:
        levels, one_hot = getattr(net, "target_levels_", None), hasattr(net, "classes_")
    else:
        levels = inputs.yes_no_levels(rows.y)
        one_hot = not (rows.separate and net._has_separate_outputs()) and inputs.one_hot_levels(rows.y) is not None
    if levels is None or not (one_hot or net._has_separate_outputs()):
        return job  # which `require_labels` refuses
    if not one_hot:
        require_levels(rows.y, levels)
        return replace(job, data=replace(rows, levels=levels))
    count = len(net.classes_) if job.continues else rows.y.shape[1]
    validation = rows.validation and (rows.validation[0], class_numbers(np.asarray(rows.validation[1]), count))
    labelled = replace(rows, y=class_numbers(rows.y, count), classes=np.arange(count), validation=validation)
    return replace(job, data=replace(labelled, task="classify", levels=levels))


def class_numbers(y: np.ndarray, count: int) -> np.ndarray:
    """The column that each one-hot row marks, from 0. Labels stay as they are."""
    if y.ndim != 2 or y.shape[1] == 1:
        return y
    if y.shape[1] != count or inputs.one_hot_levels(y) is None:
        raise DataError(
            f"The network has {count} classes, so each row of y must mark just one of {count} columns. "
            "For other targets, train with task=regress."
        )
    return y.argmax(axis=1)


def require_levels(y: np.ndarray, levels: np.ndarray) -> None:
    if not np.isin(y, levels).all():
        raise DataError(
            f"The network learned outputs of {levels[0]:g} or {levels[1]:g}, and y has other values. "
            "For those, train with task=regress."
        )
