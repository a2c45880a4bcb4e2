"""Marks simulated students with `lr.check`: python benchmarks/simulated_students.py [STUDENTS] [SEED]

Each rule is written out again here, in plain NumPy. A student works one exercise twice: rightly, and with one slip,
in one step or in every step. A slip counts if, where it first acts, it moves a number by over 3 units of the last
decimal. Students keep 2, 3 or 4 decimals, and round in one of four ways.
"""

import collections
import itertools
import sys
from dataclasses import dataclass

import numpy as np

import learnrules as lr

WAYS = ("only what is written", "the weights", "also net, y and δ", "also every product")
ALLOWANCE = 3
LARGEST = 50  # beyond this a weight is diverging, and nobody would set that exercise


@dataclass
class Student:
    decimals: int
    way: int  # the place in WAYS

    def rounded(self, values, from_way=0):
        scale = 10**self.decimals
        near = np.sign(values) * np.floor(np.abs(values) * scale + 0.5 + 1e-9) / scale
        return near + 0.0 if self.way >= from_way else np.round(values, 13)

    def signal(self, values):
        return self.rounded(values, 2)

    def product(self, values):
        return self.rounded(values, 3)

    def net(self, w, x, b=0):
        return self.signal(self.product(w * x).sum(axis=-1) + b)

    def change(self, slip, rate, push, x):
        """η·push·x, with the slips that any rule allows."""
        rate *= {"sign": -1, "no-rate": 1 / rate, "twice": 2, "half": 0.5}.get(slip, 1)
        return self.signal(self.product(rate * push) * x)


def numbers(random, *shape, step=0.1, most=9):
    return np.round(random.integers(-most, most + 1, shape) * step, 2)


def rate_of(random):
    return float(random.choice([0.1, 0.2, 0.25, 0.3, 0.4, 0.5]))


def sigmoid(net):
    return 1 / (1 + np.exp(-net))


class Exercise:
    """`step` gives the values after one row. `seen` are the values that the student uses to find the change."""

    slips = ("sign", "no-rate", "twice", "half", "batch", "order")

    def __init__(self, random):
        self.rows, self.inputs = int(random.integers(3, 6)), int(random.integers(2, 4))
        self.rate = rate_of(random)
        self.X = numbers(random, self.rows, self.inputs, step=random.choice([0.5, 0.25, 0.1]), most=4)
        self.y = None
        self.epochs = int(random.integers(1, 3))
        self.settings = {"rate": self.rate, "epochs": self.epochs}
        self.draw(random)


class Unit(Exercise):
    slips = (*Exercise.slips, "no-bias")

    def draw(self, random):
        self.low = int(random.choice([0, -1]))
        self.y = random.permutation(np.resize([self.low, 1], self.rows))
        self.start = numbers(random, self.inputs + 1)
        self.settings |= {"weights": [self.start[:-1]], "biases": [self.start[-1:]]}

    def step(self, me, values, seen, row, slip):
        x = np.append(self.X[row], 1)
        change = me.change(slip, self.rate, self.push(me, me.net(seen, x), self.y[row], x, slip), x)
        change[-1] *= slip != "no-bias"
        return values + change


class Perceptron(Unit):
    rule = "perceptron"
    slips = (*Unit.slips, "tie", "coding")

    def draw(self, random):
        super().draw(random)
        self.settings["stop"] = "none"
        if random.random() < 0.6:
            self.X = numbers(random, self.rows, self.inputs, step=1, most=2)
            self.start[:] *= random.random() < 0.5

    def push(self, me, net, d, x, slip):
        low = -1 - self.low if slip == "coding" else self.low
        return d - (1 if net > 0 or (net == 0 and slip == "tie") else low)


class Adaline(Unit):
    rule = "adaline"
    slips = (*Unit.slips, "coding")

    def push(self, me, net, d, x, slip):
        return (-1 - self.low if slip == "coding" and d != 1 else d) - net


class Delta(Unit):
    rule = "delta"
    slips = (*Unit.slips, "no-slope")

    def draw(self, random):
        super().draw(random)
        self.settings["activation"] = "tanh" if self.low else "sigmoid"

    def push(self, me, net, d, x, slip):
        y = me.signal(np.tanh(net) if self.low else sigmoid(net))
        slope = me.signal(1 - y * y if self.low else y * (1 - y))
        return me.signal((d - y) * (1 if slip == "no-slope" else slope))


