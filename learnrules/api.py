"""The public names, all of which are attributes of `learnrules`."""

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
from .networks.core.files import load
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

__all__ = [
    "Activation", "Bidirectional", "Boltzmann", "ClosedFormRule", "Competitive", "Correlation", "CorrelationRule",
    "CreditRule", "DataError", "Dataset", "Diagnosis", "DistanceRule", "DivergedError", "Hopfield",
    "LearnRulesError", "Loss", "Memory", "Multilayer", "Network", "PluginError", "RadialBasis", "Rule",
    "SettingError", "SingleLayer", "Sweep", "Synapse", "SynapticRule", "Trace", "activation", "anneal", "compare",
    "cross_validate", "dataset", "diagnose", "load", "load_graph", "load_patterns", "load_plugin", "loss",
    "network", "paired_losses", "rules", "separability", "setting", "split", "spoil", "sweep", "tapped",
    "trace",
]  # fmt: skip

activation, loss = Activation.build, Loss.build
