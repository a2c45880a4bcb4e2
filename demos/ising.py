"""The Boltzmann machine's sampler cools a magnet, and meets Onsager's exact solution."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import ListedColormap
from scipy import sparse
from scipy.special import ellipk

import learnrules as lr

SIDE, RUNS = 32, 256

ring = np.roll(np.eye(SIDE), 1, axis=0) + np.roll(np.eye(SIDE), -1, axis=0)
couplings = sparse.kronsum(ring, ring)  # each spin is tied to its four neighbours on a torus
cooled = lr.anneal(couplings, runs=RUNS, annealing=[*np.linspace(3.5, 2, 4000), *[2] * 1000])

T = np.linspace(2, 3.5, 200)
elliptic = ellipk((2 * np.sinh(2 / T) / np.cosh(2 / T) ** 2) ** 2)
onsager = -(1 + 2 / np.pi * (2 * np.tanh(2 / T) ** 2 - 1) * elliptic) / np.tanh(2 / T)

print(f"{SIDE} x {SIDE} spins at T = 2, per spin (mean of {RUNS} runs ± its standard error):")
for name, values, exact in (
    ("energy", cooled.energies / SIDE**2, onsager[0]),
    ("magnetisation", np.abs(cooled.states.mean(axis=1)), (1 - np.sinh(2 / T[0]) ** -4) ** (1 / 8)),
):
    print(f"  {name:14} {values.mean():7.4f} ± {values.std() / RUNS**0.5:.4f}   exact {exact:9.6f}")

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained", width_ratios=(3, 2))
left.plot(T, onsager, color="grey", label="Onsager")
left.plot(cooled.temperatures, cooled.curve.mean(axis=1) / SIDE**2, "o", color=lr.plots.COLOURS[0], label="sampled")
left.set(xlabel="temperature", ylabel="energy per spin")
left.set_title("The two-dimensional Ising model", loc="left", weight="bold")
left.legend()
right.imshow(cooled.states[0].reshape(SIDE, SIDE), cmap=ListedColormap(lr.plots.COLOURS[1::-1]))
right.set(xticks=[], yticks=[])
right.set_title("The spins of one run at T = 2", loc="left", weight="bold")
lr.plots.present(figure, "ising.png")
