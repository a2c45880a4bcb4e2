"""What the code says of each rule: its formula, its settings with their defaults, and its source."""

import copy
import inspect
import textwrap
from collections.abc import Iterator
from typing import Any

from learnrules.export import typed_setting
from learnrules.networks import Activation, Network, network
from learnrules.networks.core.blocks import Block, Code, Heading, Table
from learnrules.reserved import TAKEN
from learnrules.rules import Loss, Rule
from learnrules.rules.errors import LearnRulesError
from learnrules.rules.formula import in_symbols, source
from learnrules.rules.kinds import FAMILIES
from learnrules.rules.settings import split_spec

STATED = ("task", "coding", "schedule", "batch", "optimizer", "output", "loss", "bias", "diagonal", "links")


def in_force(net: Network) -> dict[str, Any]:
    """The settings of a fitted network that a reader must know: the main ones, and any that were given or derived."""
    settings, declared = net.settings_, net.declared()
    names = [*net.rule_.settings(), *(name for name in declared if declared[name].main and name != "random_state")]
    names += [*STATED, *net.report().stated_settings(), *net.given()]
    names += [name for name in ("scale", "l2") if settings.get(name) not in ("none", 0)]
    acting = [name for name in names if settings.get(name) is not None and net.origins_[name] != "unused"]
    return {name: settings[name] for name in acting if (name, settings[name]) != ("optimizer", "sgd")}


def ordered() -> list[type[Rule]]:
    """Every rule, family by family."""
    rules = Rule.catalogue().values()
    return sorted(rules, key=lambda rule: ([*FAMILIES, rule.family].index(rule.family), rule.name))


def _summary(kind: type) -> str:
    return (inspect.cleandoc(vars(kind).get("__doc__") or "").splitlines() or [""])[0].removeprefix(f"{kind.__name__}(")


def describe(rule: Any) -> dict[str, Any]:
    """A rule on its network, as plain data. A default that is derived is given in words."""
    net = network(rule)
    chosen = net.resolved()[0]
    settings = {}
    for name, declared in net.job().offered().items():
        own = getattr(chosen, name) if name in chosen.settings() else None
        options = (own, net.given().get(name), chosen.defaults.get(name), net.defaults.get(name), declared.default)
        default = next((value for value in options if value is not None), None)
        derived = callable(default)
        if derived:
            default = default.__doc__ or "derived from the data"
        settings[name] = {
            "default": default,
            "derived": derived,
            "values": declared.describe(),
            "help": declared.help,
            "choices": declared.choices,
            "own": name in chosen.settings(),
            "main": declared.main or name in chosen.settings(),
        }
    whole = copy.copy(chosen)  # with the terms that a setting of zero switches off
    vars(whole).update({name: 1.0 for name in chosen.settings() if type(getattr(chosen, name)) is float})
    doc = inspect.cleandoc(vars(type(chosen)).get("__doc__") or "").partition(">>>")[0].strip()
    return {
        "name": chosen.name,
        "family": chosen.family,
        "other_names": other_names(chosen.name),
        "network": net.name,
        "networks": [kind for kind, known in Network.known.items() if not known.misfit(chosen)],
        "supervised": net.supervised,
        "summary": _summary(type(chosen)),
        "about": doc,
        "formula": in_symbols(chosen),
        "full_formula": in_symbols(whole),
        "code": source(chosen),
        "source": "" if "source" in chosen.settings() else chosen.source,
        "settings": settings,
    }


def described() -> Iterator[dict[str, Any]]:
    """Every rule. One that is broken says so, and hides no other."""
    for rule in ordered():
        try:
            yield describe(rule.name)
        except LearnRulesError as error:
            yield {
                "name": rule.name,
                "family": rule.family,
                "network": "",
                "formula": None,
                "summary": str(error),
                "broken": True,
            }


def other_names(name: str) -> list[str]:
    """Those that the books use for a rule, and that no plug-in has taken."""
    known = Rule.catalogue()
    return [other for other, spec in Rule.other_names.items() if split_spec(spec)[0] == name and other not in known]


def _formula_cell(rule: dict[str, Any]) -> str:
    if "broken" in rule:
        return rule["summary"]
    learns = getattr(Rule.catalogue()[rule["name"]], "formula", "") == "change"
    return rule["formula"] if rule["formula"] and learns else f"see `rules {rule['name']}`"


def overview() -> Iterator[Block]:
    lines, family = [], None
    for rule in described():
        heading, family = "" if rule["family"] == family else rule["family"], rule["family"]
        lines.append([heading, rule["name"], _formula_cell(rule), ", ".join(other_names(rule["name"]))])
    yield Table(["family", "rule", "Δw", "other names"], lines)
    yield from textwrap.wrap("Activations: " + ", ".join(Activation.catalogue()), 100)
    yield from textwrap.wrap("Losses: " + ", ".join(Loss.catalogue()), 100, break_on_hyphens=False)
    yield "`learnrules rules NAME` gives the formula, the settings and the source of each."


def page(name: str) -> Iterator[Block]:
    """A rule, an activation or a loss."""
    functions = Activation.catalogue() | Loss.catalogue()
    if name in functions and name not in Rule.catalogue():
        yield Heading(f"{name}: {_summary(functions[name])}")
        for key, declared in functions[name].settings().items():
            yield f"{name}({key}={typed_setting(key, declared.default)}): {declared.help}"
        return
    rule = describe(name)
    yield Heading(f"{rule['name']} ({rule['family']}), on: {', '.join(rule['networks'])}")
    yield from ["", *rule["about"].splitlines(), ""]
    learns = "w" in Network.known[rule["network"]].supplies
    yield Code(
        "\n".join(f"Δw = {text}" for text in dict.fromkeys([rule["formula"], rule["full_formula"]]))
        if rule["formula"] and learns
        else rule["code"]
    )
    if rule["other_names"]:
        yield from ["", f"Other names: {', '.join(rule['other_names'])}"]
    if rule["source"]:
        yield from ["", f"Source: {rule['source']}"]
    yield from settings_page(rule)


def settings_page(rule: dict[str, Any]) -> Iterator[Block]:
    """The settings that can act on a described rule, the main ones first."""
    for main, title in ((True, "Main settings, with their defaults"), (False, "More settings")):
        chosen = {key: about for key, about in rule["settings"].items() if about["main"] == main}
        yield from [Heading(title)] if chosen else []
        for key, about in chosen.items():
            default = "not set" if about["default"] is None else typed_setting(key, about["default"])
            flag = "--seed" if key == "random_state" else "--" + key.replace("_", "-")
            yield f"  {rule['name']}:{key}={default}" if about["own"] and key in TAKEN else f"  {flag}: {default}"
            text = "; ".join(filter(None, [about["help"], about["values"]]))
            yield from textwrap.wrap(text, 100, initial_indent=" " * 6, subsequent_indent=" " * 6)
