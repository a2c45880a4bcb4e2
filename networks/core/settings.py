"""Every setting that a network can take. Each kind of network names those that it does."""

import dataclasses
from typing import Any

from learnrules.networks.engine.epochs import ORDERS
from learnrules.networks.layered.activations import Activation
from learnrules.rules import Loss
from learnrules.rules.schedules import SCHEDULES, listed
from learnrules.rules.settings import Need, Setting, matrix

from . import readers
from .named_measures import read_measures
from .readers import MOST_UNITS
from .weighting import read_class_weight


def _choice(default: str | None, help: str, *choices: str) -> Setting:
    return Setting(default, help, choices=choices)


SETTINGS: dict[str, Setting] = {
    # Every network
    "task": _choice(None, "what the targets are; left out, it follows from them", "classify", "regress", "autoencode"),
    "scale": _choice(
        "none", "how the data are scaled, from the training rows", "none", "center", "standard", "minmax", "unit"
    ),
    "validation": Setting(0.0, "the share of the rows that is held out to watch", float, low=0, below=1),
    "split": _choice(
        None, "which rows are held out: random ones, or the last; left out, the last of a series", "random", "blocks"
    ),
    "measures": Setting(None, "further measures, such as mae or error-rate", read_measures, example="their names"),
    "random_state": Setting(0, "the seed of all random numbers", int, low=0, below=2**63),
    # Training by steps
    "schedule": Setting("constant", "how the rate falls", listed, SCHEDULES, example="a rate for each epoch"),
    "factor": Setting(0.9, "multiplies the rate each epoch on the exponential schedule", float, above=0, high=1),
    "epochs": Setting(100, "the most passes through the rows; 0 only runs the given weights", int, low=0, high=10**9),
    "max_steps": Setting(None, "the most steps", int, low=1, high=10**15),
    "stop": Setting(
        "none",
        "when to stop early",
        readers.level,
        ("none", "converged", "validation"),
        example="a level of any measure (sse:0.04, errors:1%, accuracy:0.95)",
    ),
    "monitor": Setting(
        None, "what stop=validation watches, if not the loss", readers.measure_name, example="a measure"
    ),
    "patience": Setting(10, "the epochs without a lower validation loss that stop=validation waits", int, low=1),
    "order": _choice("shuffle", "the order of the rows", *ORDERS),
    "batch": Setting(1, "the rows in one step", int, ("all",), low=1),
    "reduce": _choice("mean", "how a batch's changes are combined", "mean", "sum"),
    "init": Setting(
        "zeros",
        "the starting weights",
        readers.distribution,
        ("zeros", "uniform", "normal", "xavier", "he", "samples", "unit", "responsive"),
        example="uniform(LOW,HIGH) or normal(MEAN,SD)",
    ),
    "weights": Setting(
        None,
        "starting weights, a row for each receiving unit",
        readers.weights,
        example='a table for each layer ("1 2; 3 4")',
    ),
    "biases": Setting(None, "starting biases", readers.biases, example='numbers for each layer ("0.5 -1")'),
    "bounds": Setting(
        None, "clips the weights after each step", readers.bounds, example='the least and the most ("0 1")'
    ),
    # Layers
    "hidden": Setting(
        (16,), "the sizes of the hidden layers", readers.layer_sizes, example=f"sizes (16-16) up to {MOST_UNITS:,}"
    ),
    "units": Setting(
        (1,), "the number of units", readers.units, example=f"a number or a lattice (10x10), up to {MOST_UNITS:,}"
    ),
    "activation": Setting(
        "linear",
        "the units' function; with hidden layers theirs, one for all or one each",
        readers.activations,
        example="an activation's name",
    ),
    "output": Setting(None, "the function of the last layer", Activation.build, example="an activation's name"),
    "loss": Setting("squared", "what training lowers", Loss.build, example="a loss's name"),
    "bias": Setting(
        True,
        "whether units have a bias: fixed is not trained, midway lies between the classes",
        readers.bias,
        ("fixed", "midway"),
        example="true or false",
    ),
    "threshold": Setting(None, "θ, in place of a starting bias of −θ", float),
    "coding": _choice("bipolar", "outputs of 0 and 1, or of −1 and +1", "binary", "bipolar"),
    "tie": _choice("low", "the output at a net input of 0", "low", "high", "zero"),
    "dead_zone": Setting(0.0, "a step unit's output is 0 where the net input is within ± this", float, low=0),
    "optimizer": _choice("sgd", "plain descent, or Adam", "sgd", "adam"),
    "momentum": Setting(0.0, "the share of the last Δw that is added; for Adam, β₁", float, low=0, below=1),
    "l1": Setting(0.0, "adds l1·Σ|w| to a batch's mean loss, or its sum under reduce=sum", float, low=0),
    "l2": Setting(0.0, "adds ½·l2·Σw² to a batch's mean loss, or its sum under reduce=sum", float, low=0),
    "dropout": Setting(0.0, "the share of hidden units that each training row silences", float, low=0, below=1),
    "noise": Setting(0.0, "the standard deviation of noise added to training inputs", float, low=0),
    "shift": Setting(0, "the most pixels by which a training image is moved", int, low=0, high=1000),
    "image": Setting(
        None,
        "the shape of the images to shift, if they are not square",
        readers.units,
        example="rows x columns (28x28)",
    ),
    "class_weight": Setting(
        "none",
        "how much each class's rows count",
        read_class_weight,
        ("none", "balanced"),
        example='weights ("a=1 b=4")',
    ),
    "keep": _choice("last", "which weights training ends with", "last", "best"),
    "memory": Setting(200, "the steps that a running mean spans", int, low=1, high=10**7),
    # Distances
    "k": Setting(1, "how many neighbours vote", int, low=1, high=10**7),
    "metric": _choice("euclidean", "the measure of distance", "euclidean", "manhattan", "cosine", "hamming"),
    "centres": Setting(
        "competitive",
        "where the bumps are put: by competitive learning, on some or all rows, on an even grid, or as given",
        matrix,
        ("competitive", "samples", "all", "even"),
        example='a row for each centre ("0 0; 1 1")',
    ),
    "readout": _choice("least-squares", "how the output layer learns", "least-squares", "delta"),
    "normalize": Setting(False, "keep each unit's weights at length 1", bool),
    "conscience": Setting(
        0.0, "handicaps units that win too often; 1 leaves none dead", readers.strength, low=0, example="a number"
    ),
    "labels": Setting(None, "the class of each unit", readers.labels, example='labels ("a a b")'),
    "topology": _choice("grid", "the lattice of a map", "line", "ring", "grid", "hex", "torus"),
    "radius": Setting(None, "the neighbourhood's radius in the first epoch", float, low=0),
    "final_radius": Setting(None, "its radius in the last epoch", float, low=0),
    "radius_schedule": _choice(None, "the radius falls by equal steps, or by equal factors", "linear", "exponential"),
    "radius_factor": Setting(None, "multiplies the radius each epoch", float, above=0, high=1),
    # Recurrent networks
    "diagonal": Setting(False, "keep each unit's connection to itself", bool),
    "update": _choice("async", "recall by one unit at a time, or by all at once", "async", "sync"),
    "sequence": Setting(
        None, "the order in which units are visited", readers.sequence, example='units from 1 ("3 1 2")'
    ),
    "temperature": Setting(0.0, "the temperature T at which units are sampled", float, low=0),
    "sweeps": Setting(100, "the most passes through the units in a recall", int, low=1, high=10**7),
    "links": Setting(
        "full",
        "which units are linked; restricted links visible to hidden only",
        matrix,
        ("full", "restricted"),
        example="a table of 0 and 1",
    ),
    "sampling": _choice("anneal", "how the correlations are found", "anneal", "exact", "contrastive"),
    "annealing": Setting(
        "geometric",
        "how the temperature falls",
        readers.temperatures,
        ("geometric", "linear"),
        example='temperatures ("20x2 15x2 10")',
    ),
    "samples": Setting(10, "the sweeps over which correlations are counted", int, low=1, high=10**6),
    "chains": Setting(None, "the runs of each phase for each row", int, low=1, high=10**5),
    "persistent": Setting(False, "let the free chains go on from step to step", bool),
    "flip": Setting(
        None,
        "the chances that a training row's on bit, and an off bit, is flipped",
        readers.chances,
        example='a chance, or two ("0.15 0.05")',
    ),
}

