"""What the Elman net and the reservoir share: a state that goes on from row to row, and continuing a series."""

import copy
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from learnrules.networks.core import scaling
from learnrules.networks.core.job import Job
from learnrules.networks.core.limits import require_memory
from learnrules.networks.core.outputs import LinearOutputs
from learnrules.networks.core.settings import changed
from learnrules.networks.core.starts import need_shape
from learnrules.networks.core.words import counted
from learnrules.networks.engine.choice import CALL, CELL
from learnrules.networks.engine.jit import frozen
from learnrules.rules import described
from learnrules.rules.errors import DataError, DivergedError, SettingError
from learnrules.rules.settings import Setting

from .forward import Hidden, forward, hidden_layer, kernel

OPENING = 32  # the first training rows, by which the training sequence is known again
BLOCK = 2**19  # the states that are held at a time, in numbers
RUNAWAY = 2  # a forecast has run away once it is so many times the range of the targets outside that range
AHEAD = Setting(kind=int, low=1, high=10**6)
TASK = changed("task", choices=("classify", "regress"))
LAYERS = (
    "a row for each hidden unit, of the inputs",
    "a row for each hidden unit, of the hidden units",
    "a row for each output, of the hidden units",
)


def _off_scale(job: Job) -> bool:
    X, y = job.raw
    numbers = job.task == "regress" and y is not None and y.dtype.kind in "iuf"
    return scaling.off_scale(X) or (numbers and scaling.off_scale(y.reshape(len(y), -1)))


def find_feedback(X: np.ndarray, y: np.ndarray) -> np.ndarray | None:
    """For each input, the column of the row before that it repeats, among the targets and then the inputs.

    None if some input repeats none, so that the network's answers cannot supply the next row.
    """
    if y.dtype.kind not in "biuf":
        return None
    earlier = np.column_stack([y[:1000], X[:1000]])[:-1]
    found = []
    for column in X[1:1000].T:
        likely = np.flatnonzero((earlier[:8] == column[:8, None]).all(axis=0))
        source = next((k for k in likely if np.array_equal(earlier[:, k], column)), None)
        if source is None:
            return None
        found.append(source)
    return np.array(found)


