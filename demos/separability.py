"""Few Boolean functions are linearly separable, and a unit holds two random points per weight."""

from itertools import product

import matplotlib.pyplot as plt
import numpy as np
from scipy.stats import binom

import learnrules as lr

INPUTS, TRIALS, POINTS = 10, 500, np.array([15, 20, 25, 30])

print("inputs  functions  separable  published")
tables: list[tuple] = [(0,), (1,)]
shares = []
for n, published in zip((1, 2, 3, 4), (4, 14, 104, 1882)):
    X = list(product((0, 1), repeat=n))
    # Only these can be separable: both halves of the truth table are, and x1 pushes all rows the same way.
    halves = [(f, g) for f, g in product(tables, repeat=2) if np.ptp(np.subtract(f, g)) < 2]
    tables = [f + g for f, g in halves if lr.separability(X, f + g)]
    shares.append(len(tables) / 2**2**n)
    print(f"{n:6} {2**2**n:10,} {len(tables):10,} {published:10,}")

print(f"\nThe share of {TRIALS} random labellings that a unit with {INPUTS} weights and no bias can learn:")
rng, found = np.random.default_rng(0), []
for points in POINTS:
    problems = ((rng.normal(size=(points, INPUTS)), rng.choice(2, points)) for _ in range(TRIALS))
    found.append(np.mean([bool(lr.separability(rows, y, bias=False)) for rows, y in problems]))
    cover, error = binom.cdf(INPUTS - 1, points - 1, 0.5), np.sqrt(found[-1] * (1 - found[-1]) / TRIALS)
    print(f"  {points} points: {found[-1]:.3f} ± {error:.3f}, by Cover's formula {cover:.3f}")

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
left.bar_label(left.bar(["1", "2", "3", "4"], shares, color=lr.plots.COLOURS[0]), fmt="{:.1%}")
left.set(xlabel="inputs", ylabel="share that is separable", ylim=(0, 1.1))
left.set_title("Boolean functions", loc="left", weight="bold")
every = np.arange(5, 41)
right.plot(every, binom.cdf(INPUTS - 1, every - 1, 0.5), color="grey", label="Cover's formula")
right.plot(POINTS, found, "o", color=lr.plots.COLOURS[0], label="measured")
right.set(xlabel="points", ylabel="share that is separable")
right.set_title(f"Random points in {INPUTS} dimensions", loc="left", weight="bold")
right.legend()
lr.plots.present(figure, "separability.png")
