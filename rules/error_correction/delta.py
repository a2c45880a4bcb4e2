from dataclasses import dataclass

from learnrules.rules import Job, Synapse, SynapticRule, adam_rate, enough, setting, settling_epochs, standard_if_needed


@dataclass(frozen=True)
class Delta(SynapticRule):
    """The delta rule of Widrow and Hoff (LMS, Adaline): go down the gradient of the squared error.

    e is the error d − y, and f′ the slope of the output function, which is 1 for a linear unit.

    >>> import learnrules as lr
    >>> lr.network("delta").fit([[0.0], [1.0], [2.0]], [0.5, 2.5, 4.5]).weights_[0].round(3)
    array([[2.]])
    """

    def change(self, s: Synapse) -> float:
        return self.rate * s.error * s.slope * s.x

    rate: float = setting(None, "the learning rate η", above=0)

    @staticmethod
    def safe_rate(job: Job) -> float:
        """0.5 / max(‖x‖² + 1), adjusted for the output's slope, momentum and summed batches"""
        return adam_rate(job) if job.optimizer == "adam" else 0.5 / (job.power + bool(job.bias)) / job.gain

    @staticmethod
    def usual_epochs(job: Job) -> int:
        """100, or enough for 2,000 steps; fewer above 20,000 rows, or where fewer settle the slowest direction"""
        most = enough(100, 2_000, most=2_000_000)(job)
        plain = job.activation[-1].name == "linear" and job.loss.name == "squared" and job.batch_rows == 1
        spectrum = job.spectrum(job.bias is True) if plain and job.optimizer == "sgd" and not job.by_hand else None
        if spectrum is None or job.schedule != "linear" or job.momentum:
            return most
        slowest = spectrum[spectrum > 1e-12 * spectrum[0]].min(initial=1.0)
        return min(most, max(20, settling_epochs(job, slowest)))

    name = "delta"
    family = "error-correction"
    source = "Widrow and Hoff (1960), Adaptive switching circuits"
    networks = ("single-layer",)
    defaults = {"rate": safe_rate, "schedule": "linear", "scale": standard_if_needed, "epochs": usual_epochs}
