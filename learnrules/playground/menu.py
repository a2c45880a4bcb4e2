"""What the page offers: every rule and data set, with a control for each declared setting."""

from collections.abc import Mapping
from typing import Any

from learnrules.data import BUILTIN
from learnrules.data.letters import LETTERS
from learnrules.experiments.setup import needs_target
from learnrules.export import typed_setting
from learnrules.networks import Activation, Network
from learnrules.rules import Loss, Rule, plugins
from learnrules.rules.settings import Setting, split_spec
from learnrules.working.catalogue import describe, described

from . import limits
from .experiments import DATA, READING
from .recall import remembering

NOT_SHOWN = ("measures", "class_weight")  # the page shows neither further measures nor weighted arithmetic


def control(name: str, declared: Setting, default: Any, main: bool = True) -> dict[str, Any]:
    """A `closed` control takes only its choices. Any other takes text, and suggests them."""
    named = {"activation": Activation, "output": Activation, "loss": Loss}
    choices = [*declared.choices, *(named[name].catalogue() if name in named else ())]
    switch = declared.kind is bool or declared.example == "true or false"
    return {
        "name": name,
        "help": f"{declared.help.rstrip('.')}: {declared.describe()}".removeprefix(": "),
        "choices": ["true", "false", *choices] if switch else choices,
        "closed": switch or declared.kind is None,
        "default": "default" if default is None else typed_setting(name, default),
        "main": main,
        "formula": declared.example == "a formula",
    }


def controls(declared: Mapping[str, Setting]) -> list[dict[str, Any]]:
    return [control(name, setting, setting.default) for name, setting in declared.items()]


def _rule(about: dict[str, Any]) -> dict[str, Any]:
    """A rule with its controls on each network that can run it. The usual network comes first."""
    rule, networks = Rule.find(about["name"])(), {}
    for kind in dict.fromkeys([about["network"], *about["networks"]]):
        declared = Network.known[kind].settings | rule.settings()
        networks[kind] = [
            control(name, declared[name], None if one["derived"] else one["default"], one["main"])
            for name, one in describe(f"{rule.name}:network={kind}")["settings"].items()
            if name not in NOT_SHOWN
        ]
    formula = about["formula"] if "w" in Network.known[about["network"]].supplies else None
    return {key: about[key] for key in ("name", "family", "summary")} | {
        "formula": formula and f"Δw = {formula}",
        "controls": networks,
        "learns": [kind for kind in networks if not Network.known[kind].recurrent],
        "taught": needs_target(Network.known[about["network"]](rule)),
        "remembers": remembering(rule),
    }


def menu() -> dict[str, Any]:
    rules = list(described())
    broken = {about["name"]: about["summary"] for about in rules if "broken" in about} | plugins.failures
    return {
        "rules": [_rule(about) for about in rules if "broken" not in about],
        "other_names": {name: split_spec(spec)[0] for name, spec in Rule.other_names.items()},
        "broken": [{"name": name, "error": error} for name, error in broken.items()],
        "data": {name: controls(BUILTIN[name].settings) for name in DATA},
        "reading": controls(READING),
        "letters": {name: "".join("01"[pixel == "#"] for pixel in rows) for name, rows in LETTERS.items()},
        "most": {
            "bytes": limits.FILE_BYTES,
            "table": limits.TABLE,
            "points": limits.POINTS,
            "patterns": limits.PATTERNS,
            "runs": limits.SIDE_BY_SIDE,
        },
    }
