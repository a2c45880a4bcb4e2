import functools
from dataclasses import dataclass

from learnrules.rules import Job, Need, Synapse, SynapticRule, per_unit, setting
from learnrules.rules.expressions import function_of


def _checked(text: object) -> str:
    function_of(str(text))
    return str(text)


def _uses_rate(job: Job) -> bool:
    return "rate" in function_of(job.rule.expression).__code__.co_names


@dataclass(frozen=True)
class Custom(SynapticRule):
    """Your own rule, typed as a formula for Δw. Left out, it is Oja's.

    The formula is arithmetic on `rate` and on what a connection sees: w, x, y, d, net, error and so on. It takes
    their symbols too, such as η, e and ȳ, and the functions abs, sign, sqrt, exp, log, tanh, min, max and pow.

    >>> import learnrules as lr
    >>> lr.network("custom", expression="η·(d − y)·x").fit([[1.0], [2.0]], [0.5, 1.5]).predict([[3.0]]).round(1)
    array([2.5])
    """

    def change(self, s: Synapse) -> float:
        return function_of(self.expression)(self, s)

    expression: str = setting("rate * y * (x - y * w)", "the formula for Δw", kind=_checked, example="a formula")
    rate: float = setting(None, "the learning rate η", above=0, needs=(Need("rate in the expression", _uses_rate),))

    @property
    def may_be_undefined(self) -> bool:
        return any(part in self.expression for part in ("/", "log", "sqrt", "pow"))

    def methods(self) -> type:
        return _with_formula(self.expression)

    @staticmethod
    def usual_rate(job: Job) -> float:
        """0.5 / max(‖x‖² + 1); 1 / N in a recurrent network"""
        return per_unit(job) if job.recurrent else 0.5 / (job.power + 1)

    @staticmethod
    def usual_epochs(job: Job) -> int:
        """enough for 10,000 steps; 1 in a recurrent network"""
        return 1 if job.recurrent else max(2, min(500, 10_000 // job.steps_per_epoch))

    @staticmethod
    def usual_schedule(job: Job) -> str:
        """linear, if the formula has a rate"""
        return "linear" if _uses_rate(job) else "constant"

    name = "custom"
    source = "Your own; the default is Oja (1982), A simplified neuron model as a principal component analyzer"
    defaults = {"rate": usual_rate, "schedule": usual_schedule, "epochs": usual_epochs}


@functools.lru_cache(256)
def _with_formula(expression: str) -> type:
    """A step calls the formula itself, since a compiled loop cannot look it up."""
    return type("Custom", (Custom,), {"change": function_of(expression), "__module__": __name__})
