"""Several networks on the same axes, and the names that tell them apart in a legend."""

from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from learnrules.data import Dataset
from learnrules.export import typed_setting
from learnrules.networks import Network

from .style import marked
from .subject import rule_of

GROUP = "network"  # marks the one artist that stands for each network


def networks_on(ax: Axes) -> int:
    return len(marked(ax, GROUP))


def remember(ax: Axes, artist: Artist, name: str, score: str = "") -> list[tuple[Artist, str]]:
    """Note that this artist stands for a network. Returns a legend's entry for each network so far."""
    artist.set(gid=GROUP, label=f"{name}\n{score}")
    artists = marked(ax, GROUP)
    names, scores = zip(*(drawn.get_label().rsplit("\n", 1) for drawn in artists))
    words = [f"{name}: {score}" if score else name for name, score in zip(told_apart(names), scores)]
    return list(zip(artists, words))


def shared_title(what: str, data: Dataset) -> str:
    """For several networks on the same axes."""
    return f"{what} on {data.title}" if data.title else what


def described(net: Network) -> str:
    """The rule and the settings that it was given, which tell it from another network on the same axes."""
    given = [name for name, origin in net.origins_.items() if origin == "given" and name in net.settings_]
    shown = [name for name in given if name not in ("task", "weights", "biases", "measures")]
    return ", ".join([rule_of(net), *(f"{name}={typed_setting(name, net.settings_[name])}" for name in shown)])


def told_apart(names: Sequence[str]) -> list[str]:
    """Such descriptions, without the settings that they share. If their rules all differ, the rules are enough."""
    parts = [name.split(", ") for name in names]
    rules = [words[0] for words in parts]
    needless = set.intersection(*map(set, parts))
    if len(set(rules)) == len(rules):
        needless = {word for words in parts for word in words if "=" in word}
    return [", ".join([words[0], *(word for word in words[1:] if word not in needless)]) for words in parts]