class Normalised(Unit):
    rule = "nlms:epsilon=0.5"

    def push(self, me, net, d, x, slip):
        return me.signal((d - net) / me.signal(0.5 + me.net(x, x)))


class Hebb(Unit):
    rule = "hebb"
    slips = ("sign", "no-rate", "twice", "half", "order", "no-bias", "coding")

    def push(self, me, net, d, x, slip):
        return -1 - self.low if slip == "coding" and d != 1 else d


class Oja(Exercise):
    rule = "oja"

    def draw(self, random):
        self.start = numbers(random, self.inputs)
        self.settings["weights"] = [self.start]

    def step(self, me, values, seen, row, slip):
        y = me.net(seen, self.X[row])
        return values + me.change(slip, self.rate, y, self.X[row] - me.product(y * seen))


class Backprop(Exercise):
    rule = "backprop"
    slips = (*Exercise.slips, "no-bias", "no-slope", "no-hidden-slope", "no-output-slope", "new-weights")

    def draw(self, random):
        self.X = self.X * 2
        self.y = random.permutation(np.resize([0, 1], self.rows))
        self.hidden = int(random.integers(2, 4))
        self.start = numbers(random, self.hidden * (self.inputs + 2) + 1)
        w, v, b, c = self.parts(self.start)
        self.settings |= {"weights": [w, v[None]], "biases": [b, c]}

    def parts(self, values):
        w, v, b, c = np.split(values, np.cumsum([self.hidden * self.inputs, self.hidden, self.hidden]))
        return w.reshape(self.hidden, -1), v, b, c

    def step(self, me, values, seen, row, slip):
        (w, v, b, c), x = self.parts(seen), self.X[row]
        h = me.signal(sigmoid(me.net(w, x, b)))
        y = me.signal(sigmoid(me.net(v, h, c)))
        top = me.signal((self.y[row] - y) * (1 if slip in ("no-slope", "no-output-slope") else me.product(y * (1 - y))))
        dv = me.change(slip, self.rate, top, h)
        error = me.product((v + dv if slip == "new-weights" else v) * top)
        below = me.signal(error * (1 if slip in ("no-slope", "no-hidden-slope") else me.product(h * (1 - h))))
        db = me.change(slip, self.rate, np.append(below, top), slip != "no-bias")
        return values + np.concatenate([me.change(slip, self.rate, below[:, None], x).ravel(), dv, db])


class Competitive(Exercise):
    rule = "competitive"
    slips = (*Exercise.slips, "farthest", "dot-product")

    def draw(self, random):
        self.units = int(random.integers(2, 5))
        self.start = numbers(random, self.units * self.inputs)
        self.settings["weights"] = [self.start.reshape(self.units, -1)]

    def shares(self, me, winner, row):
        return 1.0 * (np.arange(self.units) == winner)

    def step(self, me, values, seen, row, slip):
        w, x = seen.reshape(self.units, -1), self.X[row]
        distances = me.net(x - w, x - w)
        winner = {"farthest": distances.argmax(), "dot-product": me.net(w, x).argmax()}.get(slip, distances.argmin())
        return values + me.change(slip, self.rate, self.shares(me, winner, row)[:, None], x - w).ravel()


class Map(Competitive):
    rule = "som:radius=1,final_radius=1,neighbourhood=gaussian,epochs=2"

    def draw(self, random):
        super().draw(random)
        self.epochs = self.settings["epochs"] = 2

    def shares(self, me, winner, row):
        return me.signal(np.exp(-((np.arange(self.units) - winner) ** 2) / 2))


class Quantiser(Competitive):
    rule = "lvq"

    def draw(self, random):
        super().draw(random)
        self.y = random.permutation(np.resize([1, 2], self.rows))
        self.settings["labels"] = np.resize([1, 2], self.units)

    def shares(self, me, winner, row):
        return super().shares(me, winner, row) * (1 if self.settings["labels"][winner] == self.y[row] else -1)


class Storage(Exercise):
    rule = "hopfield"
    slips = ("sign", "no-rate", "twice", "half", "diagonal", "coding")

    def draw(self, random):
        self.rows, self.inputs, self.epochs = int(random.integers(2, 4)), int(random.integers(4, 7)), 1
        self.X = random.permuted(np.resize([-1.0, 1, 1], (self.rows, self.inputs)), axis=1)
        self.rate = 1 / self.inputs
        self.settings = {"rate": "1/N"}
        self.start = np.zeros(self.inputs**2)

    def step(self, me, values, seen, row, slip):
        x = np.maximum(self.X[row], 0) if slip == "coding" else self.X[row]
        w = values.reshape(len(x), -1) + me.change(slip, self.rate, x[:, None], x)
        return (w if slip == "diagonal" else w - np.diag(w.diagonal())).ravel()


