"""The command line and the Python code that make a given run."""

from collections.abc import Sequence
from typing import Any

from learnrules.export import typed_setting
from learnrules.networks import Network, network
from learnrules.networks.base import plain
from learnrules.rules import plugins

from .shell import quoted


def flags(settings: dict[str, Any]) -> list[str]:
    words = []
    for name, value in settings.items():
        for part in value if name in ("weights", "biases") else [] if value is None else [value]:
            words += ["--" + ("seed" if name == "random_state" else name.replace("_", "-")), typed_setting(name, part)]
    return words


def chosen(net: Network) -> tuple[str, dict[str, Any]]:
    """The rule's name, and every setting that was given."""
    rule, given = net.resolved()
    name = getattr(rule, "name", type(rule).__name__)
    usual = type(network(rule)) is type(net)
    return name, ({} if usual else {"network": net.name}) | rule.changed() | given


def command(verb: str, net: Network, data: Sequence[str]) -> str:
    """`data` holds the words that name the data and say how it is read."""
    name, settings = chosen(net)
    files = [word for path in plugins.sources for word in ("--plugin", path)]
    return " ".join(map(quoted, ["learnrules", *files, *verb.split(), name, *data, *flags(settings)]))


def code(net: Network, data: str) -> str:
    """`data` is Python that gives X, y."""
    name, settings = chosen(net)
    given = "".join(f", {key}={plain(value)!r}" for key, value in settings.items())
    loads = "".join(f"lr.load_plugin({path!r})\n" for path in plugins.sources)
    return (
        f"import learnrules as lr\n\n{loads}X, y = {data}\nnet = lr.network({name!r}{given})\nnet.fit(X, "
        "y)\nprint(lr.diagnose(net, X, y))\n"
    )
