"""The perceptron learns AND by moving its line after each mistake."""

import matplotlib.pyplot as plt

import learnrules as lr

gate = lr.dataset("and")
net = lr.network("perceptron", threshold=0.5, order="given")

print("epoch   x1 x2   wanted  gave   new weights  bias")
for step in net.steps(*gate):
    if step.updated:
        (x1, x2), (w1, w2), bias = step.x, step.weights[0][0], step.biases[0][0]
        print(f"{step.epoch:5} {x1:4g} {x2:2g} {step.d[0]:8g} {step.y[0]:5g} {w1:9g} {w2:3g} {bias:5g}")

print(f"\nAfter {net.result_.updates} corrections, epoch {net.result_.epochs} passes without a mistake.")
print("Each added the row to the weights where the answer was too low, or took it away where too high.")

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
lr.plots.boundary(net, gate, ax=left)
lr.plots.curve(net, gate, ax=right)
lr.plots.present(figure, "perceptron.png")
