"""Spoils runs that succeed, and checks what the diagnosis says of each. Every run is a command, as a user types it.

A spoilt run counts as a failure by its own measures, which are not the diagnosis's: see `has_failed`.
"""

import itertools
import json
import os
import random
import re
import shlex
import sys
import tempfile
import time
from collections import Counter

import numpy as np
from click.testing import CliRunner
from sklearn import datasets

from learnrules.cli import main
from learnrules.networks.engine.choice import as_one_of

FAILURES = 200  # at least so many are planted, and as many healthy runs are checked
STATED = re.compile(r"(?:But it gets|: it gets|: [^:]*, and) ([^:]*?) with(?:out)? (?:--|the rule).*\nTo repeat")

LAYERED = ["rate 1e-6", "rate 50", "l2 3", "l1 0.5", "noise 10", "max-steps 2", "epochs 0"]
DEEP = [*LAYERED, "epochs 1", "hidden 1", "activation linear", "init zeros", "dropout 0.98", "momentum 0.9995"]
LINEAR = [*LAYERED, "bias false", "scale none", "scale unit", "momentum 0.999"]
THRESHOLD = ["max-steps 2", "epochs 1", "bias false", "dead-zone 1000", "noise 10", "l2 1", "threshold 5000"]
PROTOTYPES = ["units 2", "rate 1", "metric dot", "init zeros", "normalize true", "max-steps 1"]
MAP = ["rate 1e-5", "max-steps 5", "final-radius 8", "radius 0", "metric dot"]
AXES = ["rate 1e-8", "rate 30", "max-steps 3", "l2 30", "noise 30"]
MACHINE = ["rate 1e-5", "rate 100", "epochs 1", "hidden 1", "temperature 300", "max-steps 1"]
RECALL = ["noise 0.45", "threshold 50", "threshold -50", "temperature 5", "decay 0.9", "update sync", "diagonal true"]

# Each run that succeeds, and the faults that may be planted in it.
RUNS = [
    ("train backprop moons", DEEP),
    ("train backprop circles --hidden 8-8 --epochs 200", DEEP),
    ("train backprop iris --test 0.3", DEEP),
    ("train backprop xor --hidden 6 --activation sigmoid --optimizer sgd --rate 1 --batch 1 --epochs 1000", DEEP),
    ("train backprop sine", DEEP),
    ("train backprop wine.csv --hidden 10 --epochs 100", [*DEEP, "scale none"]),
    ("train delta cancer.csv --epochs 10", LINEAR),
    ("train delta prices.csv", LINEAR),
    ("train nlms wine.csv --epochs 30", LINEAR),
    ("train perceptron and", THRESHOLD),
    ("train perceptron wine.csv --scale standard", THRESHOLD),
    ("train pocket blobs --epochs 20", THRESHOLD),
    ("train madaline xor", ["hidden 1", "rate 1e-6", "rate 50", "max-steps 1", "init zeros"]),
    ("train pseudo-inverse prices.csv", ["bias false", "l2 1e6", "scale unit"]),
    ("train hebb and", ["bias false", "coding binary", "decay 1", "max-steps 1", "noise 10"]),
    ("train oja gaussian --scale center", AXES),
    ("train sanger iris --scale center --units 2 --epochs 60", AXES),
    ("train knn iris --k 5", ["k 120", "metric hamming"]),
    ("train knn circles --k 3", ["k 150", "metric cosine"]),
    ("train rbf moons", ["units 1", "width 0.001", "width 1e6", "metric cosine"]),
    ("train rbf sine", ["units 1", "width 0.001", "width 1e6"]),
    ("train lvq iris", [*PROTOTYPES[1:], "rate 0.99"]),
    ("train competitive moons", PROTOTYPES),
    ("train competitive blobs --target none --units 4", PROTOTYPES[1:]),
    ("train som gaussian --units 6x6 --epochs 10", MAP),
    ("train som iris --epochs 30", [*MAP, "units 1x2"]),
    ("train rbm letters --network boltzmann --epochs 500 --hidden 20", MACHINE),
    ("train boltzmann xor --hidden 4", MACHINE),
    ("recall patterns:units=100,n=6", RECALL),
    ("recall letters:n=4 --rule storkey", RECALL[:4]),
]


