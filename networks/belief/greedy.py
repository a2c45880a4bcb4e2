"""Trains a stack of RBMs greedily: each to its end, and then the next on its hidden units."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from learnrules.networks.boltzmann.machine import Boltzmann
from learnrules.networks.core.job import Job
from learnrules.networks.core.monitor import Monitor
from learnrules.networks.core.runs import Result, Run, Step
from learnrules.rules import Rule

if TYPE_CHECKING:
    from .network import Belief


class Layer(Boltzmann):
    """One RBM of a stack. Its inputs are always probabilities, even if they happen to have only two values."""

    @classmethod
    def misfit(cls, rule: Rule) -> None:
        """The stack has checked its rule."""

    def _find_levels(self, job: Job) -> np.ndarray:
        return np.array([0.0, 1.0])


class Stage(NamedTuple):
    layer: int
    clamps_inputs: bool = False  # in the free phase too, so that it learns only the label given the inputs


def stages(job: Job) -> list[Stage]:
    """Each RBM learns the distribution of its inputs. A copy of the top one then learns only the labels."""
    found = [Stage(layer) for layer in range(len(job.hidden))]
    return [*found, Stage(found[-1].layer, True)] if job.teacher and job.label_rate else found


def machine(net: "Belief", stage: Stage, **settings: Any) -> Layer:
    """An RBM that starts from the stack's present weights."""
    rule = net.rule_
    if stage.clamps_inputs and "rate" in rule.settings():
        rule = rule.but(rate=net.network_settings_["label_rate"])
    w, hidden_biases, visible_biases = net.classifier() if stage.clamps_inputs else net.layer(stage.layer)
    fixed = {"sampling": "contrastive", "coding": "binary", "k": net.network_settings_["k"]}
    return Layer(rule, weights=[w], biases=[hidden_biases, visible_biases], **fixed, **settings)


class GreedyRun(Run):
    """The steps are those of each RBM's own run, one run after the other."""

    def __init__(self, network: "Belief", job: Job) -> None:
        super().__init__(network)
        self.stack, self.job = network, job
        self.steps_per_epoch = job.steps_per_epoch
        self.stages = stages(job)
        self.rounds = len(self.stages)
        self.rows = network._probabilities(job.X)  # what the present RBM learns from
        self.labels = network._indices(job.y) if job.teacher else np.zeros(job.rows, int)
        if not self.stages[-1].clamps_inputs:
            network.classifier_ = []
        self._begin(0)
        self._publish()

    def _begin(self, number: int) -> None:
        net, job, stage = self.stack, self.job, self.stages[number]
        self.number = number
        self.earlier = net.result_, net.history_, self.steps
        if stage.layer and not stage.clamps_inputs:
            self.rows = net.up(stage.layer - 1, self.rows)
        X, y = self.rows, None
        if stage.clamps_inputs:
            y = self.labels
        elif stage.layer == len(job.hidden) - 1:
            net._note_means(X, self.labels)
            X = np.hstack([X, net.codes()[self.labels]])
        seed = np.random.default_rng([job.random_state, number, net.result_.epochs]).integers(2**62)
        settings = {
            name: getattr(job, name) for name in ("epochs", "max_steps", "batch", "order", "schedule", "factor")
        }
        if job.piece:  # one pass, with no end in sight for the rate to fall toward
            settings |= {"epochs": min(job.epochs, 1), "max_steps": None, "schedule": "constant", "factor": None}
        rbm = machine(net, stage, random_state=seed, **settings)
        rbm.set_params(**dict.fromkeys(rbm.job(X, y).refused()))
        self.run = rbm._start(X, y, None, classes=None if y is None else np.arange(job.classes))
        self.run.watch = self._watch  # type: ignore[method-assign]
        self.run.monitor = self.monitor

    def follow(self, monitor: Monitor) -> None:
        monitor.refresh = self._publish
        self.monitor = self.run.monitor = monitor

    def _watch(self, run: Run) -> None:
        self._publish()
        self.watch(self)

    def _publish(self) -> None:
        """Show the present RBM's weights and progress in the stack."""
        net, rbm, stage = self.stack, self.run.network, self.stages[self.number]
        before, history, steps = self.earlier
        if stage.clamps_inputs:
            net.classifier_ = [*rbm.weights_, *rbm.biases_]
        else:
            net._set_layer(stage.layer, rbm.weights_[0], *rbm.biases_)
        stop, epochs, updates = rbm.result_
        self.done = self.run.done and self.number == len(self.stages) - 1
        self.steps = steps + self.run.steps
        stop = stop if self.done or stop == "diverged" else "running"
        net.result_ = Result(stop, before.epochs + epochs, before.updates + updates)
        if new := dict(rbm.history_):
            new |= {"epoch": before.epochs + new["epoch"], "stage": np.full(len(new["epoch"]), self.number + 1)}
            net.history_ = {name: np.append(history.get(name, new[name][:0]), new[name]) for name in new}

    def _has_steps(self) -> bool:
        """Go on to the next stage, if this one has ended."""
        while self.run.done and not self.done:
            self._begin(self.number + 1)
            self._publish()
        return not self.done

    def planned_work(self) -> float:
        sizes = [self.stack.weights_[stage.layer].size for stage in self.stages]
        return self.run.planned_work() * max(len(sizes), sum(sizes) / sizes[self.number])

    def advance(self, steps: int) -> None:
        last = self.steps + steps
        while self.steps < last and self._has_steps():
            try:
                self.run.advance(last - self.steps)
            finally:
                self._publish()

    def step(self) -> Step | None:
        if not self._has_steps():
            return None
        record = self.run.step()
        self._publish()
        assert record is not None
        stage = self.stages[self.number]
        entries = {name: value for name, value in record.items() if name not in ("step", "weights", "biases")}
        entries |= {"epoch": self.earlier[0].epochs + record.epoch, "stage": self.number + 1, "rbm": stage.layer + 1}
        entries |= {"clamps_inputs": stage.clamps_inputs, "new_weights": record.weights, "new_biases": record.biases}
        return self._record(**entries)
