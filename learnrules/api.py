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
    Windows,
    anneal,
    network,
)
from .networks.core.blocks import Figures, Heading, Table
from .networks.core.case import Case, Finding
from .networks.core.changes import Change
from .networks.core.drawing import Marks, Wiring
from .networks.core.files import load
from .networks.core.job import Job
from .networks.core.report import Report
from .networks.core.runs import Step
from .networks.core.standing import Standing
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
from .rules.settings import Setting
from .working import Trace, trace

__all__ = [
    "Activation", "Bidirectional", "Boltzmann", "Case", "Change", "ClosedFormRule", "Competitive", "Correlation",
    "CorrelationRule", "CreditRule", "DataError", "Dataset", "Diagnosis", "DistanceRule", "DivergedError", "Figures",
    "Finding", "Heading", "Hopfield", "Job", "LearnRulesError", "Loss", "Marks", "Memory", "Multilayer", "Network",
    "PluginError", "RadialBasis", "Report", "Rule", "Setting", "SettingError", "SingleLayer", "Standing", "Step",
    "Sweep", "Synapse", "SynapticRule", "Table", "Trace", "Windows", "Wiring", "activation", "anneal", "compare",
    "cross_validate", "dataset", "diagnose", "load", "load_graph", "load_patterns", "load_plugin", "loss", "network",
    "paired_losses", "rules", "separability", "setting", "split", "spoil", "sweep", "tapped", "trace",
]  # fmt: skip

activation, loss = Activation.build, Loss.build
