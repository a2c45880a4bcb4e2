"""The nearest neighbour errs at most twice as often as the best rule; more voters close the gap."""

import matplotlib.pyplot as plt
import numpy as np
from scipy.stats import norm

import learnrules as lr

VOTERS = [1, 3, 9, 27, 81]

errors = np.empty((10, len(VOTERS)))
for seed in range(len(errors)):
    rng = np.random.default_rng(seed)
    y = rng.choice([-1, 1], 10_000)
    X = rng.normal(y, 1)[:, None]  # unit Gaussians at −1 and +1
    for column, k in enumerate(VOTERS):
        errors[seed, column] = 1 - lr.network("knn", k=k).fit(X[:5000], y[:5000]).score(X[5000:], y[5000:])

bayes = norm.cdf(-1)
bound = 2 * bayes * (1 - bayes)
limit = norm.expect(lambda x: 1 / (1 + np.exp(2 * x)), loc=1, lb=-10, ub=10)  # the neighbour's class differs
means, spreads = errors.mean(axis=0), errors.std(axis=0, ddof=1)

print(f"Two classes overlap, so that the best possible rule errs on {bayes:.4f} of all points.")
print(f"Cover and Hart: with enough data one neighbour errs on {limit:.4f}, under their bound of {bound:.4f}.")
print(f"\nTest error over {len(errors)} seeds, with 5,000 points stored:")
for k, mean, spread in zip(VOTERS, means, spreads):
    print(f"  k = {k:2}   {mean:.4f} ± {spread:.4f}")

figure, (*maps, ax) = plt.subplots(1, 3, figsize=(13, 4), layout="constrained")
moons = lr.dataset("moons:noise=0.3")
for panel, k in zip(maps, (1, 27)):
    lr.plots.boundary(lr.network("knn", k=k).fit(*moons), moons, ax=panel)
    panel.set_title(f"k = {k} on noisy moons", loc="left", weight="bold")
ax.errorbar(VOTERS, means, spreads, marker="o", color=lr.plots.COLOURS[0])
for level, name in (bound, "bound for k = 1"), (limit, "limit for k = 1"), (bayes, "Bayes error"):
    ax.axhline(level, color="grey", linestyle="--")
    ax.text(2, level - 0.007, name)
ax.set(xscale="log", xlabel="neighbours k", ylabel="test error", ylim=(0.14, 0.28))
ax.set_xticks(VOTERS, map(str, VOTERS))
ax.minorticks_off()
ax.set_title("Two overlapping Gaussians", loc="left", weight="bold")
lr.plots.present(figure, "memory-based.png")
