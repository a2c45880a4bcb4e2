"""A perceptron needs far fewer updates than Novikoff's bound, and more points make it more exact."""

import matplotlib.pyplot as plt
import numpy as np

import learnrules as lr

RUNS = 1000
PUBLISHED = {10: "about 10 updates and 0.107", 100: "110 to 120 updates and 0.013"}

gate = lr.dataset("and")
most = max(lr.network("perceptron", random_state=seed).fit(*gate).result_.updates for seed in range(100))
print(f"On AND, 100 random orders need at most {most} updates. The bound is {lr.separability(*gate).bound}.")

print(f"\nPoints labelled by a random line, {RUNS:,} runs (mean ± its standard error):")
figure, ax = plt.subplots(figsize=(7, 4.5), layout="constrained")
rng = np.random.default_rng(0)
for (n, published), colour, marker in zip(PUBLISHED.items(), lr.plots.COLOURS, lr.plots.MARKERS):
    updates, wrong, bounds = np.empty((3, RUNS))
    for run in range(RUNS):
        (a, b), X = rng.uniform(-1, 1, (2, 2)), rng.uniform(-1, 1, (n + 1000, 2))
        y = np.sign((X - a) @ [a[1] - b[1], b[0] - a[0]])  # the side of the line through a and b
        net = lr.network(
            "perceptron", form="target", tie="zero", order="misclassified", epochs=10**5, random_state=run
        ).fit(X[:n], y[:n])
        updates[run], wrong[run] = net.result_.updates, 1 - net.score(X[n:], y[n:])
        bounds[run] = lr.separability(X[:n], y[:n]).bound or np.nan
    print(f"  {n} points: {updates.mean():.1f} ± {updates.std() / RUNS**0.5:.1f} updates", end=" ")
    print(f"(median {np.median(updates):g}), and {wrong.mean():.4f} ± {wrong.std() / RUNS**0.5:.4f}", end=" ")
    print(f"of new points wrong\n    published: {published}; runs over the bound: {(updates > bounds).sum()}")
    ax.loglog(bounds, updates, marker, color=colour, markersize=3, markeredgewidth=0, label=f"{n} points")

ax.plot([1, 1e4], [1, 1e4], color="grey", label="the bound")
ax.set(xlabel="Novikoff's bound (R/γ)²", ylabel="updates until no point is wrong")
ax.set_title("The narrower the margin, the more updates", loc="left", weight="bold")
ax.legend(markerscale=2)
lr.plots.present(figure, "convergence.png")
