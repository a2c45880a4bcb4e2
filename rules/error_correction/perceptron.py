from dataclasses import dataclass

from learnrules.rules import Job, SettingError, Synapse, SynapticRule, described, enough, setting


@dataclass(frozen=True)
class Perceptron(SynapticRule):
    """Rosenblatt's perceptron: after a mistake, move the boundary toward the row that it got wrong.

    It stops after an epoch without a mistake, which must come if a line separates the classes.

    >>> import learnrules as lr
    >>> lr.network("perceptron").fit(*lr.dataset("and")).predict([[1, 1], [1, 0]])
    array([1, 0])
    """

    def change(self, s: Synapse) -> float:
        if self.form == "target":
            return self.rate * (s.y != s.d) * s.d * s.x
        return self.rate * (s.d - s.y) * s.x

    rate: float = setting(1.0, "the learning rate η", above=0)
    form: str = setting(
        "error", "learn from the error, or from the ±1 target on a mistake", choices=("error", "target")
    )

    def check(self, job: Job) -> None:
        if self.form == "target" and job.coding == "binary":
            raise SettingError("form=target learns nothing from a target of 0. Use ±1 targets (coding=bipolar).")

    name = "perceptron"
    family = "error-correction"
    source = "Rosenblatt (1958), The perceptron: a probabilistic model for information storage and organization"
    networks = ("single-layer",)
    defaults = {
        "activation": "step",
        "coding": described(
            "binary, or bipolar for form=target", lambda job: "bipolar" if job.form == "target" else None
        ),
        "stop": "converged",
        "epochs": enough(100, most=2_000_000),
    }
    textbook = {"epochs": 10}
