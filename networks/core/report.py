"""A network's account of itself, as plain data. Traces, diagnoses, plots, sweeps and the playground render it."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from learnrules.rules.errors import SettingError

from . import measures, online, standing
from .blocks import Block, Figures
from .case import Case, Found
from .changes import Change, usual_changes
from .drawing import Bumps, Curves, Fields, Hyperplane, Lattice, Marks, Samples, Wiring
from .fitted import Fitted
from .job import Job
from .network import Network
from .offers import has_yes_no_outputs
from .runs import Step
from .standing import Standing
from .tables import numbered, record_table

if TYPE_CHECKING:
    from .replay import Begin, Replay

UNDER_A_TEACHER = {"y": "d", "y_mean": "d̄", "y2_mean": "⟨d²⟩"}  # symbols, where the target takes the output's place
MOST_DECISIONS = 6  # yes/no outputs whose combinations a picture can tell apart
ASK_FOR_PROBES = 'To see it answer other rows, give them as --probe "1 0; 0 1".'


class Limit(NamedTuple):
    """A size that the playground keeps small enough to answer at once."""

    what: str
    size: float
    most: float


def samples_by_label(net: Any, count: int, **how: int) -> Samples:
    """For a network with `sample(n, label=)`: a line of rows for each of its first 20 classes, or else five lines."""
    seed = net.network_settings_["random_state"]
    if not hasattr(net, "classes_"):
        return Samples(net.sample(5 * count, random_state=seed, **how).reshape(5, count, -1))
    labels = net.classes_.tolist()[:20]
    rows = [net.sample(count, label=label, random_state=seed ^ line, **how) for line, label in enumerate(labels)]
    return Samples(np.array(rows), [str(label) for label in labels])


class Report:
    """Every part has a default, so a family writes only those in which it differs. `show` writes numbers."""

    def __init__(self, net: Network) -> None:
        self.net = net

    # Setting up a run. The network need not be fitted.

    exercise_steps: ClassVar[int] = 100  # to which a long exercise is cut
    # Only `exercise` and `check` need these two, so they are named and not imported.
    questions: ClassVar[str] = "core.questions:Questions"  # the class that sets exercises
    replays: ClassVar[str] = "core.learning_replay"  # the module whose `replay` takes the steps again

    def coding(self) -> str:
        """The coding in which it gets the built-in gates."""
        return self.net.job().coding if "coding" in self.net.settings else "binary"

    def needs_data(self) -> bool:
        """False if the rule alone fixes the weights, so that any rows are only probes."""
        return True

    def literal(self, y: np.ndarray) -> dict[str, Any]:
        """The settings under which typed targets are used just as they are written."""
        return {}

    def textbook(self, job: Job, assumed: dict[str, Any]) -> dict[str, Any]:
        """The settings of an exercise on these rows, starting from those that any exercise assumes."""
        return assumed

    def check_trace(self, job: Job, states: bool, flips: bool, probed: bool) -> None:
        """Raise a SettingError if a trace cannot list every state, or each flip."""
        if states or flips:
            raise SettingError("States and flips belong to a Hopfield net or a Boltzmann machine.")

    def probe_widths(self, job: Job) -> list[int]:
        """The lengths that a probe may have."""
        return [job.inputs]

    # The summary of a run

    most_measured: ClassVar[int | None] = None  # training rows, where answering them all would take long

    def size(self) -> str:
        """Words that follow "a NAME network"."""
        return f"with {self.net.n_parameters_:,} parameters"

    def stated_settings(self) -> list[str]:
        """The settings that a reader must know, beyond the main ones."""
        return []

    def weights(self, show: Figures) -> Iterator[Block]:
        """The weights, if they are few."""
        net = self.net
        if 0 < sum(w.size for w in net.weights_) <= 36:
            biases = "  Biases: " + " | ".join(map(show, net.biases_)) if net.has_biases() else ""
            yield "Weights: " + " | ".join(map(show, net.weights_)) + biases

    def equation(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Weights and biases in the data's units, if the units are linear in the data."""
        return None

    def equation_names(self, targets: Sequence[str]) -> Sequence[str]:
        """What each row of `equation` computes."""
        return targets

    def measures(self, X: np.ndarray, y: np.ndarray | None) -> dict[str, float | None]:
        """The loss, with the accuracy of a classifier or the R² and RMSE of a regression."""
        net = self.net
        if y is None and net.network_settings_["task"] != "autoencode":
            has_loss = not net.supervised and type(net).loss is not Fitted.loss  # which needs targets
            return {"accuracy": None, "loss": net.loss(X) if has_loss else None}
        classifier = hasattr(net, "classes_") or hasattr(net, "target_levels_")
        return measures.of_classifier(net, X, y) if classifier else measures.of_regression(net, X, y)

    def measured_rows(self, X: np.ndarray, y: np.ndarray | None) -> tuple[Network, np.ndarray, np.ndarray | None]:
        """Those of the rows that count in a measure, with the network as it answers them."""
        return self.net, X, y

    def measure_names(self, job: Job) -> list[str]:
        """The measures that a sweep tabulates. It must know them before any run ends."""
        return ["accuracy", "loss", "r2", "rmse"] if job.task in ("regress", "autoencode") else ["accuracy", "loss"]

    # The trace

    probe_hint: ClassVar[str] = ""  # ends a trace that has no probes

    def symbols(self) -> dict[str, str]:
        """The symbols in the rule's formula that differ from the usual ones on this network."""
        return {}

    def example_steps(self, most: int) -> int | None:
        """How many steps to record, if examples are enough. `most` is what a trace can hold."""
        return None

    def shown_steps(self, steps: Sequence[Step], probed: bool) -> Sequence[Step]:
        """Those of the recorded steps that the text sets out."""
        return steps

    def opening(self, start: Step, steps: Sequence[Step], show: Figures) -> Iterator[Block]:
        """What comes before the steps. `start` holds the starting weights and biases."""
        if steps and start.weights[0].size:
            biases = f", biases {'; '.join(map(show, start.biases))}" if self.net.has_biases() else ""
            yield f"Start: weights {show(start.weights[0])}{biases}"

    def working(
        self, steps: Sequence[Step], names: Sequence[str], show: Figures, flips: bool = False
    ) -> Iterator[Block]:
        """The arithmetic of the steps, if any. `names` are those of the inputs. By default, their records."""
        hidden = {"rows", "updated"}
        if not self.net.has_biases():
            hidden.add("biases")
        if not any(w.size for w in self.net.weights_):
            hidden.add("weights")
        last = ("weights", "biases")
        columns = sorted({name: None for step in steps for name in step if name not in hidden}, key=last.__contains__)
        if steps:
            yield record_table([{name: step.get(name) for name in columns} for step in steps], show)

    def closing(self, steps: Sequence[Step], show: Figures) -> Iterator[Block]:
        """What comes after one or more steps."""
        if self.net.result_.stop != "diverged" and self.net.network_settings_.get("stop") == "validation":
            watched = self.net.network_settings_.get("monitor")
            best = f"best validation {watched}" if watched else "lowest validation loss"
            yield f"The network ends with the weights of the epoch that had the {best}."

    def usual_probes(self, X: np.ndarray) -> np.ndarray | None:
        """The rows to answer in an exercise that gives neither steps nor probes."""
        return X[:64]

    def probe(self, x: np.ndarray) -> Step:
        """The record of the answer to one row."""
        return Step(x=x, answer=self.net.predict([x])[0])

    def probes(self, X: np.ndarray) -> list[Step]:
        """The same for several rows."""
        return [self.probe(x) for x in X]

    def answers(self, records: Sequence[Step], show: Figures) -> Iterator[Block]:
        """The arithmetic of one or more probes."""
        lines = [{name: record[name] for name in sorted(record, key="answer".__eq__)} for record in records]
        if self.net.clusters and self.net.target_shape_ is None:  # a table counts the winners from 1
            lines = [{"winner" if name == "answer" else name: line[name] for name in line} for line in lines]
        yield record_table(lines, show)

    def by_hand(self, begin: "Begin", job: Job, probes: np.ndarray | None) -> "Replay":
        """The steps of an exercise, which can be taken again from a student's values."""
        return import_module(f"learnrules.networks.{self.replays}").replay(begin, job, probes)

    # The diagnosis

    def standing(self, case: Case) -> Standing:
        """How well the run did, against a baseline: the majority class, the mean, or a series' last value."""
        train = case.measures["train"]
        if train["accuracy"] is not None and case.y is not None:
            return standing.of_accuracy(train["accuracy"], case.y)
        targets = case.X if case.y is None else case.y
        if "r2" not in train or (targets == targets[0]).all():  # a constant has no R²
            return standing.UNJUDGED
        if case.series and case.y is not None:
            return standing.of_series(train["r2"], case.X, case.y)
        return standing.of_r2(train["r2"])

    def findings(self, case: Case) -> Found:
        """What can be proved or seen of the run, and belongs to this family."""
        yield from ()

    def changes(self, job: Job) -> Iterator[Change]:
        """What to try after a poor run."""
        return usual_changes(job)

    # Pictures

    def pictures(self) -> set[str]:
        """The names of the pictures that suit it."""
        net = self.net
        names = {"network", "fields", "hinton", "histogram", "weights"} if net.weights_[0].size else set()
        if "loss" in net.history_ or "length" in net.history_:
            names.add("curve")
        if hasattr(net, "classes_"):
            names |= {"boundary", "confusion"}
        elif net.target_shape_ is not None:
            names.add("fit")
        if net.target_shape_ is not None and net.network_settings_["task"] != "autoencode" and not net.recurrent:
            names.add("series")
        if self.decides_each_output():
            names.add("boundary")
        if hasattr(net, "transform"):
            names.add("hidden")
        if hasattr(net, "inverse_transform"):  # between two prototypes there is nothing to decode
            names |= {"reconstructions"} if net.clusters else {"reconstructions", "between"}
        if net.clusters:
            names |= {"boundary"} if self.points() is None else {"boundary", "prototypes"}
        return names

    def natural(self, rows: int, targets: bool, images: bool) -> list[str]:
        """The pictures that say most on such data, the best first. Those that do not suit it are passed over."""
        net = self.net
        task = net.network_settings_.get("task")
        wanted = {
            "reconstructions": rows and images and task == "autoencode" and len(net.weights_) > 1,
            "confusion": targets and (images or net.n_features_in_ > 30),
            "fields": images and task != "regress",
            "boundary": hasattr(net, "classes_") or self.points() is None,
            "prototypes": True,
            "fit": not net.recurrent and (targets or (rows and task == "autoencode")),
            "directions": rows and net.target_shape_ is None,
        }
        return [name for name in wanted if wanted[name]]

    def decides_each_output(self) -> bool:
        """Whether it has a few yes/no outputs, so that each combination of them has a region."""
        net = self.net
        return has_yes_no_outputs(net) and not net.clusters and np.prod(net.target_shape_) <= MOST_DECISIONS

    def feature_kind(self) -> str:
        """What a column of `transform` is, in words that its number can follow."""
        return "hidden unit"

    def answer_details(self, X: np.ndarray) -> dict[str, np.ndarray]:
        """Further columns that `learnrules predict` gives for each row, by name."""
        return {}

    def points(self) -> np.ndarray | None:
        """The first layer's weights in the data's units, if they are points among the data."""
        return None

    def winners(self, X: np.ndarray) -> np.ndarray:
        """For a network that `clusters`, the cluster of each row."""
        return np.asarray(self.net.answer(self.net.scaled(X)))

    def marks(self) -> Marks:
        return Marks(self.points())

    def hidden_line(self) -> Hyperplane | None:
        """The output's line among the features that `transform` gives."""
        return None

    def lattice(self) -> Lattice:
        """By default, the units in one row."""
        w = self.net.weights_[0]
        units = np.arange(len(w))

        def u_matrix() -> np.ndarray:
            gaps = np.linalg.norm(np.diff(w, axis=0), axis=1)
            return (np.append(gaps[:1], gaps) + np.append(gaps, gaps[-1:])) / 2 if len(gaps) else np.zeros(1)

        return Lattice(np.column_stack([0 * units, units]), np.column_stack([units[1:], units[:-1]]), 4, u_matrix)

    def wiring(self, features: Sequence[str]) -> Wiring:
        """By default, the first matrix and each next one that takes its outputs."""
        net = self.net
        weights = [np.atleast_2d(net.weights_[0])]
        for w in net.weights_[1:]:
            if w.shape[1:] != (len(weights[-1]),):
                break
            weights.append(w)
        width = weights[0].shape[1]
        senders = list(features) if len(features) == width else numbered(width)
        biased = net.has_biases() and all(b.shape == (len(w),) for w, b in zip(weights, net.biases_))
        return Wiring([senders, *(numbered(len(w)) for w in weights)], weights, net.biases_ if biased else None)

    def fields(self) -> Fields:
        net = self.net
        if (points := self.points()) is not None:
            return Fields(points, are_points=True)
        return Fields(np.atleast_2d(net.weights_[0])[:, : net.n_features_in_])

    def activity(self, x: np.ndarray) -> Curves:
        """For the picture `activity`: the units' outputs as the network settles from this row."""
        raise NotImplementedError

    def samples(self, count: int) -> Samples:
        """For the picture `samples`: lines of so many generated rows."""
        raise NotImplementedError

    def bumps(self) -> Bumps:
        """For the picture `centres`."""
        raise NotImplementedError

    def curve(self) -> str:
        """The measure in `history_` that the learning curve shows."""
        return "loss" if "loss" in self.net.history_ else "length"

    def progress(self, X: np.ndarray, y: np.ndarray | None) -> tuple[str, float]:
        """The name and the present value of the measure that an animation follows."""
        if hasattr(self.net, "classes_"):
            return "share of rows wrong", 1 - self.net.score(X, y)
        loss = self.measures(X, y)["loss"]
        return ("updates", self.net.result_.updates) if loss is None else ("loss", loss)

    def can_answer(self) -> bool:
        return not online.is_empty(self.net)

    def can_forecast(self) -> bool:
        """Whether it can continue a series from its own outputs."""
        return False

    def replay(self, X: np.ndarray, y: np.ndarray | None, steps: Sequence[int]) -> Iterator[tuple[int, Network]]:
        """Train a copy on the same rows, and yield it at each of these steps at which it can answer."""
        twin = self.net.with_settings()
        run = twin.start(X, y, copy=False)
        for step in steps[:-1]:
            run.advance(step - run.steps)
            if twin.report().can_answer():
                yield step, twin
        yield steps[-1], self.net

    # The playground

    recent_steps: ClassVar[int] = 1  # that it keeps for `excerpt`

    def limits(self) -> Iterator[Limit]:
        yield Limit("weights", self.net.n_parameters_, 50_000)

    def excerpt(self, steps: Sequence[Step], names: Sequence[str], show: Figures) -> Iterator[Block]:
        """As much of the working of the recent steps as fits beside the plane."""
        return self.working(steps, names, show)

    def note(self, X: np.ndarray) -> str:
        """A sentence on what the picture of these rows shows, if that needs explaining."""
        return ""

    def diagram(self, features: Sequence[str]) -> Wiring | None:
        """The wiring to show while it learns. A lone output is y, since a unit called 1 stands for the bias."""
        wiring = self.wiring(features)
        if wiring.names[-1] == ["1"] and not self.net.clusters:
            return wiring._replace(names=[*wiring.names[:-1], ["y"]])
        return wiring

    def cost(self) -> float:
        """About how many multiplications one answer takes."""
        return self.net.n_parameters_ + 10 * self.net.n_features_in_

    def grid_side(self) -> int:
        """The points along each side of the grid on which its regions are found."""
        return int(np.clip((8e5 / self.cost()) ** 0.5, 24, 72))
