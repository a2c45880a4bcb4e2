"""The price of a fast LMS filter: it jitters around the best weights, and then it diverges."""

import matplotlib.pyplot as plt
import numpy as np

import learnrules as lr

TAPS, ROWS, NOISE = 10, 100_000, 0.1
RATES = np.array([0.01, 0.025, 0.05, 0.075, 0.1])

excess = np.empty((10, len(RATES)))
for seed in range(len(excess)):
    rng = np.random.default_rng(seed)
    X, best, noise = rng.normal(size=(ROWS, TAPS)), rng.normal(size=TAPS), rng.normal(0, NOISE, ROWS)
    y = X @ best + noise
    for column, rate in enumerate(RATES):
        net = lr.network("delta", rate=rate, weights=[best], bias=False, order="given", epochs=1).fit(X, y)
        excess[seed, column] = net.history_["sse"][0] / (noise @ noise) - 1

rates = np.linspace(0, 0.11, 111)
theory = rates * TAPS / (2 - rates * (TAPS + 2))
print(f"Misadjustment, the squared error beyond the least possible, for {TAPS} white inputs and 10 seeds:")
for rate, values in zip(RATES, excess.T):
    print(f"  rate {rate:<6} {values.mean():.4f} ± {values.std(ddof=1):.4f}", end=", ")
    print(f"in theory {np.interp(rate, rates, theory):.4f}")

print(f"\nThe mean weight converges at any rate below 2, but its variance only below {2 / (TAPS + 2):.3f}.")
try:
    lr.network("delta", rate=0.3, bias=False, order="given", epochs=1).fit(X, y)
except lr.DivergedError as error:
    print(error)

figure, ax = plt.subplots(figsize=(7, 4.5), layout="constrained")
ax.plot(rates, theory, color="grey", label="ηL / (2 − η(L + 2))")
ax.plot(RATES, excess.mean(axis=0), "o", color=lr.plots.COLOURS[0], label="measured")
ax.set(xlabel="learning rate η", ylabel="misadjustment")
ax.set_title(f"LMS with L = {TAPS} white inputs", loc="left", weight="bold")
ax.legend()
lr.plots.present(figure, "lms.png")
