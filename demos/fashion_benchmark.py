"""Two baselines of the Fashion-MNIST paper: five nearest neighbours, and 100 ReLU units."""

import sys

import matplotlib.pyplot as plt

import learnrules as lr

try:
    train = lr.dataset("fashion-mnist")
except lr.DataError as error:
    sys.exit(str(error))
test = train.test
assert test is not None

print("Test accuracy on standardised pixels:")
voted = lr.network("knn", k=5, scale="standard").fit(*train).score(*test)
print(f"  five neighbours  {voted:.4f} (published: 0.849)", flush=True)

scores = []
for seed in range(3):
    net = lr.network("backprop", hidden=100, activation="relu", scale="standard", random_state=seed)
    scores.append(net.fit(*train).score(*test))
print("  100 ReLU units  ", *(f"{score:.4f}" for score in scores), "from three seeds (published: 0.871)")

figure, ax = plt.subplots(figsize=(7, 3), layout="constrained")
ax.plot([0.849, 0.871], [0, 1], "k|", markersize=25, label="published")
ax.plot([voted, *scores], [0, 1, 1, 1], "o", color=lr.plots.COLOURS[0], label="measured")
ax.set(xlabel="test accuracy", ylim=(-0.6, 1.6), yticks=[0, 1], yticklabels=["5-NN", "100 ReLUs"])
ax.set_title("Fashion-MNIST", loc="left", weight="bold")
ax.legend(loc="lower right", labelspacing=0.9, markerscale=0.7)
lr.plots.present(figure, "fashion-benchmark.png")
