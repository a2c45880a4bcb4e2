"""The changes that a diagnosis tries on a layered network, beside the usual ones."""

from collections.abc import Iterator

from learnrules.networks.core.changes import Change, other_seeds, usual_changes
from learnrules.networks.core.job import Job
from learnrules.rules.formula import analyse

from .layers import output_of


def of_one_layer(job: Job) -> Iterator[Change]:
    if not job.teacher:  # any other scaling would change the axes that it is to find
        yield from (change for change in usual_changes(job) if "scale" not in change.settings)
        if job.scale in ("none", "minmax") and job.rule.seeks in ("axis", "axes"):
            offset = (job.X.mean(axis=0) ** 2).sum() > 0.1 * job.X.var(axis=0).sum()
            yield Change({"scale": "center"}, "inputs that are not centred", 1.5 if offset else 0.2)
        yield from other_seeds(job, "its random start", 0.3)
        return
    yield from usual_changes(job)
    if job.bias is not True and "bias" not in job.given:
        yield Change({"bias": True}, "the untrained bias", 0.4)
    corrects = analyse(job.rule).corrects
    if not corrects and "epochs" not in job.unused and job.task != "autoencode":
        yield Change({"rule": "delta"}, "the rule, which does not reduce an error", 0.7)
    if corrects and output_of(job).threshold and job.keep == "last":
        yield Change({"keep": "best"}, "ending with its last weights, and not its best", 0.9)
    if corrects and job.classes and not output_of(job).threshold:
        yield Change({"rule": "perceptron"}, "the rule, which does not seek a separating line", 0.58)
    if "init" not in job.unused and job.init != "zeros":
        yield from other_seeds(job, "its random start (a local minimum)", 0.3)


def of_many_layers(job: Job) -> Iterator[Change]:
    """A network of a few hidden units often ends in a local minimum, so other seeds come before a larger one."""
    yield from usual_changes(job)
    if "activation" in job.given and job.activation[0].name == "linear" and job.task != "autoencode":
        yield Change({"activation": None}, "the linear activation", 2.2)
    if job.weights:
        return
    few = 1 < sum(job.hidden) <= 8
    yield from other_seeds(job, "its random start (a local minimum)", 1.0 if few else 0.4)
    if job.task != "autoencode":
        wider = tuple(4 * units for units in job.hidden) or (16,)
        yield Change({"hidden": wider}, "too simple a model", 0.52)
        if len(job.hidden) == 1:
            yield Change({"hidden": (2 * job.hidden[0],) * 2}, "too simple a model", 0.48)
