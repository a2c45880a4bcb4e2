"""A student who has only the text of a question. It uses nothing of learnrules."""

import itertools
import re

import numpy as np

NUMBER = r"(-?\d+(?:\.\d+)?)"
LETTERS = {
    "⟨y²⟩": "y2", "‖x‖²": "power", "x̄": "xm", "ȳ": "ym", "d̄": "dm", "x̂": "xh", "f′": "slope", "ρ⁺": "clamped",
    "ρ⁻": "free", "xᵀPx": "xPx", "·": "*", "²": "**2", "[": "(", "]": ")", "≠": "!=",
}  # fmt: skip


class Question:
    def __init__(self, text):
        self.text = text.replace("−", "-")
        self.tables = [self.read_table(part) for part in self.text.split("\n\n") if "─" in part]
        self.steps = int(self.find(r"for (\d+) steps?") or 0)

    @staticmethod
    def read_table(part):
        """Each column, by its header. The lines of ─ show where the columns are."""
        header, rule, *lines = part.splitlines()
        spans = [slice(*found.span()) for found in re.finditer("─+", rule)]
        return {header[span].strip(): [line[span].strip() for line in lines] for span in spans}

    def columns(self, table, pattern):
        found = [cells for name, cells in self.tables[table].items() if re.fullmatch(pattern, name)]
        return np.array(found, float).reshape(len(found), len(next(iter(self.tables[table].values())))).T

    def says(self, words):
        return words in self.text

    def find(self, pattern):
        found = re.search(pattern, self.text)
        return found and found[1]

    def number(self, pattern, default=None):
        found = self.find(pattern.replace("#", NUMBER))
        return default if found is None else float(found)

    def formula(self, text):
        """The function that a formula stands for, with the stated values of its Greek letters."""
        for letter, word in LETTERS.items():
            text = text.replace(letter, word)
        known = {letter: float(value) for letter, value in re.findall(rf"([ηλεσ]) = {NUMBER}", self.text)}
        known |= {"exp": np.exp, "tanh": np.tanh, "max": np.maximum}
        return lambda **values: eval(text, known | values)

    @property
    def change(self):
        return self.formula(self.find(r"Δw = (.+?)(?:, with|\.\n)"))

    def batches(self, rows):
        """For each step, its rows, the share of each, and the epochs so far."""
        size = rows if self.says("All the rows are one step") else int(self.number("Each # rows are one step", 1))
        share = 1 / size if self.says("add the mean") else 1
        for epoch in range(int(self.number(r"rows # times", 1))):
            for first in range(0, rows, size):
                yield range(first, first + size), share, epoch

    def activation(self, whose):
        """The output and the slope, as functions."""
        line = self.find(rf"The output of (?:{whose}|every unit|a unit) is y = (.*)") or "net."
        if step := re.match(rf"1 if net > {NUMBER}, {NUMBER} if .*, and {NUMBER} (if|otherwise)", line):
            edge, low, tied = map(float, step.groups()[:3])
            return lambda net: np.where(net > edge, 1, np.where(net < -edge, low, tied)), lambda net, y: 0
        value, _, slope = line.rstrip(".").partition(". Its slope is f′ = ")
        slope = "1.0 * (net > 0)" if slope.startswith("1 if net > 0") else slope or "1"
        return lambda net: self.formula(value)(net=net), lambda net, y: self.formula(slope)(net=net, y=y)

    def distances(self, x, w):
        if self.says("largest dot product"):
            return -w @ x
        return np.abs(x - w).sum(axis=1) if self.says("Manhattan") else np.linalg.norm(x - w, axis=1)


