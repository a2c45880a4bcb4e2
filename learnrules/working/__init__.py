"""Shows the working: traces of a run, the catalogue of rules, and the command that makes a run."""

from .trace import Trace
from .tracing import trace

__all__ = ["Trace", "trace"]
