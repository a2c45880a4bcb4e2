"""The reports of the single-layer and the multilayer network."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from learnrules.networks.core.blocks import Block, Figures
from learnrules.networks.core.case import Case, Found
from learnrules.networks.core.changes import Change
from learnrules.networks.core.drawing import Fields, Hyperplane, Marks, Wiring
from learnrules.networks.core.formulas import clipping
from learnrules.networks.core.job import Job
from learnrules.networks.core.measures import Measures, errors
from learnrules.networks.core.report import MOST_DECISIONS, UNDER_A_TEACHER, Report
from learnrules.networks.core.runs import Step
from learnrules.networks.core.standing import Standing
from learnrules.networks.core.tables import beside, beside_largest, numbered
from learnrules.rules import ClosedFormRule
from learnrules.rules.errors import SettingError

from . import changes, features, linear, residue
from . import findings as checks
from .layers import Layered, output_of
from .multilayer import Multilayer
from .single_layer import SingleLayer
from .working import epoch_errors, forward, multilayer, single_layer, solution, unit_names

MOST_WORKED = 2  # rows of a batch, in an excerpt


def as_written(y: np.ndarray, threshold: bool = False) -> dict[str, Any]:
    """The coding and the task under which output units get these targets unchanged."""
    if y.dtype.kind not in "if":
        return {}
    values = set(np.unique(y).tolist())
    coding = "bipolar" if values - {1} == {-1} else "binary" if values - {1} == {0} else None
    if threshold:
        return {"coding": coding}
    return {"coding": coding, "task": "classify" if coding and y.ndim == 1 and len(values) == 2 else "regress"}


def one_layer(
    net: Layered, steps: Sequence[Step], names: Sequence[str], show: Figures, symbol: str = "x"
) -> Iterator[Block]:
    """The working of a layer that learns in steps, or is solved for."""
    if "layers" in steps[0]:
        return single_layer(net, steps, names, show, symbol)
    return solution(steps, names, show, symbol)


class LayeredReport(Report):
    net: Layered
    replays = "layered.replay"

    def _has_threshold_output(self) -> bool:
        return self.net.activations()[-1].threshold

    def literal(self, y: np.ndarray) -> dict[str, Any]:
        if getattr(self.net.resolved()[0], "stochastic", False):  # its units give 0 and 1, whatever the labels
            return {}
        return as_written(y, output_of(self.net.job()).threshold)

    def size(self) -> str:
        sizes = [self.net.n_features_in_, *map(len, self.net.weights_)]
        return f"({'-'.join(map(str, sizes))}) {super().size()}"

    def check_trace(self, job: Job, states: bool, flips: bool, probed: bool) -> None:
        super().check_trace(job, states, flips, probed)
        if job.class_weight != "none":
            raise SettingError(
                "In a calculation by hand all the rows count alike. Leave out class_weight, or use train."
            )

    def stated_settings(self) -> list[str]:
        return ["tie", "dead_zone"] if any(function.threshold for function in self.net.activations()) else []

    def measures(self, X: np.ndarray, y: np.ndarray | None) -> Measures:
        """Threshold units have an accuracy even without classes: the share of rows with every output right."""
        found = super().measures(X, y)
        if "rmse" in found and self._has_threshold_output():
            found["accuracy"] = float((errors(self.net, X, y) == 0).all(axis=1).mean())
        return found

    def standing(self, case: Case) -> Standing:
        return features.standing(self.net, case, super().standing(case))

    def symbols(self) -> dict[str, str]:
        if getattr(self.net.rule_, "stochastic", False):
            return {"y_mean": "p"}
        return UNDER_A_TEACHER if self.net.clamps_outputs() else {}

    def closing(self, steps: Sequence[Step], show: Figures) -> Iterator[Block]:
        net = self.net
        settings = net.network_settings_
        yield from clipping(net, show)
        yield from epoch_errors(net, steps, show)
        if settings.get("bias") == "midway":
            biases = show(beside(net.biases_[0], np.abs(net.weights_[0]).sum(axis=1)))
            yield f"The rule does not change the bias. It is set midway between the high and the low rows: b = {biases}"
        if last_words := list(super().closing(steps, show)):
            yield from last_words
        elif settings.get("keep") == "best":
            yield "The pocket holds the best weights so far, and the network ends with those."

    def probe(self, x: np.ndarray) -> Step:
        return self.probes(np.array([x]))[0]

    def probes(self, X: np.ndarray) -> list[Step]:
        """All the rows go through each layer together."""
        net = self.net
        tables = []
        inputs = net.scaled(X)
        for layer in range(len(net.weights_)):
            tables.append({"x": inputs, "net": net.net_inputs(X, layer), "y": net.outputs(X, layer)})
            inputs = tables[-1]["y"]
        records = []
        for row, answer in enumerate(net.predict(X)):
            layers = [{name: values[row] for name, values in table.items()} for table in tables]
            records.append(Step(x=X[row], answer=answer, layers=layers, net=layers[-1]["net"], y=layers[-1]["y"]))
        return records

    def answers(self, records: Sequence[Step], show: Figures) -> Iterator[Block]:
        """One or two probes are set out sum by sum. More get a line each."""
        net = self.net
        labelled = hasattr(net, "classes_")
        weights = [beside_largest(w) for w in net.weights_]
        biases = [beside(b, np.abs(w).max()) for w, b in zip(weights, net.biases_)]
        lines = []
        for record in records:
            *hidden, top = layers = residue.forward_pass(net, weights, biases, record.layers)
            if len(records) <= 2:
                yield f"x = {show(record.x)}:"
                yield from forward(net, weights, biases, layers, show)
                yield f"Answer: {show(record.answer if labelled else beside(np.ravel(record.answer), top['y_size']))}"
                continue
            line = Step(x=record.x)
            for number, layer in enumerate(hidden, 1):
                line.update({f"net {number}": layer["net"], f"hidden {number}": layer["y"]})
            line.update(net=top["net"], y=top["y"])
            if labelled or net.target_scaling_:
                line["answer"] = record.answer
            lines.append(line)
        if lines:
            yield from super().answers(lines, show)

    def pictures(self) -> set[str]:
        return super().pictures() | (set() if self.net.target_shape_ is None else {"surface"})

    def decides_each_output(self) -> bool:
        """Threshold units decide even where their targets were given as plain numbers."""
        net = self.net
        if net.network_settings_["task"] == "regress" and self._has_threshold_output():
            return len(net.weights_[-1]) <= MOST_DECISIONS
        return super().decides_each_output()

    def _line(self, w: np.ndarray, b: np.ndarray) -> Hyperplane | None:
        """Where a lone output unit with these weights changes its answer."""
        decides = hasattr(self.net, "classes_") or self._has_threshold_output()
        return self._unit_line(w[0], b[0]) if decides and len(b) == 1 else None

    def _unit_line(self, w: np.ndarray, b: float) -> Hyperplane | None:
        level = self.net.boundary_level()
        if level is None:
            return None
        return Hyperplane(w.astype(float), float(b), level, getattr(self.net.activations()[-1], "dead_zone", 0))

    def wiring(self, features: Sequence[str]) -> Wiring:
        return super().wiring(features)._replace(names=[list(features), *unit_names(self.net)])

    def fields(self) -> Fields:
        """Output units that read the inputs directly are named after their classes."""
        net = self.net
        classes = getattr(net, "classes_", ())
        named = len(net.weights_) == 1 and len(classes) == len(net.weights_[0]) > 2
        return super().fields()._replace(names=[str(label) for label in classes] if named else ())

    def curve(self) -> str:
        history = self.net.history_
        counts_errors = self._has_threshold_output() and "errors" in history and "validation_loss" not in history
        return "errors" if counts_errors else super().curve()

    def progress(self, X: np.ndarray, y: np.ndarray | None) -> tuple[str, float]:
        net = self.net
        if net.target_shape_ is None:
            return "length of the weights", float(np.linalg.norm(net.weights_[0]))
        return super().progress(X, y) if self._has_threshold_output() else ("loss", net.loss(X, y))

    def excerpt(self, steps: Sequence[Step], names: Sequence[str], show: Figures) -> Iterator[Block]:
        last = steps[-1]
        if "layers" not in last or np.ndim(last.x) > 1 or np.size(last.y) > 1:  # more than a line each
            steps = [last]
        rows = len(np.atleast_2d(last.x))
        if "layers" not in last or rows <= MOST_WORKED:
            yield from self.working(steps, names, show)
            return
        layers = [{name: values[:MOST_WORKED] for name, values in layer.items()} for layer in last.layers]
        yield from self.working([Step(last | {"x": last.x[:MOST_WORKED], "layers": layers})], names, show)
        yield f"This shows the first {MOST_WORKED} of the batch's {rows:,} rows. Δw comes from them all."


class SingleLayerReport(LayeredReport):
    net: SingleLayer
    questions = "layered.single_layer_questions:SingleLayerQuestions"
    recent_steps = 4  # they are a line each

    def textbook(self, job: Job, assumed: dict[str, Any]) -> dict[str, Any]:
        """An assumed rate is lowered to a power of 10 that is stable on these rows."""
        net = self.net
        given = net.given()
        if "rate" not in assumed.keys() - given.keys() - job.rule.textbook.keys():
            return assumed
        if isinstance(job.rule, ClosedFormRule):
            return assumed
        trial = assumed | {"rate": None, "scale": "none"}
        trial = {name: value for name, value in trial.items() if name in net.declared() and name not in given}
        derived = getattr(net.with_settings(**trial).job(job.all.X, job.all.y), "rate", None)
        if not derived:
            return assumed
        return assumed | {"rate": min(assumed["rate"], 10.0 ** math.floor(math.log10(3 * derived)))}

    def equation(self) -> tuple[np.ndarray, np.ndarray] | None:
        net = self.net
        return None if net.network_settings_["scale"] == "unit" else (net.coef_, net.intercept_)

    def equation_names(self, targets: Sequence[str]) -> Sequence[str]:
        net = self.net
        if net.activations()[-1].name == "linear" and net.network_settings_["task"] == "regress":
            return targets
        count = len(net.weights_[0])
        return ["net"] if count == 1 else numbered(count, "net ")

    def working(
        self, steps: Sequence[Step], names: Sequence[str], show: Figures, flips: bool = False
    ) -> Iterator[Block]:
        if steps:
            yield from one_layer(self.net, steps, names, show)

    def findings(self, case: Case) -> Found:
        proofs = (linear.separable_or_not, checks.cycle, linear.least_squares)
        for check in (checks.unstable, checks.zero_inputs, *proofs, checks.units, checks.growth):
            yield from check(self.net, case)

    def changes(self, job: Job) -> Iterator[Change]:
        return changes.of_one_layer(job)

    def pictures(self) -> set[str]:
        names = super().pictures() | ({"directions"} if self.net.n_features_in_ > 1 else set())
        return names if self.net.target_shape_ is None else names - {"hidden"}

    def feature_kind(self) -> str:
        return "output of unit"

    def marks(self) -> Marks:
        """With a teacher, its line. Without, each unit's weights as an arrow."""
        net = self.net
        if net.target_shape_ is None:
            origin = np.zeros((1, net.n_features_in_))
            return Marks(arrows=net.unscaled(np.vstack([origin, net.weights_[0][:10]])))
        equation = self.equation()
        if equation is None:
            return Marks()
        if len(net.weights_[0]) > 1 and self._has_threshold_output():
            return Marks(unit_lines=[line for w, b in zip(*equation) if (line := self._unit_line(w, b))])
        return Marks(line=self._line(*equation))

    def note(self, X: np.ndarray) -> str:
        """Why a row that lies on the line of a threshold unit has the answer that it has."""
        net = self.net
        unit = net.activations()[-1]
        one_line = net.target_shape_ is not None and len(net.weights_[0]) == 1 and net.weights_[0].any()
        if not (one_line and unit.threshold) or getattr(unit, "dead_zone", 0) > 0:
            return ""
        tied = np.flatnonzero(net.net_inputs(X) == 0)
        if not len(tied):
            return ""
        which = f"{Figures(3)(X[tied[0]])} is" if len(tied) == 1 and X.shape[1] <= 3 else "Some rows are"
        output = Figures(3)(unit(np.zeros(1)))
        return f"{which} on the line, so net = 0. Such a tie gives y = {output}."

    def grid_side(self) -> int:
        """The playground interpolates, so a straight line needs few points."""
        straight = len(self.net.weights_[0]) == 1 and self._has_threshold_output() and self.equation()
        return 3 if straight else super().grid_side()


