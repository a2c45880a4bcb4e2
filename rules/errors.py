"""The errors that a user can cause. Each message names the cause and the cure."""

import difflib
from collections.abc import Iterable


class LearnRulesError(ValueError):
    """Anything that the user can put right."""


class SettingError(LearnRulesError):
    """An unknown name, a value out of range, or settings that do not go together."""


class DataError(LearnRulesError):
    """Data or a file that cannot be used as it is."""


class PluginError(LearnRulesError):
    """A plug-in that does not load, or whose formula fails."""


class DivergedError(LearnRulesError):
    """Weights that grew without bound."""


class NotFittedError(LearnRulesError, AttributeError):
    """A network that was asked for an answer before it learned."""


def unknown(what: str, name: object, known: Iterable[str]) -> SettingError:
    """The error for a name that is not among the `known` ones."""
    names = list(known)
    close = difflib.get_close_matches(str(name).lower(), names, n=1)
    hint = f" Did you mean {close[0]}?" if close else ""
    return SettingError(f"Unknown {what} {name!r}.{hint} Choose from: {', '.join(names) or 'none'}.")
