"""A Boltzmann machine learns a distribution, and visits each state with chance exp(-E/T)/Z."""

import matplotlib.pyplot as plt
import numpy as np

import learnrules as lr

SAMPLES = 20_000

rows = np.column_stack([*lr.dataset("xor:coding=bipolar")])  # the inputs and the output, all visible
net = lr.network("boltzmann", hidden=2, rate=0.05, epochs=2000).fit(rows)
dreams = np.bincount((net.sample(SAMPLES) > 0) @ [4, 2, 1], minlength=8) / SAMPLES
names = [f"{state:03b}" for state in range(8)]

print("Shown the four rows of XOR and then left to run free, the machine produces:")
for name, share in zip(names, dreams):
    print(f"  {name} {share:6.1%}" + "  a row of XOR" * (name.count("1") % 2 == 0))
print(f"Its KL divergence from the data is {net.kl_divergence(rows):.3f}; guessing has {np.log(2):.3f}.")

misfits = []
for seed in range(10):
    machine = lr.network("boltzmann", hidden=2, init="uniform", epochs=0, random_state=seed).fit(rows)
    states, energy, exact = machine.state_table()
    seen = (machine.sample(SAMPLES, hidden=True)[:, None] == states).all(axis=2).mean(axis=0)
    misfits.append(SAMPLES * np.sum((seen - exact) ** 2 / exact))
print(f"\nTen random machines, {SAMPLES:,} samples of each: against exp(-E/T)/Z, chi-squared is", end=" ")
print(f"{np.mean(misfits):.1f} ± {np.std(misfits, ddof=1):.1f}.")
print(f"Chance alone gives {len(states) - 1} ± {np.sqrt(2 * (len(states) - 1)):.1f}.")

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
left.bar(names, dreams, color=lr.plots.COLOURS[0])
left.set(xlabel="visible units", ylabel="share of the samples")
left.set_title("It dreams the rows of XOR", loc="left", weight="bold")
right.plot(np.sort(energy), np.sort(exact)[::-1], color="grey", label="exp(−E/T) / Z")
right.plot(energy, seen, "o", color=lr.plots.COLOURS[0], label="sampled")
right.set(xlabel="energy of a state", ylabel="probability")
right.set_title("A random machine of five units", loc="left", weight="bold")
right.legend()
lr.plots.present(figure, "boltzmann.png")
