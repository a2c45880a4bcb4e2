"""Benchmark jobs on signals in time. See jobs.py."""

import numpy as np
from jobs import job

import learnrules as lr


@job("RLS, 50,000 × 32", "padasip", 15, "R²", 1e-9)
def rls():
    from padasip.filters import FilterRLS

    rng = np.random.default_rng(0)
    X = rng.standard_normal((50_000, 32))
    y = X @ rng.standard_normal(32) + rng.standard_normal(len(X))

    def judge(w):
        return lambda: 1 - np.mean((y - X @ w) ** 2) / y.var()

    def ours():
        return judge(lr.network("rls", epsilon=0.001, bias=False).fit(X, y).weights_[0][0])

    def peer():
        model = FilterRLS(32, mu=1.0, eps=0.001, w="zeros")
        model.run(y, X)
        return judge(model.w)

    return ours, peer


@job("Reservoir of 500 units, 20,000 steps, with its readout", "reservoirpy", 2, "test RMSE", -1e-9)
def reservoir():
    """Each unit has ten links on both sides, which makes the peer faster than its default of fifty would."""
    from reservoirpy.nodes import Reservoir, Ridge

    X, y = map(np.array, lr.dataset("mackey-glass:n=21000"))

    def judge(predict):
        return lambda: np.sqrt(np.mean((np.ravel(predict(X[20_000:])) - y[20_000:]) ** 2))

    def ours():
        return judge(lr.network("reservoir", hidden=500).fit(X[:20_000], y[:20_000]).predict)

    def peer():
        model = Reservoir(500, rc_connectivity=0.02, seed=0) >> Ridge(ridge=1e-7)
        return judge(model.fit(X[:20_000], y[:20_000, None], warmup=100).run)

    return ours, peer
