"""The 4-2-4 encoder of 1985: by annealing alone, two hidden units invent a binary code."""

import matplotlib.pyplot as plt
import numpy as np

import learnrules as lr

RUNS, LIMIT = 250, 5000

X = np.hstack([np.eye(4), np.eye(4)])  # the same unit is on in both visible groups
group = np.array([0, 0, 0, 0, 1, 1, 1, 1, 2, 2])
links = group[:, None] + group != 1  # everything but the first group to the second

cycles = []
for seed in range(RUNS):
    net = lr.network(
        "boltzmann",
        hidden=2,
        links=links.astype(int),
        coding="binary",
        init="zeros",
        annealing="20x2 15x2 12x2 10x4",
        samples=10,
        chains=2,
        flip=(0.15, 0.05),
        form="sign",
        rate=2,
        epochs=LIMIT,
        random_state=seed,
    )
    run = net.start(X)
    while not run.done:
        run.advance(1)
        w, b = net.weights_[0][8:], net.biases_[0][8:]
        fields = X @ w[:, :8].T + b
        # What the hidden states 00, 01, 10 and 11 take off the energy, with each pattern clamped:
        gains = fields @ [[0, 0, 1, 1], [0, 1, 0, 1]] + [0, 0, 0, w[0, 9]]
        best = gains == gains.max(axis=1, keepdims=True)
        if best.sum() == 4 and best.any(axis=0).all():
            cycles.append(run.steps)
            break

low, median, high = np.percentile(cycles, [25, 50, 75])
print(f"{len(cycles)} of {RUNS} runs find four different codes within {LIMIT:,} cycles (published: all).")
print(f"The median is {median:g} learning cycles (published: 110), with quartiles {low:g} and {high:g}.")
print(f"The longest takes {max(cycles):,} (published: 1,810).")
print("The codes of the last run:", *(f"{code:02b}" for code in best.argmax(axis=1)))

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.3), layout="constrained")
left.hist(cycles, np.geomspace(10, LIMIT, 28).tolist(), color=lr.plots.COLOURS[0])
left.axvline(110, color="black", linestyle="--", label="published median")
left.set(xscale="log", xlabel="cycles until four codes appear", ylabel="runs")
left.set_title(f"{RUNS} runs", loc="left", weight="bold")
left.locator_params(axis="y", integer=True)
left.legend()
lr.plots.hinton(net, ax=right).set_title("The weights of the last run", loc="left", weight="bold", pad=20)
lr.plots.present(figure, "encoder.png")
