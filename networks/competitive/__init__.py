"""Prototypes that compete for each row, perhaps on a lattice."""
