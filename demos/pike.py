"""Gradient descent on one weight: the length of a pike from its mass."""

import matplotlib.pyplot as plt
import numpy as np

import learnrules as lr

mass, length = np.array([0.3, 0.6, 1.0]), np.array([0.2, 0.4, 0.45])
pike = lr.Dataset("three pike", mass[:, None], length, ["mass (kg)"], ["length (m)"])
net = lr.network("delta", weights=[1], bias=False, loss="sse", batch="all", reduce="sum", rate=0.18, epochs=10)

print("length = w * mass, with a rate of 0.18\n\nstep       w     SSE  gradient   new w")
for step in net.steps(*pike):
    old, gradient, new = step.old_weights[0].item(), step.gradients[0].item(), step.weights[0].item()
    print(f"{step.step:4} {old:7.4f} {step.loss * len(mass):7.4f} {gradient:9.4f} {new:7.4f}")

best = mass @ length / (mass @ mass)
print(f"\nThe steps shrink with the slope. The least SSE is {((length - best * mass) ** 2).sum():.6f},", end=" ")
print(f"at w = {best:.6f}.")

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
lr.plots.surface(net, pike, ax=left).set(xlabel="w", ylabel="SSE per fish")
lr.plots.fit(net, pike, ax=right)
lr.plots.present(figure, "pike.png")
