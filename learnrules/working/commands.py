"""The command line and the Python code that make a given run."""

from collections.abc import Sequence
from typing import Any

from learnrules.export import typed_setting
from learnrules.networks import Network, network
from learnrules.reserved import TAKEN
from learnrules.rules import plugins
from learnrules.rules.settings import plain

from .shell import quoted


def flags(settings: dict[str, Any]) -> list[str]:
    words = []
    for name, value in settings.items():
        for part in value if name in ("weights", "biases") else [] if value is None else [value]:
            words += ["--" + ("seed" if name == "random_state" else name.replace("_", "-")), typed_setting(name, part)]
    return words


def chosen(net: Network) -> tuple[str, dict[str, Any]]:
    """The rule's name, and every setting that was given and acts."""
    rule = net.resolved()[0]
    usual = type(network(rule)) is type(net)
    origins = getattr(net, "origins_", {})
    acting = {name: value for name, value in net.given().items() if origins.get(name) != "unused"}
    return getattr(rule, "name", type(rule).__name__), ({} if usual else {"network": net.name}) | acting


def _program() -> list[str]:
    return ["learnrules", *(word for path in plugins.sources for word in ("--plugin", path))]


def command(verb: str, net: Network, data: Sequence[str]) -> str:
    """`data` holds the words that name the data and say how it is read."""
    name, settings = chosen(net)
    in_spec = [
        f"{key}={typed_setting(key, settings.pop(key))}" for key in sorted(TAKEN & {*net.own_given()} & {*settings})
    ]
    rule = f"{name}:{','.join(in_spec)}" if in_spec else name
    return " ".join(map(quoted, [*_program(), *verb.split(), rule, *data, *flags(settings)]))


def recall_command(net: Network, words: Sequence[str]) -> str:
    """`words` name the patterns and the probes."""
    name, settings = chosen(net)
    settings.pop("network", None)
    return " ".join(map(quoted, [*_program(), "recall", "--rule", name, *flags(settings), *words]))


def call(net: Network) -> str:
    """The Python that makes this network."""
    name, settings = chosen(net)
    given = "".join(f", {key}={plain(value)!r}" for key, value in settings.items())
    return f"lr.network({name!r}{given})"


def code(net: Network, data: str) -> str:
    """`data` is Python that gives X, y."""
    loads = "".join(f"lr.load_plugin({path!r})\n" for path in plugins.sources)
    return (
        f"import learnrules as lr\n\n{loads}X, y = {data}\nnet = {call(net)}\nnet.fit(X, y)\n"
        "print(lr.diagnose(net, X, y))\n"
    )
