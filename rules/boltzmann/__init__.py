"""Boltzmann learning: make a stochastic network, running free, show the correlations of the data."""