class Sequential(LinearOutputs):
    """`weights_` holds U, W and V, and `biases_` those of the hidden units and of the outputs.

    Rows to answer are taken to follow the training rows, and start from the state that those left. Rows that begin
    as the training rows did start from a state of zeros, as in training. `after` names the earlier rows instead.
    """

    sequential = True
    defaults = LinearOutputs.defaults | {
        "scale": described(
            "standard for data far from unit size or from zero, unless weights are given; else none",
            lambda job: "standard" if "weights" not in job.given and job.rows > 1 and _off_scale(job) else "none",
        )
    }

    def _layer(self) -> Hidden:
        return hidden_layer(self.weights_[0], self.weights_[1], self.biases_[0], 1.0)

    def _shapes(self) -> tuple[list[tuple[int, ...]], list[tuple[int, ...]]]:
        hidden, outputs = self._using.hidden[0], self._output_units()
        if np.shape(self.state_.get("h", 0)) != (hidden,):
            raise DataError(f"The network's arrays do not fit together: its state needs {hidden} numbers.")
        return [(hidden, self.n_features_in_), (hidden, hidden), (outputs, hidden)], [(hidden,), (outputs,)]

    # Setting up

    def _implied(self, job: Job, name: str) -> Any:
        """Given weights set the number of hidden units."""
        return len(job.weights[0]) if name == "hidden" and job.weights else None

    def _draw(self, job: Job, hidden: int) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Starting weights and biases."""
        raise NotImplementedError

    def _create(self, job: Job) -> None:
        if len(job.hidden) != 1:
            raise SettingError(f"{job.title} has one hidden layer. Give its size, such as hidden=20.")
        hidden = job.hidden[0]
        require_memory(64 * hidden * (hidden + job.inputs), f"{hidden:,} recurrent units", "Use fewer.")
        weights, biases = self._draw(job, hidden)
        if job.weights:
            if len(job.weights) not in ((2, 3) if job.teacher else (3,)):
                raise SettingError(
                    'weights needs the tables "U | W | V": input, recurrent and output. Training can find V.'
                )
            for layer, given in enumerate(job.weights):
                weights[layer] = need_shape(f"Table {layer + 1} of weights", given, weights[layer].shape, LAYERS[layer])
            biases = [np.zeros_like(b) for b in biases]
        if len(job.biases or ()) > 2:
            raise SettingError('biases needs "b" or "b | c": those of the hidden units, and of the outputs.')
        for layer, given in enumerate(job.biases or ()):
            biases[layer] = need_shape(f"Layer {layer + 1} of biases", given, biases[layer].shape, "one for each unit")
        self.weights_ = [w.copy() for w in weights]
        self.biases_ = [b.copy() for b in biases]
        self.state_["h"] = np.zeros(hidden)
        self.state_["opening"] = np.zeros((0, job.inputs))

    def _note_rows(self, job: Job) -> None:
        """Keep the first training rows and the last one, and how each row follows from the one before."""
        state, (X, y) = self.state_, job.raw
        state["opening"] = np.vstack([state["opening"], job.X[:OPENING]])[:OPENING]
        state["last"] = X[-1].astype(float)
        if not job.continues or len(X) > 2:
            state.pop("feedback", None)
            if len(X) > 2 and (feedback := find_feedback(X, y)) is not None:
                state["feedback"] = feedback
        if "feedback" in state:
            state["last_target"] = np.ravel(y[-1]).astype(float)
            extremes = [*state.get("range", ()), np.min(y), np.max(y)]
            state["range"] = np.array([min(extremes), max(extremes)], float)

    # Answering

    def first_state(self, X: np.ndarray) -> np.ndarray:
        """The state before these scaled rows.

        A few rows of bits may equal the first training rows by chance, so those must match in full.
        """
        opening = self.state_["opening"]
        count = min(len(X), len(opening))
        repeats = count > 0 and np.array_equal(X[:count], opening[:count])
        if repeats and (count == len(opening) or len(np.unique(opening, axis=0)) == len(opening)):
            return np.zeros_like(self.state_["h"])
        return self.state_["h"]

    def _passes(self, X: np.ndarray, state: np.ndarray) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """Block by block: which rows, their net inputs, and their states. The next block overwrites the net inputs."""
        layer = self._layer()
        rows = min(len(X), max(256, BLOCK // len(state)))
        net = np.empty((rows, len(state)))
        compiled = kernel().choose(len(X) * (20 * CALL + layer.w.size * CELL), len(X) * len(state) // 16)
        for first in range(0, len(X), rows):
            x = frozen(np.ascontiguousarray(X[first : first + rows], float))
            h = np.empty((len(x) + 1, len(state)))
            h[0] = state
            kernel()(compiled, layer, x, net[: len(x)], h)
            state = h[-1]
            yield slice(first, first + len(x)), net[: len(x)], h[1:]

    def _last_state(self, X: np.ndarray, state: np.ndarray) -> np.ndarray:
        for _, _, h in self._passes(X, state):
            state = h[-1].copy()
        return state

    def _read_out(self, h: np.ndarray) -> np.ndarray:
        return np.einsum("tj,kj->tk", h, self.weights_[2]) + self.biases_[1]

    def _outputs(self, X: np.ndarray) -> np.ndarray:
        return np.vstack([self._read_out(h) for _, _, h in self._passes(X, self.first_state(X))])

    def states(self, X: Any) -> np.ndarray:
        """The hidden units' state after each row."""
        X = self._admit(X)
        require_memory(16 * len(X) * len(self.state_["h"]), "The states", "Ask for fewer rows at a time.")
        return np.vstack([h for _, _, h in self._passes(X, self.first_state(X))])

    def after(self, X: Any = None) -> Self:
        """A copy whose next rows follow these ones. Without rows, a copy that starts from a state of zeros."""
        self._require_fitted()
        twin = copy.copy(self)
        twin.state_ = self.state_ | {"h": np.zeros_like(self.state_["h"]), "opening": self.state_["opening"][:0]}
        twin.state_.pop("last", None)
        twin.state_.pop("last_target", None)
        if X is not None:
            seen = self._admit(X)
            twin.state_["h"] = self._last_state(seen, self.first_state(seen))
            twin.state_["last"] = self._admit(X, scale=False)[-1].copy()
        return twin

    steadier = "train it with other settings"  # the cure of a forecast that runs away

    def can_forecast(self) -> bool:
        """Whether its answers can be fed back as its next inputs."""
        return "feedback" in self.state_ and not hasattr(self, "target_levels_")

    def forecast(self, steps: int, X: Any = None, y: Any = None) -> np.ndarray:
        """Continue the series from the network's own outputs, after the rows X or else after the training rows.

        The result is the answers to so many further rows. The first of those rows holds the last target or, where X
        comes without y, the answer to its last row. A series that runs away raises a DivergedError.
        """
        answers = self.course(steps, X, y)
        if len(answers) < int(steps):
            low, high = self.state_["range"]
            raise DivergedError(
                f"From its own outputs the series runs away after {counted(len(answers), 'step')}, far from the range "
                f"of the training targets ({low:.3g} to {high:.3g}). Ask for fewer steps, or {self.steadier}."
            )
        return answers

    def course(self, steps: int, X: Any = None, y: Any = None) -> np.ndarray:
        """As `forecast`, but it ends early where the series runs away."""
        steps = AHEAD.read("the number of steps ahead", steps)
        net = self if X is None else self.after(X)
        net._require_fitted()
        if not net.can_forecast():
            raise DataError(
                "This network cannot continue a series, since its training targets were not the next row's inputs. "
                "Train it on that one column, with --taps 1 --features COLUMN --target COLUMN, or lr.tapped(series, 1)."
            )
        if "last" not in net.state_:
            raise DataError("There is no series to continue. Give its rows so far.")
        layer, row = net._layer(), net.state_["last"]
        h = np.tile(net.state_["h"], (2, 1))
        last_target = net.state_.get("last_target") if y is None else np.asarray(y, float)[-1]
        answers = [net._answer(h[1:]) if last_target is None else last_target]
        low, high = net.state_["range"]
        room = RUNAWAY * (high - low or abs(high) or 1)
        for _ in range(steps):
            row = np.append(answers[-1], row)[net.state_["feedback"]]
            h[0] = h[1]
            forward(layer, scaling.scaled(row[None], net._using.scale, net.scaling_), np.empty_like(h[1:]), h)
            answers.append(net._answer(h[1:]))
            if not low - room <= answers[-1].min() <= answers[-1].max() <= high + room:
                return np.concatenate(answers[1:])[:-1]
        return np.concatenate(answers[1:])

    def _answer(self, h: np.ndarray) -> np.ndarray:
        return scaling.unscaled(self._answers(self._read_out(h)), self.target_scaling_)
