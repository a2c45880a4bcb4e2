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
