"""Hebb's rule holds about 0.138 patterns per unit; Storkey's and the pseudo-inverse hold more."""

import matplotlib.pyplot as plt
import numpy as np

import learnrules as lr

LOADS, N = np.linspace(0.1, 0.22, 13), 200
FORMULAS = {"hebb": N / (2 * np.log(N)), "storkey": N / np.sqrt(2 * np.log(N)), "pseudo-inverse": N - 1}

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")

print("The load at which half of the patterns drift away (overlap under 0.9), over 4 seeds:")
for units, colour, marker in zip((250, 500, 1000, 2000), lr.plots.COLOURS, lr.plots.MARKERS):
    kept = np.empty((4, len(LOADS)))
    for seed in range(len(kept)):
        X, net = lr.dataset(f"patterns:units={units},load={LOADS[-1]},seed={seed}").X, lr.Hopfield("hebb")
        for column, more in enumerate(np.split(X, np.round(LOADS[:-1] * units).astype(int))):
            ends = net.partial_fit(more).predict(X[:25])
            kept[seed, column] = np.mean((ends * X[:25]).mean(axis=1) > 0.9)
    halves = [np.interp(0.5, np.sort(shares), LOADS[::-1]) for shares in kept]
    print(f"  {units:4} units  {np.mean(halves):.3f} ± {np.std(halves, ddof=1):.3f}")
    left.plot(LOADS, kept.mean(axis=0), color=colour, marker=marker, label=f"{units} units")
print("As the net grows, the edge sharpens and moves toward 0.138.")

print(f"\nThe patterns that are stable to the last bit, in {N} units at each rule's published capacity:")
for (rule, formula), colour, marker in zip(FORMULAS.items(), lr.plots.COLOURS, lr.plots.MARKERS):
    counts = sorted({10, 30, 40, 80, 100, 150, round(formula)})
    stable = np.empty((10, len(counts)))
    for seed, column in np.ndindex(stable.shape):
        X = lr.dataset(f"patterns:units={N},n={counts[column]},seed={seed}").X
        stable[seed, column] = lr.Hopfield(rule, update="sync", sweeps=1).fit(X).score(X)
    there = stable[:, counts.index(round(formula))]
    print(f"  {rule:15} {there.mean():6.1%} ± {there.std(ddof=1):.1%} of {round(formula)}")
    right.plot(counts, stable.mean(axis=0), color=colour, marker=marker, label=rule)
    right.axvline(formula, color=colour, linestyle=":")

left.axvline(0.138, color="grey", linestyle=":")
left.set(xlabel="patterns per unit (dotted: 0.138)", ylabel="share with overlap over 0.9")
left.set_title("Hebb's rule, with small errors allowed", loc="left", weight="bold")
left.legend()
right.set(xlabel="patterns (dotted: published capacity)", ylabel="share that is stable")
right.set_title(f"Without error, in {N} units", loc="left", weight="bold")
right.legend(loc=(0.55, 0.4))
lr.plots.present(figure, "hopfield-capacity.png")
