"""The proof of separability, against SciPy's linear programming."""

import numpy as np
import pytest
from scipy.optimize import linprog

import learnrules as lr


def splits(X, y, bias):
    """Whether some w has a net input of at least 1 on each row of one class, and at most −1 on the others."""
    Z = np.where(y, 1, -1)[:, None] * np.hstack([X, np.ones((len(X), int(bias)))])
    status = linprog(np.zeros(Z.shape[1]), A_ub=-Z, b_ub=-np.ones(len(Z)), bounds=(None, None)).status
    assert status in (0, 2)
    return status == 0


ROWS = {
    "random": lambda rng, shape: rng.normal(size=shape),
    "repeated and collinear": lambda rng, shape: rng.integers(-1, 2, shape).astype(float),
    "dependent columns": lambda rng, shape: rng.integers(-4, 5, (shape[0], 2)) @ rng.integers(-2, 3, (2, shape[1])),
    "constant column": lambda rng, shape: np.column_stack([rng.normal(size=shape), np.full(shape[0], 3.0)]),
}


@pytest.mark.parametrize("kind", ROWS)
@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("orders_of_magnitude", [0, 9])
def test_it_agrees_with_linear_programming(kind, bias, orders_of_magnitude):
    rng = np.random.default_rng(1)
    verdicts = set()
    for _ in range(60):
        inputs = rng.integers(1, 9)
        X = ROWS[kind](rng, (rng.integers(2, 4 * inputs + 3), inputs))
        y = X @ rng.normal(size=X.shape[1]) + rng.normal(size=len(X)) * rng.choice([0, 3]) > 0
        stretch = 10.0 ** rng.integers(-orders_of_magnitude, orders_of_magnitude + 1, X.shape[1])
        proof = lr.separability(X * stretch, y, bias)
        assert proof.separable == splits(X, y, bias)
        verdicts.add(proof.separable)
        if not proof:
            rows = list(proof.rows)
            assert len(rows) <= X.shape[1] + bias + 1 and not splits(X[rows], y[rows], bias)
    assert verdicts == {True, False}


@pytest.mark.parametrize("gap", [1e-3, 1e-6, 1e-9])
def test_a_narrow_gap_is_told_from_a_narrow_overlap(gap):
    y = [0, 0, 1, 1]
    assert lr.separability([[0, 0], [2, 0], [1, gap], [1, 1]], y)
    assert lr.separability([[0, 0], [2, 0], [1, -gap], [1, 1]], y).rows == (0, 1, 2, 3)


@pytest.mark.parametrize("line", ["train perceptron xor", "train delta moons --epochs 1"])
def test_the_proof_does_not_import_scipy(python, line):
    code = f"""
        import sys
        from learnrules.cli import main
        main({line.split()}, standalone_mode=False)
        print("scipy" in sys.modules)
    """
    printed = python(code, LEARNRULES_COMPILE="never")
    assert "not linearly separable" in printed and printed.endswith("False")
