"""Stochastic binary units with symmetric links: Boltzmann machines, and simulated annealing."""
