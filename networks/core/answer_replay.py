"""The replay of a network that only answers: each probe is a step, and a row holds the outputs for it."""

from collections.abc import Iterator, Sequence

import numpy as np

from learnrules.rules.errors import SettingError

from .blocks import Block, Figures
from .replay import Array, Replay, Slip, State, limited, names_of

OTHER_SETTINGS = [  # the slip, the setting and its value, and what a student did
    ("tie", "tie", "high", "You gave the high output at a net input of 0."),
    ("tie", "tie", "low", "You gave the low output at a net input of 0."),
    ("tie", "tie", "zero", "You gave the output 0 at a net input of 0."),
    ("coding", "coding", "binary", "You used the outputs 0 and 1."),
    ("coding", "coding", "bipolar", "You used the outputs −1 and +1."),
    ("winner", "k", 1, "You asked only the nearest neighbour."),
    ("winner", "metric", "euclidean", "You used the Euclidean distance."),
    ("winner", "metric", "manhattan", "You used the Manhattan distance."),
]


class AnswerReplay(Replay):
    def prepare(self) -> None:
        if self.probes is None:
            raise SettingError('This exercise has no updates to mark. Give rows to answer, as in --probe "1 0; 0 1".')
        self.run.finish()
        self.records = limited(self.net.report().probes(self.probes), 1)
        outputs = [np.ravel(one.y if "layers" in one or "answer" not in one else one.answer) for one in self.records]
        if outputs[0].dtype.kind not in "biuf":
            raise SettingError("Only numbers can be marked, and these answers are names. Number the classes.")
        self.answer = np.array(outputs, float)
        if self.net.clusters and self.net.target_shape_ is None:
            self.answer += 1  # as a trace counts the winners
        self.shapes = [self.answer[0].shape]
        self.columns = names_of("y", [self.answer[0]])
        nothing = np.zeros(len(self.columns))
        self.start = State(nothing, {}, nothing)
        self.per_epoch = self.most_steps = len(self.answer)

    def step(self, k: int, state: State, *, item: int | None = None) -> State:
        return state._replace(values=self.answer[k])

    def working(self, steps: range, inputs: Sequence[str], show: Figures) -> Iterator[Block]:
        return self.net.report().answers(self.records[steps.start : steps.stop], show)

    def leeway(self, k: int, state: State, decimals: int) -> Array:
        """Each output adds up rounded numbers, times the weights of the last layer."""
        whole = np.array_equal(self.answer, self.answer.round())
        last = np.abs(self.net.weights_[-1])
        return np.full(len(self.columns), 0.0 if whole else last.shape[1] + 2 * last.sum(axis=1).max())

    def common_slips(self) -> Iterator[Slip]:
        for slip, name, value, words in OTHER_SETTINGS:
            if self.acts(name) and self.net.settings_[name] != value:
                yield self.under(slip, words, **{name: value})
        if self.net.has_biases() and not self.run.steps and any(b.any() for b in self.net.biases_):
            zeros = [np.zeros_like(b) for b in self.net.biases_]
            yield self.under("no-bias", "You left out the bias.", biases=zeros, threshold=None)._replace(settings={})
