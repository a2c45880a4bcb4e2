"""Too small a net misses the shape, too free a net learns the noise, and each remedy reins it in."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np

import learnrules as lr

USUAL: dict[str, Any] = {"rows": 150, "hidden": 64, "rate": 0.2, "schedule": "linear", "epochs": 1500}
CASES: dict[str, dict[str, Any]] = {
    "Underfitting: 1 hidden unit": {"hidden": 1},
    "Overfitting: 64 hidden units": {},
    "Smaller net: 3 hidden units": {"hidden": 3},
    "More data": {"rows": 1500, "epochs": 150},
    "Early stopping": {"stop": "validation", "patience": 100},
    "L1 penalty": {"l1": 0.002},
    "L2 penalty": {"l2": 0.001},
    "Dropout": {"dropout": 0.5},
    "Noise on the inputs": {"noise": 0.2},
}

test = lr.dataset("moons:n=4000,noise=0.3,seed=100")
figure, panels = plt.subplots(3, 3, figsize=(10, 8.5), layout="constrained")

print(f"{'Accuracy over 5 samples of 150 rows':35} training   test")
for ax, (name, changes) in zip(panels.flat, CASES.items()):
    settings = USUAL | changes
    rows, scores = settings.pop("rows"), []
    for seed in range(5):
        train = lr.dataset(f"moons:n={rows},noise=0.3,seed={seed}")
        net = lr.network("backprop", random_state=seed, **settings).fit(*train)
        scores.append([net.score(*train), net.score(*test)])
    print("{:35} {:8.1%} {:6.1%}".format(name, *np.mean(scores, axis=0)))
    lr.plots.boundary(net, train, ax=ax, bare=True)
    ax.set_title(name, loc="left", weight="bold")
    ax.set_xlabel("training {:.0%}, test {:.0%}".format(*scores[-1]))

print("\nOverfitting is the gap between the columns. The picture shows the last sample.")
lr.plots.present(figure, "overfitting.png")