def write_tables():
    rng = np.random.default_rng(0)
    houses = rng.normal([120, 30, 4], [40, 15, 1], (80, 3))
    tables = {"prices": (houses, 900_000 + houses @ [2000, -1500, 9000] + rng.normal(0, 9000, 80))}
    tables |= {"wine": datasets.load_wine(return_X_y=True), "cancer": datasets.load_breast_cancer(return_X_y=True)}
    for name, table in tables.items():
        np.savetxt(f"{name}.csv", np.column_stack(table), "%.10g", ",")


def run(line):
    """The command's JSON. For a run that diverged, its message. None if the command is refused."""
    with as_one_of(1):  # it chooses its back end as a process of its own would
        result = CliRunner().invoke(main, [*shlex.split(line), "--json"], catch_exceptions=False)
    if "Diverged" in result.stderr:
        return {"diagnosis": result.stderr, "diverged": True}
    return json.loads(result.stdout) if result.exit_code == 0 else None


def score(result):
    """The accuracy, R² or share recalled. Without a teacher, None."""
    if "results" in result:
        return np.mean([end["outcome"] == "stored" for end in result["results"]])
    train = result["train"]
    return train.get("r2") if train["accuracy"] is None else train["accuracy"]


def has_failed(result, healthy):
    """It diverged, or lost 0.2 of its score. Without a teacher, its loss doubled and rose by 0.05."""
    if "diverged" in result:
        return True
    if score(healthy) is None:
        return result["train"]["loss"] > 2 * healthy["train"]["loss"] + 0.05
    return score(result) <= score(healthy) - 0.2


def flags_of(line):
    return dict(re.findall(r"--([\w-]+) (\S+)", line))


def keeps_its_word(diagnosis, command):
    """Whether the command gives the score that the diagnosis stated."""
    stated = STATED.search(diagnosis)[1]
    figures = [float(text.replace("−", "-")) for text in re.findall(r"−?\d+(?:\.\d+)?(?:e[-+]\d+)?", stated)]
    result = run(command)
    if "probe" in stated:
        return np.isclose(score(result), figures[0] / figures[1])
    if score(result) is not None:
        return np.isclose(score(result), figures[0] / (100 if "%" in stated else 1), atol=5.1e-4)
    return all(text in result["diagnosis"] for text in re.findall(r"\d[\d.]*%?", stated))


def check_failure(line, faults, result, counts):
    offered = re.search(r"To repeat that: learnrules (.*)", result["diagnosis"])
    spoilt = [fault.split()[0] for fault in faults]
    named = bool(offered) and any(flags_of(offered[1]).get(name) != flags_of(line)[name] for name in spoilt)
    kept = not offered or keeps_its_word(result["diagnosis"], offered[1])
    counts.update({"failures": 1, "named": named, "cures": bool(offered), "true cures": bool(offered) and kept})
    if not (named and kept):
        print(f"{'Not named' if kept else 'FALSE CURE'}: {line}\n    {result['diagnosis']}", flush=True)


def spoilings(faults, rng):
    """Each fault alone, and half as many pairs."""
    pairs = [pair for pair in itertools.combinations(faults, 2) if pair[0].split()[0] != pair[1].split()[0]]
    return [(fault,) for fault in faults] + rng.sample(pairs, min(len(pairs), len(faults) // 2))


def measure(seed):
    counts, seconds, rng = Counter(failures=0), [], random.Random(seed)
    for base, faults in RUNS:
        healthy = run(f"{base} --seed {seed}")
        for planted in spoilings(faults, rng):
            line = " ".join([base, f"--seed {seed}", *(f"--{fault}" for fault in planted)])
            start = time.process_time()
            if (result := run(line)) and has_failed(result, healthy):
                seconds.append(time.process_time() - start)
                check_failure(line, planted, result, counts)
    for later, (base, _) in itertools.product(range(100), RUNS):
        if counts["healthy"] >= max(FAILURES, counts["failures"]):
            break
        result = run(line := f"{base} --seed {seed + later}")
        if score(result) is None or score(result) >= 0.9:
            claimed = bool(result["cure"]) or bool(re.search("failed|limited by|No cause", result["diagnosis"]))
            counts.update({"healthy": 1, "false alarms": claimed})
            if claimed:
                print(f"False alarm: {line}\n    {result['diagnosis']}", flush=True)
    print(", ".join(f"{name} {count}" for name, count in counts.items()))
    print("A failed run with its diagnosis takes {:.1f} s (median) and {:.1f} s (nine in ten).".format(
        *np.quantile(seconds, [0.5, 0.9])
    ))  # fmt: skip


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_tables()
        measure(int(sys.argv[1]) if len(sys.argv) > 1 else 0)
