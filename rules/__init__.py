"""The learning rules. Each is one file in its family's folder, and is an attribute here: `rules.Delta`."""

from typing import Any

from .defaults import (
    Job,
    adam_rate,
    by_setting,
    described,
    enough,
    gentle_growth,
    per_unit,
    settling_epochs,
    stable_rate,
    standard_if_needed,
    unless,
)
from .errors import SettingError
from .kinds import (
    ClosedFormRule,
    Correction,
    Correlation,
    CorrelationRule,
    CreditRule,
    DistanceRule,
    DynamicRule,
    GainRule,
    ReadoutRule,
    ResonanceRule,
    Rule,
    Synapse,
    SynapticRule,
)
from .losses import Loss
from .settings import Need, setting

__all__ = [
    "ClosedFormRule", "Correction", "Correlation", "CorrelationRule", "CreditRule", "DistanceRule", "DynamicRule",
    "GainRule", "Job", "Loss", "Need", "ReadoutRule", "ResonanceRule", "Rule", "SettingError", "Synapse",
    "SynapticRule", "adam_rate", "by_setting", "described", "enough", "gentle_growth", "per_unit", "setting",
    "settling_epochs", "stable_rate", "standard_if_needed", "unless",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    for rule in Rule.catalogue().values() if name[0].isupper() else ():
        if rule.__name__ == name:
            return rule
    raise AttributeError(f"There is no rule class called {name}.")


def __dir__() -> list[str]:
    return [*__all__, *(rule.__name__ for rule in Rule.catalogue().values())]
