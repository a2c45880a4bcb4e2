"""Lets a small layered classifier train from many seeds at once."""

from typing import Any

import numpy as np

from learnrules.networks.core.job import Job
from learnrules.networks.core.lanes import Lanes
from learnrules.networks.engine.epochs import ERRORS, LOSS
from learnrules.rules import CreditRule
from learnrules.rules.formula import analyse

from . import buffers

SHARED_BY_ROWS = {"power", "x_mean", "y_mean", "y2_mean", "reward", "x_average"}


def lanes_of(network: Any, job: Job) -> Lanes | None:
    """None unless the rule is a matrix product, and the network and the data are small."""
    facts, shape = analyse(network.rule_), buffers.shape_of(network, job.batch_rows, learning=True)
    plain = facts.proportional and facts.supervised and not facts.reads & SHARED_BY_ROWS
    small = network.n_parameters_ <= 400 and job.classes and job.rows <= 1000
    fixed_parts = isinstance(network.rule_, CreditRule) or job.bias == "midway"
    tied_layers = shape.exact and len(shape.activations) > 1
    if (
        job.class_weight != "none"
        or not (plain and small)
        or fixed_parts
        or tied_layers
        or shape.distorts
        or shape.stochastic
        or job.keep == "best"
    ):
        return None

    def measure(parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        tallies = buffers.run_forward(network, job.X, network._targets(job.y, job.rows), parameters, whole=False)[3]
        return (job.rows - tallies[ERRORS]) / job.rows, tallies[LOSS] / job.rows

    return Lanes(lambda parameters: buffers.engine(network, job, parameters), measure)
