"""Three runs from the textbooks, digit for digit: Adaline, Madaline, and XOR with momentum."""

import matplotlib.pyplot as plt
import numpy as np

import learnrules as lr

np.set_printoptions(precision=4, floatmode="fixed")

either = lr.dataset("or:coding=bipolar,rows=descending")
adaline = lr.network("delta", weights="0.1 0.1", biases=0.1, rate=0.1, order="given", epochs=5).fit(*either)
print(f"Adaline on OR, the summed squared error of each epoch:\n  ours       {adaline.history_['sse']}")
print("  published  [3.0211 1.9384 1.5493 1.4175 1.3782]")

xor = lr.dataset("xor:coding=bipolar,rows=descending")
madaline = lr.network("madaline", weights="0.05 0.2; 0.1 0.2", biases="0.3 0.15", rate=0.5, order="given")
madaline.fit(*xor)
print("\nMadaline on XOR, the errors of each epoch and then w1, w2 and b of each hidden unit:")
print("  ours      ", madaline.history_["errors"], *np.c_[madaline.weights_[0], madaline.biases_[0]])
print("  published  [4 3 0] [ 1.3203 -1.3391 -1.0672] [-1.2922  1.2859 -1.0766]")

pdp = lr.network(
    "backprop",
    weights=["0.432171 0.448781; -0.038413 0.036489", "0.27208 0.081714"],
    biases=["-0.27659 -0.4025", "0.2793"],
    activation="sigmoid",
    loss="squared",
    rate=0.5,
    momentum=0.9,
    batch="all",
    reduce="sum",
    stop="sse:0.04",
).fit(*lr.dataset("xor"))
print("\nBackpropagation with momentum on XOR, the epoch in which the summed error falls below 0.04:")
print(f"  ours       {pdp.result_.epochs}, at {pdp.history_['sse'][-1]:.4f}\n  published  289")

figure, (left, middle, right) = plt.subplots(1, 3, figsize=(13, 4), layout="constrained")
lr.plots.curve(adaline, ax=left, measure="sse").set_title("Adaline on OR", loc="left", weight="bold")
lr.plots.boundary(madaline, xor, ax=middle).set_title("Madaline on XOR", loc="left", weight="bold")
lr.plots.curve(pdp, ax=right, measure="sse").set_title("XOR with momentum", loc="left", weight="bold")
lr.plots.present(figure, "textbook-runs.png")
