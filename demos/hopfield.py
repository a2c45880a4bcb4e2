"""A Hopfield net restores noisy letters by rolling down its energy."""

import numpy as np

import learnrules as lr

letters = lr.dataset("letters:n=4")
names = letters.row_names or []
net = lr.Hopfield("hebb").fit(letters.X)
probes = lr.spoil(letters.X, 0.2, seed=0)

print(f"{len(names)} letters are stored in {letters.X.shape[1]} units. With 20% of the pixels flipped:")
for name, before, result in zip(names, net.energy(probes), net.recall(probes)):
    end = names[result.pattern - 1] if result.pattern and result.outcome == "stored" else result.outcome
    print(f"  {name} ends as {end}, while the energy falls from {before:.1f} to {result.energy:.1f}")

print("\nPerfect recalls of 200 probes:")
wanted = np.tile(letters.X, (50, 1))
for noise in 0.1, 0.2, 0.3, 0.4, 0.5:
    print(f"  {noise:.0%} flipped: {net.score(lr.spoil(wanted, noise, seed=0), wanted):4.0%}")

lr.plots.present(lr.plots.recall(net, probes, letters.shape, names), "hopfield.png")