class Recall(Storage):
    slips = ("synchronous", "tie", "order", "diagonal")

    def draw(self, random):
        super().draw(random)
        self.w = self.X.T @ self.X
        self.rows, self.epochs = self.inputs, 3
        self.start = random.choice([-1.0, 1.0], self.inputs)
        self.settings = {"probe": [self.start], "sweeps": 3}

    def step(self, me, values, seen, row, slip):
        net = self.w[row] @ seen - (slip != "diagonal") * self.w[row, row] * seen[row]
        after = values.copy()
        after[row] = np.sign(net) if net else 1 if slip == "tie" else seen[row]
        return after


EXERCISES = (Perceptron, Adaline, Delta, Normalised, Hebb, Oja, Backprop, Competitive, Map, Quantiser, Storage, Recall)
NAMES = {"twice": "factor", "half": "factor", "farthest": "winner", "dot-product": "winner"}
NAMES |= {"no-hidden-slope": "no-slope", "no-output-slope": "no-slope"}


@np.errstate(all="ignore")
def work(exercise, me, slip=None, when=None, order=None):
    """The written rows, the first step in which the slip acts, and by how many units it moves a number there."""
    values, rows, first = exercise.start, [], (None, 0.0)
    for k in range(exercise.rows * exercise.epochs):
        row = k % exercise.rows
        if row == 0:
            epoch_start = values
        after = right = exercise.step(me, values, values, row, None)
        if slip and when in (None, k):
            seen = epoch_start if slip in ("batch", "synchronous") else values
            after = exercise.step(me, values, seen, order[row] if slip == "order" else row, slip)
        moved = np.abs(me.rounded(after) - me.rounded(right)).max() * 10**me.decimals
        if first[0] is None and np.abs(after - right).max() > 1e-9:
            first = (k + 1, moved)
        values = me.rounded(after, 1)
        rows.append(me.rounded(after))
    return np.array(rows), *first


def handed_in(rows, me, random):
    """An array, or typed rows with or without their trailing zeros."""
    form = random.choice(["array", f".{me.decimals}f", ".12g"])
    return rows if form == "array" else "; ".join(" ".join(f"{value:{form}}" for value in row) for row in rows)


def simulate(students, seed, allowance=ALLOWANCE):
    """Counts of what `check` made of the students, in all and for each slip."""
    counts = collections.defaultdict(collections.Counter)
    for number, kind in zip(range(students), itertools.cycle(EXERCISES)):
        random = np.random.default_rng([seed, number])
        exercise, me = kind(random), Student(int(random.integers(2, 5)), int(random.integers(len(WAYS))))

        def check(rows, exercise=exercise, me=me, random=random):
            return lr.check(
                exercise.rule, exercise.X, exercise.y, answer=handed_in(rows, me, random), **exercise.settings
            )

        right = work(exercise, me)[0]
        if not np.abs(right).max() < LARGEST:
            continue
        for form, rows in {"right answers": right, "right final results": right[-1:]}.items():
            counts["all"].update({form: 1, f"{form} marked wrong": not check(rows).right})
        slip = str(random.choice(exercise.slips))
        when = None if random.random() < 0.5 else int(random.integers(len(right)))
        rows, step, moved = work(exercise, me, slip, when, random.permutation(exercise.rows))
        if moved > allowance + 1e-6 and np.abs(rows).max() < 1e50:
            result, name = check(rows), NAMES.get(slip, slip)
            found = {"slips": 1, "step found": result.step == step, "named": result.slip == name}
            for key in ("all", name):
                counts[key].update(found | {"listed": name in result.slips})
    return counts


def main(students=3000, seed=0):
    counts = simulate(students, seed)
    print(f"{'slip':12} {'count':>6} {'step found':>11} {'named':>7} {'listed':>7}")
    for name, count in sorted(counts.items()):
        found, named, listed = (count[key] / count["slips"] for key in ("step found", "named", "listed"))
        print(f"{name:12} {count['slips']:6} {found:11.1%} {named:7.1%} {listed:7.1%}")
    for form in ("right answers", "right final results"):
        print(f"{counts['all'][f'{form} marked wrong']} of {counts['all'][form]} {form} were marked wrong.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
