"""Shows the working: traces of a run, the catalogue of rules, and the command that makes a run."""

from .trace import Trace, trace

__all__ = ["Trace", "trace"]
