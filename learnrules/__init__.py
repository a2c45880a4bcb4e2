"""A simulator of the classic neural learning rules that shows its working.

>>> import learnrules as lr
>>> X, y = lr.dataset("and")
>>> lr.network("perceptron").fit(X, y).score(X, y)
1.0
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import rules
from .data import Dataset, load_graph, load_patterns, tapped
from .data import load as dataset
from .experiments import Diagnosis, Sweep, compare, cross_validate, diagnose, separability, split, spoil, sweep
from .networks import (
    Activation,
    Bidirectional,
    Boltzmann,
    Competitive,
    Hopfield,
    Memory,
    Multilayer,
    Network,
    RadialBasis,
    SingleLayer,
    anneal,
    network,
)
from .networks.files import load
from .rules import (
    ClosedFormRule,
    Correlation,
    CorrelationRule,
    CreditRule,
    DistanceRule,
    Loss,
    Rule,
    Synapse,
    SynapticRule,
    paired_losses,
    setting,
)
from .rules.errors import DataError, DivergedError, LearnRulesError, PluginError, SettingError
from .rules.plugins import load_plugin
from .working import Trace, trace

if TYPE_CHECKING:
    from . import plots

__all__ = [
    "Activation", "Bidirectional", "Boltzmann", "ClosedFormRule", "Competitive", "Correlation", "CorrelationRule",
    "CreditRule", "DataError", "Dataset", "Diagnosis", "DistanceRule", "DivergedError", "Hopfield",
    "LearnRulesError", "Loss", "Memory", "Multilayer", "Network", "PluginError", "RadialBasis", "Rule",
    "SettingError", "SingleLayer", "Sweep", "Synapse", "SynapticRule", "Trace", "activation", "anneal", "compare",
    "cross_validate", "dataset", "diagnose", "load", "load_graph", "load_patterns", "load_plugin", "loss",
    "network", "paired_losses", "plots", "rules", "separability", "setting", "split", "spoil", "sweep", "tapped",
    "trace",
]  # fmt: skip

activation, loss = Activation.build, Loss.build


def __getattr__(name: str) -> Any:
    if name == "plots":  # matplotlib is slow to import
        return import_module(".plots", __name__)
    raise AttributeError(f"module 'learnrules' has no attribute {name!r}")
