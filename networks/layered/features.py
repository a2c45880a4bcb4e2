"""What a layered network has learned where the accuracy and R² do not say, beside the best that is known."""

import numpy as np

from learnrules.networks.core.case import Case, sample
from learnrules.networks.core.inputs import distinct_rows
from learnrules.networks.core.standing import UNJUDGED, Standing, decimal, principal_axes
from learnrules.networks.core.words import counted

from .layers import Layered


def _centred(rows: np.ndarray) -> np.ndarray:
    rows = sample(rows)
    return rows - rows.mean(axis=0, dtype=float)


def _way_to_the_axes(explained: float, variances: np.ndarray, count: int, inputs: int) -> float:
    """From so many random directions to the principal ones. Where those two hardly differ, any will do."""
    best, by_chance = variances[:count].sum(), variances.sum() * count / inputs
    return float(1 - (best - explained) / max(best - by_chance, 0.5 * variances[count - 1], 1e-3 * variances[0]))


def variance(net: Layered, case: Case, in_order: bool) -> Standing:
    """Against the principal axes. With `in_order` each unit seeks the next axis, and otherwise all seek the first."""
    rows, w = _centred(case.seen), net.weights_[0].astype(float)
    variances, axes = principal_axes(rows)
    total, inputs = variances.sum(), rows.shape[1]
    if not total > 0:
        return UNJUDGED
    if not w[0].any():
        return Standing("weights of 0", 0.0, "Its weights are 0, so it has learned nothing.", always=True)
    count = min(len(w), len(variances)) if in_order else 1
    directions = np.linalg.qr(w[:count].T)[0]
    explained = np.cumsum(np.mean((rows @ directions) ** 2, axis=0))
    share = min(_way_to_the_axes(explained[k], variances, k + 1, inputs) for k in range(count))
    cosine = f"a cosine of {abs(directions[:, 0] @ axes[0]):.4f} with the principal axis"
    part = f"{explained[-1] / total:.1%} of the variance"
    whose = "The weights have" if len(w) == 1 else "The first unit's weights have"
    who = "That direction explains" if count == 1 else f"The {count} units explain"
    remark = f"{whose} {cosine}. {who} {part}, and the best possible is {variances[:count].sum() / total:.1%}."
    return Standing(cosine if count == 1 else f"{cosine} and {part} explained", share, remark, always=True)


def selectivity(net: Layered, case: Case) -> Standing:
    """1 − mean / largest of a unit's answers to the patterns. The best is to answer just one of them."""
    patterns = case.X[distinct_rows(case.X, np.arange(len(case.X)), case.X.shape[1] + 1)]
    few = len(patterns) <= case.X.shape[1] and np.linalg.matrix_rank(net.scaled(patterns)) == len(patterns)
    answers = np.abs(net.outputs(patterns if few else sample(case.X)))
    found = float(np.mean(1 - (answers.mean(axis=0) + 1e-300) / (answers.max(axis=0) + 1e-300)))
    words = f"a selectivity of {decimal(found)}"
    remark = f"It has {words}. That is 1 − mean |y| / largest |y|, over a unit's outputs."
    if not few or len(patterns) == 1:
        return Standing(words, 1.0, f"{remark} No best value is known for these rows.", always=True)
    best = 1 - 1 / len(patterns)
    remark += f" A unit that answers just one of the {len(patterns)} patterns has {decimal(best)}."
    return Standing(words, found / best, remark, enough=0.9, always=True)


def reconstruction(net: Layered, case: Case) -> Standing:
    """An autoencoder, against as many principal components as its narrowest layer has units."""
    r2, rows = case.measures["train"]["r2"], _centred(case.X)
    spread, count = rows.std(axis=0), min(len(biases) for biases in net.biases_)
    variances = principal_axes(rows / np.where(spread > 0, spread, 1))[0]
    best = float(variances[:count].sum() / variances.sum()) if spread.any() else 1.0
    remark = f"With {counted(count, 'principal component')}, R² would be {decimal(best)}."
    return Standing(f"R² {decimal(r2)}", r2 / best, remark, enough=0.6)


def association(net: Layered, case: Case) -> Standing | None:
    """For linear units whose two-valued targets are all recalled once the outputs are thresholded."""
    assert case.y is not None
    targets = case.y.reshape(len(case.y), -1)
    high = targets == targets.max()
    if high.all() or not (high | (targets == targets.min())).all():
        return None
    answers = net.predict(case.X).reshape(targets.shape)
    least_high, most_low = answers[high].min(), answers[~high].max()
    if not least_high - most_low > 1e-9 * np.abs(answers).max():
        return None
    cut = f"{round((least_high + most_low) / 2, 12) + 0.0:.3g}".replace("-", "−")
    words = "every pair recalled"
    return Standing(words, 1.0, f"With the outputs thresholded at {cut}, every pair is recalled.", always=True)


def standing(net: Layered, case: Case, usual: Standing) -> Standing:
    """`usual` is the standing by the accuracy or R²."""
    settings, seeks = net.network_settings_, net.rule_.seeks
    if settings["task"] == "autoencode":
        return reconstruction(net, case) if usual.poor else usual
    if net.target_shape_ is not None:
        recalls = usual.poor and settings["task"] == "regress" and not net.supervised and case.y is not None
        return (recalls and association(net, case)) or usual
    if net.supervised or len(net.weights_) > 1 or not net.result_.epochs or net.n_features_in_ == 1:
        return UNJUDGED
    if net.activations()[-1].threshold:  # the known results are for units whose output is graded
        return UNJUDGED
    if seeks == "selectivity":
        return selectivity(net, case)
    found = variance(net, case, in_order=seeks == "axes")
    return found if seeks else found._replace(share=1.0)  # a plug-in may seek something else
