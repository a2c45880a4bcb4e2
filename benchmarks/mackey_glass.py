"""The test RMSE on Mackey-Glass of the default reservoir, and of reservoirpy at the same size.

python benchmarks/mackey_glass.py
"""

import numpy as np
from reservoirpy.nodes import Reservoir, Ridge

import learnrules as lr

TRAIN, TEST, SEEDS = 2000, 500, range(5)
PEERS = [{}, {"lr": 0.5, "sr": 0.9}, {"lr": 0.3, "sr": 1.25}]  # its default reservoir, and two leaky ones
RIDGES = [1e-7, 1e-9]


def ours(X, y, units, seed):
    return lr.network("reservoir", hidden=units, seed=seed).fit(X, y).predict


def peer(X, y, units, seed, ridge, **settings):
    return (Reservoir(units, seed=seed, **settings) >> Ridge(ridge=ridge)).fit(X, y[:, None], warmup=100).run


def error(train, horizon, units, **settings):
    """The median over the seeds."""
    X, y = map(np.array, lr.dataset(f"mackey-glass:n={TRAIN + TEST},horizon={horizon}"))
    answers = [np.ravel(train(X[:TRAIN], y[:TRAIN], units, seed, **settings)(X[TRAIN:])) for seed in SEEDS]
    return np.median(np.sqrt(np.mean((np.array(answers) - y[TRAIN:]) ** 2, axis=1)))


if __name__ == "__main__":
    print("| Steps ahead | Units | Ours | reservoirpy's default reservoir | Its best of six settings |")
    for horizon in (1, 10):
        for units in (100, 500):
            peers = [error(peer, horizon, units, ridge=ridge, **settings) for settings in PEERS for ridge in RIDGES]
            found = [error(ours, horizon, units), min(peers[: len(RIDGES)]), min(peers)]
            print(f"| {horizon} | {units} | " + " | ".join(f"{value:.1e}" for value in found) + " |", flush=True)
