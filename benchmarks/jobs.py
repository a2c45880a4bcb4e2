"""The benchmark's jobs. Each makes its data and returns two sides, ours and the peer's.

A side is a function that is timed. It returns a function that is not timed, which judges what it made.
"""

import os
import subprocess
import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import learnrules as lr


class Job(NamedTuple):
    title: str
    peer: str
    goal: float
    quality: str  # what the judges return
    slack: float  # how much worse ours may be; negative where lower is better
    make: Callable


JOBS: dict[str, Job] = {}


def job(*about):
    return lambda make: JOBS.setdefault(make.__name__, Job(*about, make))


def images():
    data = lr.dataset("fashion-mnist")
    return data.X, data.y, data.test.X, data.test.y


@job("Perceptron, Fashion-MNIST, 5 epochs", "scikit-learn, `n_jobs=2`", 12, "mean test accuracy of 10 seeds", 0.02)
def perceptron():
    from sklearn.linear_model import Perceptron

    X, y, Q, truth = images()

    def side(model):
        """A perceptron's last weights are noisy, so one seed says little."""

        def judge():
            return np.mean([model.set_params(random_state=seed).fit(X, y).score(Q, truth) for seed in range(10)])

        return lambda: (model.fit(X, y), judge)[1]

    return side(lr.network("perceptron", epochs=5)), side(Perceptron(max_iter=5, tol=None, n_jobs=2))


@job("Delta rule, 1,000,000 × 32, one pass", "`SGDRegressor`", 3, "R²", 1e-4)
def delta():
    from sklearn.linear_model import SGDRegressor

    rng = np.random.default_rng(0)
    X = rng.standard_normal((1_000_000, 32), np.float32)
    y = X @ rng.standard_normal(32, np.float32) + rng.standard_normal(len(X), np.float32)
    peer = SGDRegressor(penalty=None, learning_rate="constant", eta0=0.001, max_iter=1, tol=None, shuffle=False)

    def side(model):
        return lambda: (model.fit(X, y), lambda: model.score(X, y))[1]

    return side(lr.network("delta", rate=0.001, epochs=1, order="given")), side(peer)


@job("Exact 5-NN, 60,000 stored, 10,000 queries", "FAISS flat", 7, "test accuracy", 0.003)
def knn():
    import faiss

    X, y, Q, truth = images()

    def ours():
        answers = lr.network("knn", k=5).fit(X, y).predict(Q)
        return lambda: np.mean(answers == truth)

    def peer():
        index = faiss.IndexFlatL2(784)
        index.add(X)
        rows = index.search(Q, 5)[1]
        return lambda: np.mean([max(votes, key=votes.count) for votes in y[rows].tolist()] == truth)

    return ours, peer


@job("Exact 5-NN in 2-D, 200,000 stored, 250,000 queries", "pykdtree, without the vote", 1, "accuracy", 1e-4)
def knn_2d():
    from pykdtree.kdtree import KDTree

    rng = np.random.default_rng(0)
    X, Q = rng.random((200_000, 2)), rng.random((250_000, 2))
    y, truth = (np.sin(9 * P[:, 0]) > np.cos(7 * P[:, 1]) for P in (X, Q))

    def ours():
        answers = lr.network("knn", k=5).fit(X, y).predict(Q)
        return lambda: np.mean(answers == truth)

    def peer():
        rows = KDTree(X).query(Q, k=5)[1]
        return lambda: np.mean((y[rows].sum(axis=1) > 2) == truth)

    return ours, peer


@job("Sanger, 16 units, 20,000 images", "a NumPy loop", 20, "variance explained", 1e-3)
def sanger():
    X = images()[0][:20_000]
    X, start = X - X.mean(axis=0), np.random.default_rng(0).normal(0, 0.03, (16, 784)).astype(np.float32)

    def judge(w):
        return lambda: ((X @ np.linalg.qr(w.T)[0]) ** 2).sum() / (X**2).sum()

    def peer():
        w = start.copy()
        for x in X:
            y = w @ x
            w += np.outer(1e-3 * y, x) - np.tril(np.outer(1e-3 * y, y)) @ w
        return judge(w)

    return lambda: judge(
        lr.network("sanger", weights=start, rate=1e-3, epochs=1, order="given").fit(X).weights_[0]
    ), peer


