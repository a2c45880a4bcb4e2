"""Hebb's weights grow for ever; Oja's and Sanger's find principal axes; BCM picks one pattern."""

import matplotlib.pyplot as plt
import numpy as np

import learnrules as lr

cloud = lr.dataset("gaussian:inputs=2,decay=0.4")
hebb, oja = (lr.network(rule, rate=0.001, epochs=15, init="normal").fit(cloud.X) for rule in ("hebb", "oja"))
for name, net in ("Hebb", hebb), ("Oja", oja):
    print(f"After 15 epochs of {name}'s rule the weights have length {np.linalg.norm(net.weights_[0]):.3f}.")

print("\nThe least |cosine| with the true eigenvector, over 10 seeds of data with 5 inputs:")
for rule, units in ("oja", 1), ("sanger", 3):
    cosines = []
    for seed in range(10):
        X = lr.dataset(f"gaussian:inputs=5,seed={seed}").X
        axes = np.linalg.svd(X, full_matrices=False).Vh[:units]
        w = lr.network(rule, units=units, random_state=seed).fit(X).weights_[0]
        cosines.append(np.abs((w * axes).sum(axis=1)) / np.linalg.norm(w, axis=1))
    print(f"  {rule:7}", *(f"{cosine:.5f}" for cosine in np.min(cosines, axis=0)))

patterns = np.array([[1, 0.2, 0], [0, 1, 0.2], [0.2, 0, 1]])
counts = np.array([5, 3, 2])
shown, shares = patterns.repeat(counts, axis=0), counts / counts.sum()
nets = (lr.network("bcm", order="random", random_state=seed).fit(shown) for seed in range(20))
answers = np.array([net.transform(patterns).ravel() for net in nets])
chosen = answers.argmax(axis=1)
print(f"\nA BCM unit answers one pattern, of probability p, with 1/p. Of {len(answers)} seeds:")
for pattern in np.unique(chosen):
    own, p = answers[chosen == pattern, pattern], shares[pattern]
    mean, spread = own.mean(), own.std(ddof=1)
    print(f"  {len(own):2} choose p = {p}, and answer {mean:.3f} ± {spread:.3f} (1/p = {1 / p:.3f})")
print(f"No answer to another pattern is beyond ±{np.abs(np.sort(answers)[:, :-1]).max():.3f}.")

figure, (left, middle, right) = plt.subplots(1, 3, figsize=(14, 4), layout="constrained")
for name, net, colour, line in zip(("Hebb", "Oja"), (hebb, oja), lr.plots.COLOURS, ("-", "--")):
    left.semilogy(net.history_["epoch"], net.history_["length"], line, color=colour, label=name)
left.set(xlabel="epoch", ylabel="length of the weights")
left.set_title("Oja's rule stops the growth", loc="left", weight="bold")
left.legend()
lr.plots.directions(lr.network("sanger", units=2).fit(cloud.X), cloud.X, ax=middle)
middle.set(xlim=(-3.5, 3.5), ylim=(-3.5, 3.5))
middle.set_title("Sanger's rule finds the axes", loc="left", weight="bold")
right.plot(answers.T, "o-", color=lr.plots.COLOURS[0], alpha=0.4)
right.plot(1 / shares, "k_", markersize=30, label="1/p")
right.set_xticks(range(3), [f"p = {p}" for p in shares])
right.set(xlabel="pattern", ylabel="answer", xlim=(-0.3, 2.3))
right.set_title("BCM: a line for each seed", loc="left", weight="bold")
right.legend(markerscale=0.6)
lr.plots.present(figure, "hebbian.png")
