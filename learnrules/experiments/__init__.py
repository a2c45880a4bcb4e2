"""Runs and many runs: train and evaluate, cross-validate, sweep, compare, and explain the outcome."""

from learnrules.networks.core.separability import separability

from .comparing import compare
from .diagnosis import Diagnosis, diagnose
from .evaluation import cross_validate
from .splitting import split, spoil
from .sweeping import Sweep, sweep

__all__ = ["Diagnosis", "Sweep", "compare", "cross_validate", "diagnose", "separability", "split", "spoil", "sweep"]
