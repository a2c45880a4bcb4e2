"""Methods that a network has only under some settings, such as `predict_proba`."""

from collections.abc import Callable
from typing import Any


class offered_if:
    """A method that exists only where a test holds, so that `hasattr` tells the truth."""

    def __init__(self, test: Callable[[Any], bool], needs: str) -> None:
        self.test, self.needs = test, needs

    def __call__(self, method: Callable) -> Any:
        self.method, self.__doc__ = method, method.__doc__
        return self

    def __get__(self, network: Any, owner: Any = None) -> Any:
        if network is not None and not self.test(network):
            raise AttributeError(f"{self.method.__name__} needs {self.needs}.")
        return self.method.__get__(network, owner)


def classifies(network: Any) -> bool:
    """Whether a network classifies or, before it is fitted, may."""
    if network.__sklearn_is_fitted__():
        return hasattr(network, "classes_")
    return not network.recurrent and network.resolved()[1].get("task", "classify") == "classify"


def has_yes_no_outputs(network: object) -> bool:
    """Whether a fitted network classifies several outputs, each by itself."""
    return hasattr(network, "target_levels_") and not hasattr(network, "classes_")
