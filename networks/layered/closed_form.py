"""Fits a single layer by a rule that computes all the weights at once."""

import math

import numpy as np

from learnrules.networks.core.inputs import remembered
from learnrules.networks.core.job import Job
from learnrules.networks.core.runs import OnePass, Run
from learnrules.networks.core.weighting import row_weights
from learnrules.rules import ClosedFormRule
from learnrules.rules.errors import PluginError, SettingError

from .layers import Layered, output_of

BLOCK = 8192  # rows that are taken in at a time


def _absorb(table: np.ndarray, rows: np.ndarray, compact: bool) -> np.ndarray:
    """The rows (x, 1, d) that are kept for later pieces.

    Least squares sees them only through their products with each other, and R of their QR factors has the same.
    """
    table = remembered(table, rows)
    return np.asarray(np.linalg.qr(table, mode="r")) if compact and len(table) > 2 * table.shape[1] else table


def run(network: Layered, job: Job) -> Run:
    rule = network.rule_
    assert isinstance(rule, ClosedFormRule)
    output = output_of(job)
    inputs = job.inputs
    if output.name != "linear" and not output.threshold:
        raise SettingError(f"{job.title} solves for linear or threshold units, not for {output.name}.")
    targets = network._targets(job.y, job.rows)
    weights = row_weights(job)

    def solve(first: int, last: int) -> None:
        table = network.state_.get("table", np.empty((0, inputs + 1 + targets.shape[1])))
        count = int(network.state_.get("count", 0)) + job.rows
        step = max(BLOCK, 4 * table.shape[1]) if rule.least_squares else job.rows
        for start in range(0, job.rows, step):
            X, D = job.X[start : start + step], targets[start : start + step]
            rows = np.column_stack([X, np.ones(len(X)), D])
            if weights is not None:  # a row's squared error then counts so many times
                rows = rows * np.sqrt(weights[start : start + step, None])
            table = _absorb(table, rows, rule.least_squares)
        trained = job.bias is True
        level = network._middle() if output.threshold else 0.0
        X, ones, D = table[:, : inputs + trained], table[:, inputs : inputs + 1], table[:, inputs + 1 :]
        D = D - ones * (level if trained else level + network.biases_[0])
        if job.l2:  # ridge regression: each further row pulls one weight toward 0
            X = np.vstack([X, math.sqrt(count * job.l2) * np.eye(inputs, X.shape[1])])
            D = np.vstack([D, np.zeros((inputs, D.shape[1]))])
        solved = np.array(rule.solve(X, D), dtype=float)  # large weights that nearly cancel need every digit
        if solved.shape != (D.shape[1], X.shape[1]):
            raise PluginError(f"{job.title}.solve must give a row for each output, of a weight for each column of X.")
        network.weights_ = [solved[:, :inputs].copy()]
        network.biases_ = [solved[:, -1].copy() if trained else network.biases_[0].astype(float)]
        network.state_ = network.state_ | {"table": table, "count": np.array(count)}

    return OnePass(
        network, min(job.epochs, 1), solve, lambda _: {"rows": np.arange(job.rows), "x": job.X, "d": targets}
    )
