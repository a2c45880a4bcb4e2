"""Default backprop on raw data, against scikit-learn's default MLP on standardised inputs and targets."""

import warnings
from typing import Any

import numpy as np
from sklearn import datasets
from sklearn.compose import TransformedTargetRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import learnrules as lr

SPLITS = 10


def peer(task: str | None, seed: int) -> Any:
    regressor = TransformedTargetRegressor(MLPRegressor(random_state=seed), transformer=StandardScaler())
    return make_pipeline(StandardScaler(), regressor if task == "regress" else MLPClassifier(random_state=seed))


warnings.simplefilter("ignore")  # the peer seldom converges in its 200 epochs
print("| Data | Measure | `backprop` | With `l2=0` | scikit-learn |\n|---|---|--:|--:|--:|")
for name in ("wine", "breast_cancer", "digits", "diabetes"):
    scores = []
    for seed in range(SPLITS):
        train, test = lr.split(getattr(datasets, f"load_{name}")(return_X_y=True), 0.3, seed)
        models = lr.network("backprop", seed=seed), lr.network("backprop", seed=seed, l2=0), peer(train.task, seed)
        scores.append([model.fit(*train).score(*test) for model in models])
    measure = "R²" if train.task == "regress" else "accuracy"
    print(f"| {name.replace('_', ' ')} | {measure} |", *(f"{mean:.3f} |" for mean in np.mean(scores, axis=0)))