@job("Online 10 × 10 map, 20,000 images", "MiniSom", 20, "quantisation error", -0.02)
def som():
    from minisom import MiniSom

    X = images()[0][:20_000]
    start = X[:100]

    def judge(w):
        return lambda: lr.network("som", weights=w, epochs=0).fit(X[:2]).quantization_error(X)

    def peer():
        model = MiniSom(10, 10, 784, sigma=1, learning_rate=0.5, decay_function="linear_decay_to_zero")
        model._weights = start.reshape(10, 10, 784).astype(float)
        model._sigma_decay_function = lambda sigma, *_: sigma  # ours holds its radius within an epoch
        model.train(X, len(X))
        return judge(model.get_weights().reshape(100, 784))

    net = lr.network(
        "som", units=(10, 10), weights=start, rate=0.5, schedule="linear", radius=1, epochs=1, order="given"
    )
    return lambda: judge(net.fit(X).weights_[0]), peer


@job("Hopfield, 1,024 units: store 100, recall 100", "hopfieldnetwork", 75, "bits right", 0.002)
def hopfield():
    from hopfieldnetwork import HopfieldNetwork

    patterns = np.random.default_rng(0).choice([-1.0, 1.0], (100, 1024))
    probes = lr.spoil(patterns, 0.1, 0)

    def ours():
        ends = lr.Hopfield().fit(patterns).predict(probes)
        return lambda: np.mean(ends == patterns)

    def peer():
        net, ends = HopfieldNetwork(1024), probes.copy()
        net.train_pattern(patterns.T)
        for state in ends:
            net.set_initial_neurons_state(state)
            net.update_neurons(0, "async", run_max=True)
        return lambda: np.mean(ends == patterns)

    return ours, peer


@job("Annealing, 800 nodes, 19,000 edges, 64 runs × 1,000 sweeps", "dwave-samplers", 15, "mean energy", -10)
def anneal():
    import dimod
    from dwave.samplers import SimulatedAnnealingSampler
    from scipy import sparse

    i, j = np.random.default_rng(0).permutation(np.transpose(np.triu_indices(800, 1)))[:19_000].T
    w = sparse.csr_array((-np.ones(38_000), (np.append(i, j), np.append(j, i))))
    model = dimod.BQM.from_ising({}, dict.fromkeys(zip(i.tolist(), j.tolist()), 1))
    sampler = SimulatedAnnealingSampler()
    return (
        lambda: lr.anneal(w, runs=64, sweeps=1000).energies.mean,
        lambda: sampler.sample(model, num_reads=64, num_sweeps=1000, seed=0).record.energy.mean,
    )


@job("RBM 784 × 100, batch 10, 20,000 images", "scikit-learn", 6, "reconstruction error", -0.005)
def rbm():
    from scipy.special import expit
    from sklearn.neural_network import BernoulliRBM

    X = images()[0][:20_000]

    def judge(w, hidden, visible):
        return lambda: np.mean((expit(expit(X @ w.T + hidden) @ w + visible) - X) ** 2)

    def ours():
        net = lr.network("rbm", hidden=100, batch=10, rate=0.05, epochs=1, persistent=True, order="given").fit(X)
        return judge(*net.weights_, *net.biases_)

    def peer():
        model = BernoulliRBM(100, learning_rate=0.05, batch_size=10, n_iter=1, random_state=0).fit(X)
        return judge(model.components_, model.intercept_hidden_, model.intercept_visible_)

    return ours, peer


