"""Rows for the tests that take every rule."""

import numpy as np

import learnrules as lr


def suited(rule, X):
    """The rows in the form that the rule `takes`: as they are, from 0 to 1, or binary."""
    takes = lr.Network.parse(rule)[0].takes
    if takes == "numbers":
        return X
    return (X > 0).astype(float) if takes == "binary" else (1 + np.tanh(X)) / 2
