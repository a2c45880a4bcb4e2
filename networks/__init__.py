"""The networks that the rules run on."""

from typing import Any

from learnrules.rules.errors import unknown

from .belief.network import Belief
from .boltzmann.annealing import anneal
from .boltzmann.machine import Boltzmann
from .competitive.counterpropagation import Counterpropagation
from .competitive.network import Competitive
from .core.estimator import usual_network
from .core.network import Network
from .dynamic.hamming import Hamming
from .dynamic.network import Dynamic
from .hopfield.bidirectional import Bidirectional
from .hopfield.hopfield import Hopfield
from .layered.activations import Activation
from .layered.multilayer import Multilayer
from .layered.single_layer import SingleLayer
from .memory.memory import Memory
from .memory.radial_basis import RadialBasis
from .memory.windows import Windows
from .recursive.network import AdaptiveFilter
from .resonance.network import Resonance
from .sequences.elman import SimpleRecurrent
from .sequences.reservoir import EchoState

__all__ = [
    "Activation",
    "AdaptiveFilter",
    "Belief",
    "Bidirectional",
    "Boltzmann",
    "Competitive",
    "Counterpropagation",
    "Dynamic",
    "EchoState",
    "Hamming",
    "Hopfield",
    "Memory",
    "Multilayer",
    "Network",
    "RadialBasis",
    "Resonance",
    "SimpleRecurrent",
    "SingleLayer",
    "Windows",
    "anneal",
    "network",
]


def network(rule: Any, network: str | None = None, **settings: Any) -> Any:
    """A rule on its usual network, or on the one named. `rule` is a name, a spec or an instance."""
    chosen, spec = Network.parse(rule)
    name = network or spec.get("network")
    if name is not None and name not in Network.known:
        raise unknown("network", name, Network.known)
    return (Network.known[name] if name else usual_network(chosen))(rule, **settings)
