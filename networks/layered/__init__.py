"""Layers of units that feed forward: the single-layer and the multilayer network."""
