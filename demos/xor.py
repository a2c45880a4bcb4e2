"""No line splits XOR, so the perceptron fails where a hidden layer succeeds."""

import matplotlib.pyplot as plt

import learnrules as lr

gate = lr.dataset("xor")
single = lr.network("perceptron", threshold=0.5, order="given").fit(*gate)
layered = lr.network("backprop", hidden=2).fit(*gate)

print(f"The perceptron gets {single.score(*gate):.0%} right. {lr.diagnose(single, gate)}")
print(f"\nWith two hidden units, backpropagation gets {layered.score(*gate):.0%} right:")
print("x1 x2      h1     h2   answer")
for (x1, x2), (h1, h2), answer in zip(gate.X, layered.transform(gate.X), layered.predict(gate.X)):
    print(f"{x1:2g} {x2:2g} {h1:7.2f} {h2:6.2f} {answer:8}")
print("The hidden layer moves the four points to where one line can split them.")

print("\nSo small a net can end in a local minimum. Spare units help:")
for row in lr.sweep("backprop", "xor", {"hidden": [2, 4, 8]}, runs=20).summary:
    print(f"{row['hidden']} hidden units solve it from {row['solved']} of {row['runs']} random starts.")

figure, (left, middle, right) = plt.subplots(1, 3, figsize=(14, 4), layout="constrained")
lr.plots.boundary(single, gate, ax=left)
lr.plots.boundary(layered, gate, ax=middle)
lr.plots.hidden(layered, gate, ax=right)
lr.plots.present(figure, "xor.png")