def layers(q):
    """One layer or several. A bias is the last column of its layer."""
    X, D = q.columns(0, r"x\d"), q.columns(0, r"d\d?")
    ws = [q.columns(table, "from .*|bias") for table in range(1, len(q.tables))]
    biased = "bias" in q.tables[1]
    functions = [q.activation("a hidden unit")] * (len(ws) - 1) + [q.activation("an output unit")]
    last, outputs = [0] * len(ws), []
    for rows, share, epoch in q.batches(len(X)):
        rate = q.number("η = #", 1) * q.number("multiply η by #", 1) ** epoch
        changes = [np.zeros_like(w) for w in ws]
        for row in rows:
            xs, nets, y = [], [], X[row]
            for w, (f, _) in zip(ws, functions):
                xs.append(np.append(y, 1) if biased else y)
                nets.append(w @ xs[-1])
                y = f(nets[-1])
            d = D[row] if D.size else 0 * y
            e = (d - y) * (2 if q.says("2·(d - y)") else 1)
            if q.says("output unit never change"):
                wanted = np.where(nets[0] >= 0, -1, nets[0]) if y > d else nets[0].copy()
                wanted[nets[0].argmax()] = 1 if y < d else wanted[nets[0].argmax()]
                changes[0] += q.change(d=wanted[:, None], net=nets[0][:, None], x=xs[0])
                continue
            for k in reversed(range(len(ws))):
                out = functions[k][0](nets[k])
                slope = functions[k][1](nets[k], out) + 0 * out
                e = e / slope if k == len(ws) - 1 and q.says("cross-entropy") else e
                unit = {"y": out, "d": d, "e": e, "slope": slope, "δ": e * slope, "ym": np.mean([*outputs, y], axis=0)}
                unit |= {"y2": np.square(outputs or [0 * y]).mean(axis=0), "dm": D.mean(axis=0) if D.size else d}
                means = X[: row + 1 if q.says("the rows so far") else None].mean(axis=0)
                seen = {name: value[:, None] for name, value in unit.items()}
                seen |= {"x": xs[k], "w": ws[k], "power": xs[k] @ xs[k], "xh": np.cumsum(seen["y"] * ws[k], axis=0)}
                changes[k] += share * q.change(**seen, xm=means, η=rate)
                e = ((e * slope) @ ws[k])[: len(xs[k]) - biased]
            outputs.append(y)
        for k, (w, change) in enumerate(zip(ws, changes)):
            weights = slice(None, -1 if biased else None)
            change[:, weights] -= rate * q.number("subtract η·#·w", 0) * w[:, weights]
            if q.says("A bias is not trained"):
                change[:, -1] = 0
            last[k] = change + q.number("each change # times", 0) * last[k]
            w += last[k]
            w[:, weights] = w[:, weights].clip(q.number("weight below #", -np.inf), q.number("any above #", np.inf))
        parts = [*(w[:, :-1] for w in ws), *(w[:, -1] for w in ws)] if biased else ws
        yield np.concatenate([part.ravel() for part in parts])


def outcomes(q, distances, agree):
    ranks = distances.argsort().argsort()
    apart = np.abs(np.arange(len(ranks)) - ranks.argmin())
    apart = np.minimum(apart, len(ranks) - apart) if q.says("on a ring") else apart
    if across := q.number("with # in each line"):
        gaps = np.abs(np.array(np.divmod(np.arange(len(ranks)), across)).T - divmod(ranks.argmin(), across))
        apart = gaps.max(axis=1) if q.says("the larger of") else np.linalg.norm(gaps, axis=1)
    if (window := q.number(r"above \(1 - #\)")) is not None:
        first, second = distances.argsort()[:2]
        suit = agree[first] != agree[second] if q.says("exactly one") else agree[first] < agree[second]
        return (ranks < 2) * (suit and distances[first] / distances[second] > (1 - window) / (1 + window))
    if bell := q.find(r"A unit has y = (exp.*?\))\.\s"):
        return q.formula(bell)(r=apart, rank=ranks)
    return 1.0 * (apart <= q.number("r is at most #", 0))


def competition(q):
    X, w = q.columns(0, r"x\d"), q.columns(1, "from .*")
    v = q.columns(2, "from .*") if len(q.tables) > 2 else np.zeros((0, len(w)))
    if q.says("by their Euclidean length"):
        w /= np.linalg.norm(w, axis=1, keepdims=True)
    for (row,), _, epoch in q.batches(len(X)):
        agree = np.ones(len(w))
        if "class" in q.tables[0]:
            agree = np.where(np.array(q.tables[1]["class"]) == q.tables[0]["class"][row], 1, -1)
        y = outcomes(q, q.distances(X[row], w), agree)
        rate = q.number("η = #") * q.number("multiply η by #", 1) ** epoch
        w += q.change(x=X[row], w=w, y=y[:, None], d=agree[:, None], η=rate)
        if q.says("by their Euclidean length"):
            w /= np.linalg.norm(w, axis=1, keepdims=True)
        if len(v):
            v += q.number("a = #") * y * (q.columns(0, r"d\d?")[row][:, None] - v)
        yield np.append(w, v)


