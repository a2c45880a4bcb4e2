"""One step of backpropagation, worked in full: the input [2, 3] should give 1."""

import matplotlib.pyplot as plt

import learnrules as lr

X, y = [[2, 3]], [1]
given: dict = {"weights": ["0.11 0.21; 0.12 0.08", "0.14 0.15"], "activation": "linear", "bias": False}
before = lr.network("backprop", task="regress", epochs=0, **given).fit(X, y)
after = lr.network("backprop", task="regress", epochs=1, optimizer="sgd", rate=0.05, **given)
(step,) = after.steps(X, y)
hidden, output = step.layers

print(f"Forward:  hidden units {hidden['y']}, output {output['y']}, loss {step.loss:.4f}")
print(f"Backward: delta {output['delta']} at the output, {hidden['delta']} at the hidden units")
print("\nEach weight moves by rate * delta * input, with a rate of 0.05:")
for name, old, change in zip(("hidden", "output"), step.old_weights, step.change):
    for w, dw in zip(old.flat, change.flat):
        print(f"  {name}  {w:.2f} + {dw:.6f} = {w + dw:.6f}")
print(f"\nThe output is now {after.predict(X)[0]:.4f}, and the loss {after.loss(X, y):.4f}.")

figure, panels = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
for ax, name, net in zip(panels, ("Before", "After one step"), (before, after)):
    lr.plots.network(net, ax=ax)
    ax.set_title(f"{name}: the output is {net.predict(X)[0]:.3f}", loc="left", weight="bold", pad=20)
lr.plots.present(figure, "one-step.png")
