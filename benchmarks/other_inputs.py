"""Times `fit` and `predict` against scikit-learn, on Gaussian data of sizes and types that nothing was tuned to."""

import time
import warnings

import numpy as np
from sklearn import linear_model, neighbors, neural_network

import learnrules as lr

FORMS = {"float64": lambda X: X, "integers": lambda X: (3 * X).astype(int), "strided": lambda X: X.repeat(2, 1)[:, ::2]}


def perceptrons():
    return lr.network("perceptron", epochs=5), linear_model.Perceptron(max_iter=5, tol=None)


def deltas():
    peer = linear_model.SGDRegressor(penalty=None, learning_rate="constant", eta0=1e-4, max_iter=3, tol=None)
    return lr.network("delta", rate=1e-4, epochs=3), peer


def least_squares():
    return lr.network("pseudo-inverse"), linear_model.LinearRegression()


def backprops(hidden):
    peer = neural_network.MLPClassifier((hidden,), batch_size=32, max_iter=3)
    return lambda: (lr.network("backprop", hidden=hidden, activation="relu", epochs=3), peer)


def voters(metric):
    return lambda: (lr.network("knn", k=5, metric=metric), neighbors.KNeighborsClassifier(5, metric=metric))


# The rule, its two sides, the rows, the inputs, the classes (0 for a regression) and the form of the array
JOBS = [
    ("perceptron", perceptrons, 150, 4, 3, "float64"),
    ("perceptron", perceptrons, 300_007, 13, 2, "integers"),
    ("perceptron", perceptrons, 20_011, 101, 47, "strided"),
    ("delta", deltas, 500_009, 7, 0, "float64"),
    ("delta", deltas, 30_011, 301, 0, "strided"),
    ("pseudo-inverse", least_squares, 30_011, 301, 0, "float64"),
    ("backprop, 16 hidden", backprops(16), 30_011, 17, 3, "float64"),
    ("backprop, 201 hidden", backprops(201), 10_007, 101, 11, "integers"),
    ("knn", voters("euclidean"), 50_021, 5, 3, "float64"),
    ("knn, manhattan", voters("manhattan"), 5_003, 57, 3, "strided"),
    ("knn, cosine", voters("cosine"), 5_003, 501, 3, "float64"),
]


def best(work, *arguments):
    """The best of three turns, after one in which it may compile."""
    times = []
    for _ in range(4):
        start = time.perf_counter()
        work(*arguments)
        times.append(time.perf_counter() - start)
    return min(times[1:])


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # the peers stop before they converge
    print("| Rule | Data | `fit` | `predict` |\n|---|---|--:|--:|")
    for title, sides, rows, inputs, classes, form in JOBS:
        rng = np.random.default_rng(0)
        X = FORMS[form](rng.normal(size=(rows, inputs)))
        scores = X @ rng.normal(size=(inputs, max(classes, 1))) + rng.normal(size=(rows, max(classes, 1)))
        y = scores.argmax(axis=1) if classes else scores[:, 0]
        ours, peer = ((best(model.fit, X, y), best(model.predict, X)) for model in sides())
        ratios = " | ".join(f"{theirs / mine:.1f}×" for mine, theirs in zip(ours, peer))
        print(f"| {title} | {rows:,} × {inputs}, {form} | {ratios} |", flush=True)
