"""A stack of linear layers is one linear layer: depth needs a bent activation."""

import matplotlib.pyplot as plt
import numpy as np

import learnrules as lr

moons = lr.dataset("moons")
deep = lr.network("backprop", hidden=[8, 8], activation="linear").fit(*moons)
bent = lr.network("backprop", hidden=[8, 8], activation="tanh").fit(*moons)

w, b = np.eye(2), np.zeros(2)
for weights, biases in zip(deep.weights_, deep.biases_):
    w, b = weights @ w, weights @ b + biases
flat = lr.network("delta", activation="sigmoid", weights=w, biases=b, epochs=0).fit(*moons)

nets = {"Linear hidden layers": deep, "Multiplied out": flat, "tanh hidden layers": bent}
for name, net in nets.items():
    print(f"{name:21} {net.n_parameters_:4} parameters, {net.score(*moons):6.1%} right")
gap = np.abs(deep.outputs(moons.X) - flat.outputs(moons.X)).max()
print(f"\nThe first two are the same function: their outputs differ by at most {gap:.0e}.")

figure, panels = plt.subplots(1, 3, figsize=(14, 4), layout="constrained")
for ax, (name, net) in zip(panels, nets.items()):
    lr.plots.boundary(net, moons, ax=ax)
    ax.set_title(f"{name}: {net.n_parameters_} parameters", loc="left", weight="bold", pad=20)
lr.plots.present(figure, "linear-layers.png")
