"""The leader-follower clusterer, with its step in the engine's operations so that it can be compiled."""

import functools
from typing import NamedTuple

import numpy as np

import learnrules as lr
from learnrules.networks.core.settings import STEPWISE, settings
from learnrules.networks.core.stepwise import Stepwise
from learnrules.networks.engine.choice import CALL
from learnrules.networks.engine.distances import distances_by, nearest
from learnrules.networks.engine.epoch_run import Engine
from learnrules.networks.engine.epochs import LOSS, UPDATES, Steps, epoch_loop
from learnrules.networks.engine.jit import Kernel
from learnrules.networks.engine.operations import copy, each, take
from learnrules.networks.engine.primitives import Layout

MOST_UNITS = 100
measure = distances_by("euclidean")
follow = each(lambda w, x, rate: w + rate * (x - w))


class Buffers(NamedTuple):
    parameters: np.ndarray
    w: np.ndarray  # a view of the parameters, with room for the most units
    used: np.ndarray  # how many of them there are
    x: np.ndarray
    distances: np.ndarray
    winner: np.ndarray
    least: np.ndarray
    reach: float


def learn(values, net, X, D, turn, tally):
    used = net.used[0]
    take(X, turn.order, turn.first, turn.shuffled, net.x)
    if used > 0:
        measure(net.x, net.w[:used], net.distances[:, :used])
        nearest(net.distances[:, :used], net.winner, net.least)
    if used == 0 or (net.least[0] > net.reach and used < len(net.w)):
        copy(net.x[0], net.w[used])
        net.used[0], net.winner[0] = used + 1, used
    else:
        w = net.w[net.winner[0]]
        follow(w, net.x[0], turn.rate, w)
        tally[LOSS, 0] += net.least[0]
    tally[UPDATES, 0] += 1.0


@functools.cache
def kernel(real):
    return Kernel(epoch_loop(Steps(learn)), Layout(real))


class QuickLeader(Stepwise):
    name = "quick-leader"
    usual_rule = "competitive"
    settings = settings(STEPWISE, main="epochs", needs={}, reach=lr.Setting(1.0, "of a unit", float, above=0))

    def _create(self, job):
        self.weights_, self.biases_ = [np.zeros((MOST_UNITS, job.inputs), job.X.dtype)], [np.zeros(0, job.X.dtype)]
        self.state_["used"] = np.zeros(1, np.int64)

    def _engine(self, job):
        parameters, real = self._packed(), job.X.dtype.type
        w, room = parameters.reshape(MOST_UNITS, -1), [np.zeros((1, size), real) for size in (job.inputs, MOST_UNITS)]
        net = Buffers(parameters, w, self.state_["used"], *room, np.zeros(1, np.int64), np.zeros(1, real), job.reach)
        no_targets = np.empty((job.rows, 0))
        return Engine(kernel(real), (), net, job.X, no_targets, cost=w.size, work=20 * CALL, watched=("loss",))

    def _describe(self, run, rows, before):
        return {"x": run.X[rows[0]], "winner": int(run.engine.net.winner[0])}

    def _predict(self, X):
        return np.linalg.norm(X[:, None] - self.weights_[0][: self.state_["used"][0]], axis=2).argmin(axis=1)
