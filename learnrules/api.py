"""The public names, all of which are attributes of `learnrules`."""

from importlib import import_module
from typing import TYPE_CHECKING

from . import rules
from .data import Dataset, load_graph, load_patterns, tapped
from .data import load as dataset
from .experiments import Diagnosis, Sweep, compare, cross_validate, diagnose, separability, split, spoil, sweep
from .networks import (
    Activation,
    AdaptiveFilter,
    Belief,
    Bidirectional,
    Boltzmann,
    Competitive,
    Counterpropagation,
    Dynamic,
    EchoState,
    Hamming,
    Hopfield,
    Memory,
    Multilayer,
    Network,
    RadialBasis,
    Resonance,
    SimpleRecurrent,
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
from .networks.core.named_measures import measure
from .networks.core.report import Report
from .networks.core.runs import Step
from .networks.core.standing import Standing
from .rules import (
    ClosedFormRule,
    Correction,
    Correlation,
    CorrelationRule,
    CreditRule,
    DistanceRule,
    DynamicRule,
    GainRule,
    Loss,
    ReadoutRule,
    ResonanceRule,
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

if TYPE_CHECKING:
    from .teaching.checking import Check, check
    from .teaching.generation import exercise

__all__ = [
    "Activation", "AdaptiveFilter", "Belief", "Bidirectional", "Boltzmann", "Case", "Change", "Check", "ClosedFormRule",
    "Competitive", "Correction", "Correlation", "CorrelationRule", "Counterpropagation", "CreditRule", "DataError",
    "Dataset", "Diagnosis", "DistanceRule", "DivergedError", "Dynamic", "DynamicRule", "EchoState", "Figures",
    "Finding", "GainRule", "Hamming", "Heading", "Hopfield", "Job", "LearnRulesError", "Loss", "Marks", "Memory",
    "Multilayer", "Network", "PluginError", "RadialBasis", "ReadoutRule", "Report", "Resonance", "ResonanceRule",
    "Rule", "Setting", "SettingError", "SimpleRecurrent", "SingleLayer", "Standing", "Step", "Sweep", "Synapse",
    "SynapticRule", "Table", "Trace", "Windows", "Wiring", "activation", "anneal", "check", "compare", "cross_validate",
    "dataset", "diagnose", "exercise", "load", "load_graph", "load_patterns", "load_plugin", "loss", "measure",
    "network", "paired_losses", "rules", "separability", "setting", "split", "spoil", "sweep", "tapped", "trace",
]  # fmt: skip

activation, loss = Activation.build, Loss.build

TEACHING = {"Check": "checking", "check": "checking", "exercise": "generation"}  # each name's module


def __getattr__(name: str) -> object:
    """The names for teaching are imported when they are first used."""
    if name not in TEACHING:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".teaching.{TEACHING[name]}", __package__), name)
