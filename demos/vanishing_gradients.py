"""Gradients fade on their way down through sigmoids, and a large rate kills ReLUs."""

import matplotlib.pyplot as plt
import numpy as np

import learnrules as lr

DEPTH, RATES = 6, [0.01, 0.03, 0.1, 0.3, 1]

X, y = lr.dataset("moons")
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")

print(f"The size of the first gradient in a net with {DEPTH} hidden layers, over 10 seeds:")
for name, colour, marker in zip(("sigmoid", "relu"), lr.plots.COLOURS, lr.plots.MARKERS):
    sizes = []
    for seed in range(10):
        net = lr.network("backprop", hidden=[16] * DEPTH, activation=name, random_state=seed)
        sizes.append([np.linalg.norm(layer) for layer in next(net.steps(X, y)).gradients])
    typical = np.median(sizes, axis=0)
    print(f"  {name:8} {typical[-1]:.1e} in the output layer, {typical[0]:.1e} in the first")
    left.semilogy(range(1, DEPTH + 2), typical, color=colour, marker=marker, label=name)
print("A sigmoid's slope is at most 1/4, and each layer multiplies by it again.")

print("\nOf 32 ReLUs, those that no row can switch on after training, over 10 seeds:")
dead = np.empty((len(RATES), 10))
for row, rate in enumerate(RATES):
    for seed in range(10):
        net = lr.network("backprop", hidden=32, activation="relu", rate=rate, epochs=100, random_state=seed)
        dead[row, seed] = (net.fit(X, y).net_inputs(X, layer=0) <= 0).all(axis=0).sum()
    print(f"  rate {rate:<5} {dead[row].mean():4.1f}")
print("A ReLU that is off for every row has no slope, so it never learns again. A leaky ReLU keeps one.")

left.set(xlabel="layer, from the inputs to the output", ylabel="size of the gradient")
left.set_title("Vanishing gradients", loc="left", weight="bold")
left.legend()
right.bar([str(rate) for rate in RATES], dead.mean(axis=1), color=lr.plots.COLOURS[1])
right.set(xlabel="learning rate", ylabel="dead units, of 32", ylim=(0, 32))
right.set_title("Dying ReLUs", loc="left", weight="bold")
lr.plots.present(figure, "vanishing-gradients.png")
