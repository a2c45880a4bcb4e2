"""The networks that the rules run on."""

from typing import Any

from learnrules.rules.errors import unknown

from .activations import Activation
from .annealing import anneal
from .base import Network
from .bidirectional import Bidirectional
from .boltzmann import Boltzmann
from .competitive import Competitive
from .estimator import usual_network
from .hopfield import Hopfield
from .memory import Memory
from .multilayer import Multilayer
from .radial_basis import RadialBasis
from .single_layer import SingleLayer

__all__ = [
    "Activation",
    "Bidirectional",
    "Boltzmann",
    "Competitive",
    "Hopfield",
    "Memory",
    "Multilayer",
    "Network",
    "RadialBasis",
    "SingleLayer",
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
