"""Times whole commands on an empty cache, and `train` against a process that does the same in scikit-learn."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import learnrules as lr

TURNS = 3
MLP = "neural_network.MLPClassifier"

# Each command, with the data file and the model of its peer, if scikit-learn has one.
COMMANDS = [
    ("compare", None, None),
    ("train backprop iris --test 0.3", "iris", f"{MLP}()"),
    ("train backprop iris --test 0.3 --hidden 8-8", "iris", f"{MLP}((8, 8))"),
    ("train backprop iris --test 0.3 --activation relu", "iris", f"{MLP}()"),
    (
        "train backprop moons --activation sigmoid --loss squared --optimizer sgd --batch 1",
        "moons",
        f"{MLP}((16,), 'logistic', solver='sgd', batch_size=1, max_iter=50)",
    ),
    ("train backprop moons --dropout 0.2", "moons", f"{MLP}()"),
    ("train backprop sine", "sine", "neural_network.MLPRegressor()"),
    ("train delta moons", "moons", "linear_model.SGDClassifier('squared_error')"),
    ("train perceptron moons", "moons", "linear_model.Perceptron()"),
    ("plot backprop moons -o a.png", None, None),
    ("train som iris", None, None),
    ("train knn iris --k 5 --folds 5", "iris", "neighbors.KNeighborsClassifier(5)"),
    ("train rbf moons", None, None),
    ("train oja gaussian", None, None),
    ("train lvq iris", None, None),
    ("train rbm letters", "letters", "neural_network.BernoulliRBM(100, n_iter=10_000)"),
    ("recall letters:n=4 --noise 0.15", None, None),
    ("sweep backprop xor --vary hidden=1,2,4", None, None),
    ("trace backprop xor", None, None),
]
LARGEST = [  # on the largest table of classroom size
    ("train perceptron wide.csv", "wide", "linear_model.Perceptron()"),
    ("train delta wide.csv", "wide", "linear_model.SGDClassifier('squared_error')"),
    ("train backprop wide.csv", "wide", f"{MLP}()"),
    ("train backprop wide.csv --hidden 100 --activation relu", "wide", f"{MLP}()"),
    ("train knn wide.csv", "wide", "neighbors.KNeighborsClassifier()"),
]


def write_tables(folder):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 30))
    tables = {"wide": (X, X @ rng.normal(size=30) + rng.normal(size=1000) > 0)}
    for name in ("iris", "moons", "sine", "letters"):
        X, y = lr.dataset(name)
        y = np.zeros(len(X)) if y is None else y
        tables[name] = X, np.unique(y, return_inverse=True)[1] if y.dtype.kind == "U" else y
    for name, table in tables.items():
        np.savetxt(folder / f"{name}.csv", np.column_stack(table), "%.10g", ",")


def peer_code(table, model):
    return (
        f"import numpy; from sklearn import {model.partition('.')[0]}\n"
        f"rows = numpy.loadtxt('{table}.csv', delimiter=','); X, y = rows[:, :-1], rows[:, -1]\n"
        f"model = {model}.fit(X, y); print(model.score(X, y) if hasattr(model, 'score') else '')"
    )


def seconds(arguments, folder):
    """The best of some turns, each with an empty cache of compiled loops."""
    times = []
    for _ in range(TURNS):
        with tempfile.TemporaryDirectory() as cache:
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed program has its bytecode
            start = time.perf_counter()
            subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, check=True)
            times.append(time.perf_counter() - start)
    return min(times)


def report(commands, folder):
    print("| Command | Takes | scikit-learn | Ratio |\n|---|--:|--:|--:|")
    total, ratios = 0, []
    for command, table, model in commands:
        ours = seconds(["-m", "learnrules", *command.split()], folder)
        total += ours
        cells = " | "
        if model:
            theirs = seconds(["-c", peer_code(table, model)], folder)
            ratios.append(theirs / ours)
            cells = f"{theirs:.2f} s | {theirs / ours:.1f}×"
        print(f"| `{command}` | {ours:.2f} s | {cells} |", flush=True)
    print(f"| In all, and the geometric mean | {total:.1f} s | | {np.exp(np.log(ratios).mean()):.1f}× |\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        write_tables(Path(place))
        report(COMMANDS, place)
        report(LARGEST, place)
