"""Each stored pattern disturbs the others: the one-step error of a Hopfield net."""

import matplotlib.pyplot as plt
import numpy as np

import learnrules as lr

UNITS, SEEDS, COUNTS = 120, 100, [12, 24, 48, 70, 100, 120]
PUBLISHED = {
    False: [0.00050, 0.01147, 0.05579, 0.09456, 0.13647, 0.15866],
    True: [0.00015, 0.00313, 0.01278, 0.01850, 0.02181, 0.02230],
}

figure, ax = plt.subplots(figsize=(7, 4.5), layout="constrained")
print(f"The share of stored bits that one update flips, with {UNITS} units (mean of {SEEDS} seeds ± its error)")
for (diagonal, published), colour, marker in zip(PUBLISHED.items(), lr.plots.COLOURS, lr.plots.MARKERS):
    name = f"{'with' if diagonal else 'without'} self-connections"
    print(f"\n{name.capitalize()}:")
    means = []
    for count, expected in zip(COUNTS, published):
        samples = (lr.dataset(f"patterns:n={count},units={UNITS},seed={seed}").X for seed in range(SEEDS))
        errors = [lr.Hopfield("hebb", diagonal=diagonal, tie="high").fit(X).one_step_error(X) for X in samples]
        means.append(np.mean(errors))
        error = np.std(errors) / SEEDS**0.5
        print(f"  {count:3} patterns  {means[-1]:.5f} ± {error:.5f}   published {expected:.5f}")
    ax.plot(COUNTS, published, color="grey", label="published" if diagonal else None, zorder=1)
    ax.plot(COUNTS, means, marker, color=colour, label=name)

print("\nA self-connection hides errors: it votes for whatever state its unit has, stored or not.")
ax.set(xlabel="stored patterns", ylabel="share of bits flipped")
ax.set_title(f"One-step error with {UNITS} units", loc="left", weight="bold")
ax.legend()
lr.plots.present(figure, "hopfield-errors.png")
