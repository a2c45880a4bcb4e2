"""A Hopfield net has stable states that nobody stored, and keeps a memory in spite of noise."""

import matplotlib.pyplot as plt
import numpy as np

import learnrules as lr

stored = np.array([[1 if bit == "+" else -1 for bit in row] for row in ("--+-+--+", "-----+--", "-++--+-+")])
figure, panels = plt.subplots(1, 3, figsize=(11, 4), layout="constrained", width_ratios=(1, 1, 2))

for ax, diagonal, published in (panels[0], True, 14), (panels[1], False, 6):
    net = lr.Hopfield("hebb", diagonal=diagonal, tie="high").fit(stored)
    states, name = net.fixed_points(), f"{'With' if diagonal else 'Without'} self-connections"
    print(f"{name}, 3 patterns of 8 units make {len(states)} fixed points (published: {published}).")
    ax.pcolormesh(states, cmap="Greys", vmin=-1.3, vmax=1, edgecolors="white")
    ax.set_yticks(np.arange(len(states)) + 0.5, [result.outcome for result in net.recall(states)])
    ax.set(xticks=[], ylim=(14, 0), aspect="equal", frame_on=False)
    ax.set_title(name, loc="right", weight="bold")

overlaps = np.empty((100, 20))
for seed in range(len(overlaps)):
    X = lr.dataset(f"patterns:n=7,units=200,seed={seed}").X
    net, state = lr.Hopfield("hebb", temperature=0.5, order="random", sweeps=50).fit(X), X[:1]
    for leg in range(overlaps.shape[1]):
        state = net.set_params(random_state=20 * seed + leg).predict(state)
        overlaps[seed, leg] = np.mean(state * X[0])
means = overlaps.mean(axis=1)
print("\nWith 7 patterns in 200 units at T = 0.5, over 1,000 sweeps from a stored pattern and 100 seeds,")
print(f"the overlap with it is {means.mean():.3f} ± {means.std() / 10:.3f} (published: about 0.90).")
lost = np.sum(overlaps[:, -1] < 0.5)
print(f"The median is {np.median(means):.3f}; {lost} runs have lost the pattern by the end.")

sweeps = 50 * np.arange(1, 21)
panels[2].plot(sweeps, overlaps[:20].T, color=lr.plots.COLOURS[5], linewidth=0.7)
panels[2].plot(sweeps, overlaps.mean(axis=0), color="black", linewidth=2, label="mean of 100 runs")
panels[2].set(xlabel="sweeps", ylabel="overlap with the pattern")
panels[2].set_title("At T = 0.5: the first 20 runs", loc="left", weight="bold")
panels[2].legend()
lr.plots.present(figure, "hopfield-states.png")