EVERY = "task scale validation split measures random_state"
STEPWISE = "schedule factor epochs max_steps stop patience monitor order init weights"

TARGETS = Need("targets", lambda job: job.teacher)
CLASSES = Need("classes", lambda job: job.classes)
RATE = Need("a rule that has a rate", lambda job: "rate" in job.rule.settings(), fixed=True)
RATE_ACTS = Need("a rate that acts", lambda job: all(need.met(job) for need in job.rule.settings()["rate"].needs))
NO_WEIGHTS = Need("a run without given weights", lambda job: not job.weights)
BIAS = Need("bias=true or bias=fixed", lambda job: job.bias in (True, "fixed"))
LATER_EPOCHS = Need(
    "more than one epoch", lambda job: job.piece or job.epochs != 1 or job.schedule not in ("exponential", "inverse")
)
SHARED_NEEDS = {
    "task": [TARGETS],
    "schedule": [RATE, RATE_ACTS, LATER_EPOCHS],
    "factor": [RATE, RATE_ACTS, Need("schedule=exponential", lambda job: job.schedule == "exponential"), LATER_EPOCHS],
    "patience": [Need("stop=validation", lambda job: job.stop == "validation")],
    "monitor": [Need("stop=validation", lambda job: job.stop == "validation")],
    "split": [
        Need(
            "rows that are no sequence, since that is always split in blocks",
            lambda job: not job.network.sequential,
            True,
        ),
        Need("a network that holds rows out", lambda job: not job.network.settings["validation"].needs, True),
        Need("a share of validation or test rows", lambda job: job.validation and job.all.validation is None),
    ],
    "measures": [Need("at least one epoch", lambda job: getattr(job, "epochs", 1) != 0)],
    "init": [NO_WEIGHTS],
}


def never(words: str) -> Need:
    """For a setting that has only one value on some kind of network."""
    return Need(words, lambda job: False, fixed=True)


def changed(name: str, **changes: Any) -> Setting:
    return dataclasses.replace(SETTINGS[name], **changes)


def settings(names: str, main: str, needs: dict[str, list[Need]], **own: Setting) -> dict[str, Setting]:
    """The settings of a kind of network: those of every network, those named, and its `own`.

    `main` names the chief ones. `needs` says what each needs on this kind of network in order to act.
    """
    found = {name: SETTINGS[name] for name in f"{names} {EVERY}".split()} | own
    return {
        name: dataclasses.replace(
            declared, main=name in main.split(), needs=(*needs.get(name, ()), *SHARED_NEEDS.get(name, ()))
        )
        for name, declared in found.items()
    }