class MultilayerReport(LayeredReport):
    net: Multilayer
    questions = "layered.multilayer_questions:MultilayerQuestions"
    exercise_steps = 8

    def textbook(self, job: Job, assumed: dict[str, Any]) -> dict[str, Any]:
        """The hidden layers' function serves the output too, unless it is only assumed and cannot reach the targets."""
        given = self.net.resolved()[1]
        settings = assumed | given
        if "activation" not in settings:
            return assumed
        if "activation" in given:
            function = given["activation"][-1]
        else:
            function = "bipolar-sigmoid" if settings.get("coding") == "bipolar" else settings["activation"]
        if "loss" in given and given["loss"].outputs:
            return assumed | {"activation": function}
        y = job.all.y
        lowest = 0 if function == "sigmoid" else -1
        beyond = y is not None and not job.classes and (y.max() > 1 or y.min() < lowest)
        output = given.get("output") or ("linear" if beyond and "activation" not in given else function)
        loss = "cross-entropy" if getattr(output, "name", "") == "softmax" else "squared"
        return assumed | {"activation": function, "output": output, "loss": loss}

    def opening(self, start: Step, steps: Sequence[Step], show: Figures) -> Iterator[Block]:
        """Each step shows its old weights."""
        yield from ()

    def working(
        self, steps: Sequence[Step], names: Sequence[str], show: Figures, flips: bool = False
    ) -> Iterator[Block]:
        return multilayer(self.net, steps, names, show)

    def findings(self, case: Case) -> Found:
        yield from linear.separable_or_not(self.net, case)
        yield from checks.units(self.net, case)

    def changes(self, job: Job) -> Iterator[Change]:
        return changes.of_many_layers(job)

    def pictures(self) -> set[str]:
        return super().pictures() - (set() if len(self.net.weights_) > 1 else {"hidden"})

    def hidden_line(self) -> Hyperplane | None:
        net = self.net
        reads_features = net._narrowest() == len(net.weights_) - 2
        return self._line(net.weights_[-1], net.biases_[-1]) if reads_features else None
