"""A restricted Boltzmann machine needs enough hidden units to hold the four rows of XOR."""

import matplotlib.pyplot as plt
import numpy as np

import learnrules as lr

PUBLISHED = {1: "0.69", 2: "0.35 to 0.5", 4: "0", 8: "0"}

rows = np.column_stack([*lr.dataset("xor")])
figure, ax = plt.subplots(figsize=(7, 4.5), layout="constrained")

print("The KL divergence from the data: the median of 10 seeds, and their range")
for k, colour, marker, shift in zip((1, 20), lr.plots.COLOURS, lr.plots.MARKERS, (-0.08, 0.08)):
    print(f"\nCD-{k}:")
    for place, (hidden, published) in enumerate(PUBLISHED.items()):
        nets = (lr.network("rbm", hidden=hidden, k=k, random_state=seed) for seed in range(10))
        found = [net.fit(rows).kl_divergence(rows) for net in nets]
        print(f"  {hidden} hidden  {np.median(found):.3f} ({min(found):.3f} to {max(found):.3f})", end="")
        print(f"   published: about {published}")
        ax.plot([place + shift] * 10, found, marker, color=colour, alpha=0.6, label=None if place else f"CD-{k}")

ax.set_xticks(range(len(PUBLISHED)), map(str, PUBLISHED))
ax.set(xlabel="hidden units", ylabel="KL divergence", ylim=(-0.02, None))
ax.set_title("An RBM on the rows of XOR: a mark for each seed", loc="left", weight="bold")
ax.legend()
lr.plots.present(figure, "rbm.png")
