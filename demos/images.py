"""A 784-16-16-10 network learns to tell ten kinds of clothes apart."""

import sys

import matplotlib.pyplot as plt

import learnrules as lr

KINDS = ["T-shirt", "trousers", "pullover", "dress", "coat", "sandal", "shirt", "sneaker", "bag", "boot"]

try:
    train = lr.dataset("fashion-mnist")
except lr.DataError as error:
    sys.exit(str(error))
test = train.test
assert test is not None

scores = []
for seed in range(3):
    net = lr.network("backprop", hidden=[16, 16], random_state=seed).fit(*train)
    scores.append(f"{net.score(*test):.1%}")

sizes = [w.size + b.size for w, b in zip(net.weights_, net.biases_)]
print(f"{' + '.join(f'{size:,}' for size in sizes)} = {net.n_parameters_:,} weights and biases")
print(f"learn from {len(train.X):,} pictures for {net.result_.epochs} epochs.")
print(f"From three seeds they get {', '.join(scores)} of {len(test.X):,} new pictures right.")

figure, (left, right) = plt.subplots(1, 2, figsize=(12, 5), layout="constrained")
lr.plots.fields(net, train, ax=left)
lr.plots.confusion(net, test, ax=right)
right.set_xticks(range(10), KINDS, rotation=45, ha="right")
right.set_yticks(range(10), KINDS)
lr.plots.present(figure, "images.png")
