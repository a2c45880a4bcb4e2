"""Recurrent networks with real-valued states and fixed weights, which run from a probe."""