def response(q, net, state):
    tied = q.number("If net = 0 it becomes #", state)
    return np.where(np.abs(net) < 1e-9, tied, np.where(net > 0, 1, q.number("and # if net < 0")))


def hopfield(q):
    *patterns, s = q.columns(0, r"unit \d")
    P = np.where(np.array(patterns) == 0, -1, patterns) if q.says("count each 0 as") else np.array(patterns)
    linked = 1 - np.eye(len(s)) * q.says("the diagonal is always 0")
    w = P.T @ np.linalg.inv(P @ P.T) @ P * linked if q.says("W = Xᵀ") else np.zeros_like(linked)
    for x in P if q.says("Δw") else ():
        w = (w + q.change(x=x, y=x[:, None], w=w, net=(w @ x)[:, None], back=w @ x, xm=P.mean(), ym=P.mean())) * linked
    b = np.array((q.find(r"biases b are \((.*?)\)") or "0").split(","), float)
    order = q.find(r"one unit, in the order ([\d, ]+)")
    for units in [[int(unit) - 1] for unit in order.split(",")] if order else [slice(None)] * q.steps:
        s[units] = response(q, (w @ s + b)[units], s[units])
        yield s.copy()


def bam(q):
    X, D = (np.where(side == 0, -1, side) for side in (q.columns(0, r"x\d"), q.columns(0, r"d\d")))
    w = sum(q.change(x=x, d=d[:, None]) for x, d in zip(X, D))
    x = np.array(q.find(r"probe \((.*?)\)").split(","), float)
    y = 0
    for _ in range(q.steps // 2):
        y = response(q, w @ x, y)
        yield np.append(x, y)
        x = response(q, w.T @ y, x)
        yield np.append(x, y)


def settling(q):
    *patterns, y = q.columns(0, r"unit \d|x\d")
    if len(q.tables) > 1:
        w = q.columns(1, "from .*")
    else:
        w = q.number("η = #") * np.transpose(patterns) @ patterns * (1 - np.eye(len(y)) * q.says("No unit has"))
    if q.says("Hamming"):
        y = (patterns == y).sum(axis=1)
    b = np.array((q.find(r"inputs b are \((.*?)\)") or "0").split(","), float)
    for _ in range(q.steps):
        net = w @ y + b
        if gain := q.number("g = #"):
            u = np.arctanh(y) / gain
            y = np.tanh(gain * (u + q.number("Δu = #") * (net - u)))
        else:
            y = q.number("γ = #", 0) * y + q.number("β = #", 1) * net
            y = y.clip(q.number("kept between #", 0), q.number(r"kept between \S+ and #", np.inf))
        yield y


def voting(q):
    X, targets = q.columns(0, r"x\d"), q.columns(0, "class|d")[:, 0]
    for probe in q.columns(1, r"x\d"):
        r = q.distances(probe, X)
        voters = r.argsort()[: int(q.number("The # nearest", len(X)))]
        votes = q.formula(q.find(r"counts (.*?)(?:, with|\.\n)"))(r=r[voters]) + 0 * voters
        if q.says("the class whose"):
            yield [max({*targets}, key=lambda label: votes[targets[voters] == label].sum())]
        else:
            yield [votes @ targets[voters] / votes.sum()]


def resonance(q):
    X = q.columns(0, r"x\d")
    X = np.hstack([X, 1 - X]) if q.says("complement coding") else X
    used, unused = [], q.number("with the net input #")
    gain, least = q.number("b = #·w", 1), q.number(r"/\(# \+ ‖w‖") or q.number(r"/\(# - 1") - 1
    for x in X:
        shared = [np.minimum(x, w).sum() for w in used]
        nets = [gain * size / (least + w.sum()) for size, w in zip(shared, used)] + [unused * x.sum()]
        accepts = [size / x.sum() >= q.number("vigilance #") for size in shared] + [True]
        winner = next(unit for unit in np.argsort(np.negative(nets), kind="stable") if accepts[unit])
        used[winner : winner + 1] = [x if winner == len(used) else used[winner] + q.change(x=x, w=used[winner])]
        spare = np.ones((2 - len(used)) * len(x))
        bottom_up = [*(gain * w / (least + w.sum()) for w in used), unused * spare] if q.says("bottom-up") else []
        yield np.concatenate([*used, spare, *bottom_up])


def least_squares(q):
    X, D, w = q.columns(0, r"x\d"), q.columns(0, "d")[:, 0], q.columns(1, "from .*|bias")[0]
    P, forgetting = np.eye(len(w)) / q.number("starts as I/#"), q.number("λ = #")
    for x, d in zip(np.column_stack([X, np.ones(len(X))])[:, : len(w)], D):
        w = w + q.change(Px=P @ x, xPx=x @ P @ x, e=d - w @ x)
        P = (P - np.outer(P @ x, x @ P) / (forgetting + x @ P @ x)) / forgetting
        yield w


def through_time(q):
    X, D = q.columns(0, r"x\d"), q.columns(0, "d")[:, 0]
    first, top = q.columns(1, "from .*|bias"), q.columns(2, "from .*|bias")[0]
    h, size, n = np.zeros(len(first)), int(q.number("next # time")), X.shape[1]
    for start in range(0, len(X), size):
        seen = []
        for x, d in zip(X[start : start + size], D[start:]):
            sent = np.r_[x, h, 1]
            h = np.tanh(first @ sent)
            seen.append((sent, h, d - top @ np.r_[h, 1]))
        later, changes = 0 * h, [0, 0]
        for sent, state, error in reversed(seen):
            later = (top[:-1] * error + later @ first[:, n:-1]) * (1 - state**2)
            changes = [
                changes[0] + q.change(δ=later[:, None], x=sent),
                changes[1] + q.change(δ=error, x=np.r_[state, 1]),
            ]
        share = 1 / size if q.says("by the mean") else 1
        first, top = first + share * changes[0], top + share * changes[1]
        yield np.r_[first[:, :n].ravel(), first[:, n:-1].ravel(), top[:-1], first[:, -1], top[-1]]


def boltzmann(q):
    X, w, b = q.columns(0, r"x\d"), q.columns(1, "to .*"), q.columns(1, "bias")[:, 0]
    S = np.array([*itertools.product([q.number("state s is #"), 1], repeat=len(b))])
    for _ in range(q.steps):
        p = np.exp((((S @ w) * S).sum(axis=1) / 2 + S @ b) / q.number("T = #"))
        given = [p * (S[:, : len(x)] == x).all(axis=1) for x in X]
        clamped, free = np.mean([one / one.sum() for one in given], axis=0), p / p.sum()
        w = w + q.change(clamped=S.T * clamped @ S, free=S.T * free @ S) * (1 - np.eye(len(b)))
        b = b + q.change(clamped=clamped @ S, free=free @ S)
        yield np.append(w, b)


def radial_basis(q):
    X, centres = q.columns(0, r"x\d"), q.columns(1, r"x\d")
    w = np.zeros(len(centres) + 1)
    for x, (d,) in zip(X, q.columns(0, "d")):
        bumps = np.append(q.formula(q.find("φ = (.*?), with"))(r=q.distances(x, centres)), 1)
        w = w + q.change(d=d, y=w @ bumps, φ=bumps)
        yield w


def solved_at_once(q):
    X = q.columns(0, r"x\d")
    if q.says("does not learn"):
        return q.activation("the unit")[0](X @ q.columns(1, "from .*").T - q.columns(1, "θ"))
    return (X.T @ np.linalg.inv(X @ X.T) @ q.columns(0, "d")).T


METHODS = {
    "A Hopfield net": hopfield, "(BAM)": bam, "compete for rows": competition, "are stored. Answer": voting,
    "A recurrent network": settling, "A Hamming net": settling, "adaptive resonance": resonance,
    "linear filter": least_squares, "An Elman net": through_time, "Boltzmann machine": boltzmann,
    "radial-basis": radial_basis, "does not learn": solved_at_once, "in one step.": solved_at_once, "Train": layers,
}  # fmt: skip


def solve(text):
    """A row for each step."""
    question = Question(text)
    method = next(method for words, method in METHODS.items() if question.says(words))
    return np.array([*method(question)], float)