def backprop(sizes, batch):
    """Plain descent on ReLUs and cross-entropy, from the same start and in the given order."""
    import jax
    import jax.numpy as jnp

    X, y, Q, truth = images()
    X, y = X[: len(X) // batch * batch], y[: len(X) // batch * batch]
    net = lr.network(
        "backprop", hidden=sizes, activation="relu", optimizer="sgd", rate=0.05, batch=batch, order="given"
    )
    start = [(jnp.array(w.T), jnp.zeros(len(w))) for w in net.set_params(epochs=0).fit(X, y).weights_]
    batches = jnp.array(X.reshape(-1, batch, 784)), jnp.array(y.reshape(-1, batch))

    def forward(layers, x):
        for w, b in layers[:-1]:
            x = jax.nn.relu(x @ w + b)
        return x @ layers[-1][0] + layers[-1][1]

    def step(layers, rows):
        slopes = jax.grad(lambda p: -jax.nn.log_softmax(forward(p, rows[0]))[jnp.arange(batch), rows[1]].mean())(layers)
        return jax.tree.map(lambda p, g: p - 0.05 * g, layers, slopes), None

    epoch = jax.jit(lambda layers, rows: jax.lax.scan(step, layers, rows)[0])

    def peer():
        layers = jax.block_until_ready(epoch(start, batches))
        return lambda: np.mean(forward(layers, Q).argmax(axis=1) == truth)

    return lambda: (net.set_params(epochs=1).fit(X, y), lambda: net.score(Q, truth))[1], peer


@job("Backprop 784-16-16-10, batch 32, one epoch", "JAX `jit` + `scan`", 3, "test accuracy", 0.01)
def small_backprop():
    return backprop([16, 16], 32)


@job("Backprop 784-256-10, batch 128, one epoch", "JAX `jit` + `scan`", 1, "test accuracy", 0.01)
def large_backprop():
    return backprop([256], 128)


@job("4,096 XOR nets (2-2-1), 2,000 online epochs each", "JAX `vmap`", 6, "share solved", 0.04)
def xor():
    import jax
    import jax.numpy as jnp

    X, y = (jnp.array(part, jnp.float32) for part in lr.dataset("xor"))

    def output(p, x):
        return jax.nn.sigmoid(jax.nn.sigmoid(p[:4].reshape(2, 2) @ x + p[4:6]) @ p[6:8] + p[8])

    def epoch(_, p):
        for x, d in zip(X, y):
            p = p - 0.5 * jax.grad(lambda p, x=x, d=d: 0.5 * (d - output(p, x)) ** 2)(p)
        return p

    train = jax.jit(jax.vmap(lambda p: jax.lax.fori_loop(0, 2000, epoch, p), in_axes=1, out_axes=1))
    start = jax.random.uniform(jax.random.key(0), (9, 4096), minval=-0.5, maxval=0.5)

    def peer():
        ends = jax.block_until_ready(train(start))
        return lambda: np.mean(
            ((jax.vmap(lambda p: jax.vmap(output, (None, 0))(p, X), 1)(ends) > 0.5) == y).all(axis=1)
        )

    def ours():
        rule = (
            "backprop:hidden=2,activation=sigmoid,loss=squared,optimizer=sgd,rate=0.5,batch=1,order=given,init=uniform"
        )
        result = lr.sweep(rule, (np.array(X), np.array(y, int)), runs=4096, epochs=2000)
        return lambda: result.summary[0]["success"]

    return ours, peer


@job(
    "`learnrules train perceptron and`, whole process",
    "Python importing scikit-learn's `Perceptron`",
    6,
    "exit status",
    0,
)
def start_up():
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed program has its bytecode

    def side(*arguments):
        return lambda: subprocess.run([sys.executable, *arguments], capture_output=True).returncode.conjugate

    return side("-m", "learnrules", "train", "perceptron", "and"), side(
        "-c", "from sklearn.linear_model import Perceptron"
    )
