from dataclasses import dataclass

from learnrules.rules import Synapse, SynapticRule, described, setting


@dataclass(frozen=True)
class Elman(SynapticRule):
    """Elman's simple recurrent network, trained by backpropagation through time.

    The state is h(t) = tanh(U·x(t) + W·h(t−1) + b), and the output is y(t) = V·h(t) + c.
    An output has δ(t) = d(t) − y(t). A hidden unit has δ(t) = (Σ V·δ(t) + Σ W·δ(t+1))·(1 − h(t)²), from the outputs
    now and from the hidden units one step later. In the formula, x is whatever the connection carried at time t.
    The changes of `batch` successive rows are combined, and the error goes back no further than the first of them.
    With batch=1 that is Elman's own training, in which h(t−1) is a fixed context.

    >>> import learnrules as lr
    >>> X, y = lr.dataset("xor-stream")
    >>> right = lr.network("elman").fit(X, y).predict(X) == y
    >>> bool(right[1::3].mean() > 0.99)  # the rows whose target is the XOR of the last two bits
    True
    """

    def change(self, s: Synapse) -> float:
        return self.rate * s.delta * s.x

    rate: float = setting(None, "the learning rate η", above=0)

    name = "elman"
    family = "error-correction"
    source = "Elman (1990), Finding structure in time"
    networks = ("simple-recurrent",)
    defaults = {
        "rate": described("0.08 / √hidden units", lambda job: 0.08 / job.hidden[0] ** 0.5),
        "schedule": "linear",
        "optimizer": "adam",
    }
    textbook = {"rate": 0.1}
