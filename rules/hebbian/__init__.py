"""Hebbian learning: a connection grows when the units at its two ends are active together."""
