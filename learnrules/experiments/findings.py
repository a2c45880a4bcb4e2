"""What can be seen in any finished run, without an experiment. Each check yields nothing where it does not apply."""

import numpy as np

from learnrules.data import Dataset
from learnrules.networks.core.case import CHEAP, Case, Finding, Found, sample
from learnrules.networks.core.measures import balanced_accuracy
from learnrules.networks.core.monitor import Level
from learnrules.networks.core.standing import GAIN, commonest, decimal, percent
from learnrules.networks.core.words import counted, listed


def _ending(case: Case) -> str:
    result = case.net.result_
    settings = case.net.network_settings_
    epochs = counted(result.epochs, "epoch")
    level = Level.of(settings.get("stop") or "")
    watched = f"{settings['monitor']} no longer improved" if settings.get("monitor") else "loss no longer fell"
    endings = {
        "converged": f"Stopped improving after {epochs}" if case.poor else f"Converged after {epochs}",
        "level": f"Reached the {'error ' if level and level.tallied else ''}level in epoch {result.epochs:,}",
        "validation": f"Stopped after {epochs}, since the validation {watched}, and went back to the best weights",
        "stalled": f"Stalled after {epochs}, since its mistakes no longer change the weights",
        "stored": "Learned in one pass",
        "interrupted": f"Interrupted in epoch {result.epochs:,}",
        "running": f"Still running, in epoch {result.epochs:,}",
        "max_steps": f"Stopped at the limit of {counted(settings.get('max_steps') or 0, 'step')}",
    }
    if result.stop in endings:
        return endings[result.stop]
    if not result.epochs:
        return "Ran the given weights" if "weights" in case.net.given() else "Ran its starting weights"
    return (
        f"Did not converge in {epochs}" if settings.get("stop") == "converged" and case.wrong else f"Ran its {epochs}"
    )


def outcome(case: Case) -> Finding:
    """How the run ended, and how well."""
    train = case.measures["train"]
    text = _ending(case)
    if case.wrong is not None:
        sampled = "a sample of " if train["rows"] < len(case.X) else ""
        rows = f"{sampled}{counted(train['rows'], 'row')}"
        text += f": {case.wrong:,} of {rows} wrong" if case.wrong or sampled else ": every row is right"
    elif "r2" in train:
        text += f": the loss is {train['loss']:.4g}"
        if train["rows"] > 1:
            text += f", and R² {decimal(train['r2'])}"
    elif case.y is None and case.net.result_.epochs and not case.net.result_.updates:
        text += ": no weight changed"
    return Finding("outcome", text + ".")


def baseline(case: Case) -> Found:
    """What was learned without a teacher, or what a poor run is measured against."""
    standing = case.standing
    if standing.always:
        yield Finding("learned", standing.remark)
    elif case.poor and (same := _one_answer(case)):
        yield same
    elif case.poor and standing.remark:
        yield Finding("baseline", standing.remark)


def _one_answer(case: Case) -> Finding | None:
    if case.y is None or len(case.X) < 2:
        return None
    few = case.net.as_labels(case.net.predict(sample(case.X, 50)))
    if (few != few[0]).any():
        return None
    if ((answers := case.net.as_labels(case.net.predict(case.X))) != few[0]).any():
        return None
    if not hasattr(case.net, "classes_"):
        return Finding("one-answer", "It gives the same answer to every row.", "one answer to every row")
    majority = np.mean(case.y == answers[0]) > 0.5
    text = f"It answers {answers[0]}{', the majority class,' if majority else ''} to every row."
    return Finding("one-answer", text, "one answer to every row")


def conflicts(case: Case) -> Found:
    """Rows with equal inputs and different labels, and how many of the mistakes they account for."""
    if not case.wrong or case.y is None or not (case.thorough or case.X.size < 10 * CHEAP):
        return
    if case.net.sequential:  # it can tell equal rows apart by what came before them
        return
    groups: dict[bytes, list[int]] = {}
    for row, x in enumerate(case.X + 0.0):
        groups.setdefault(x.tobytes(), []).append(row)
    mixed = [rows for rows in groups.values() if len(rows) > 1 and (case.y[rows] != case.y[rows[0]]).any()]
    if not mixed:
        return
    first = mixed[0][0]
    other = next(row for row in mixed[0] if np.any(case.y[row] != case.y[first]))
    forced = sum(round(len(rows) * (1 - commonest(case.y[rows]))) for rows in mixed)
    wrong = round((1 - case.measures["train"]["accuracy"]) * len(case.X))
    text = f"Rows {case.rows([first])} and {case.rows([other])} have equal inputs but different labels."
    if 2 * forced >= wrong:
        text += f" Such rows make any rule get at least {counted(forced, 'row')} wrong."
        settles = wrong - forced < GAIN * len(case.X) * (1 - commonest(case.y))
        yield Finding("conflict", text, "equal inputs, different labels", settles)
    elif not case.poor:
        yield Finding("minor-conflict", f"{text} Such rows account for only {forced:,} of the {wrong:,} mistakes.")


def weighted(case: Case) -> Found:
    """Plain accuracy is then not what the run sought, so no experiment could judge it."""
    if case.net.network_settings_.get("class_weight") not in (None, "none") and case.wrong and case.y is not None:
        share = balanced_accuracy(case.net, case.X, case.y)
        text = "Its classes are weighted, so it does not seek the fewest wrong rows."
        yield Finding("weighted", f"{text} Its balanced accuracy is {share:.2%}.", "weighted classes", settles=True)


def unseen(case: Case) -> Found:
    if labels := (case.measures["test"] or {}).get("unseen_labels"):
        cure = " If they are amounts, use --task regress." if not isinstance(labels[0], str) else ""
        named = listed([str(label) for label in labels], 10)
        text = f"The test rows have labels that training never saw ({named}), and those rows count as wrong.{cure}"
        yield Finding("unseen-labels", text, "test labels that training never saw")


def _difference(case: Case, test: Dataset) -> str | None:
    """How the test rows differ from the training rows, by more than chance would make them."""
    train, other = sample(case.X).astype(float), sample(test.X).astype(float)
    spread = np.where(np.ptp(train, axis=0) > 0, train.std(axis=0), np.inf)
    shifts = np.abs(other.mean(axis=0) - train.mean(axis=0)) / spread
    outside = ((other < train.min(axis=0)) | (other > train.max(axis=0))).mean(axis=0)
    by_chance = (1 / len(train) + 1 / len(other)) ** 0.5
    names = getattr(case.net, "feature_names_in_", range(1, train.shape[1] + 1))
    if shifts.max() > max(0.7, 4.5 * by_chance):
        return f"the mean of input {names[shifts.argmax()]} has moved by {shifts.max():.2g} standard deviations"
    if len(train) >= 20 and len(other) >= 5 and outside.max() > 0.5:
        return f"{outside.max():.0%} of them lie outside the training rows' range of input {names[outside.argmax()]}"
    return None


def generalisation(case: Case, test: Dataset | None) -> Found:
    """Why a run does much worse on rows that it has not learned from."""
    net, train, part = case.net, case.measures["train"], "test" if case.measures["test"] else "validation"
    held, score = case.measures[part], "accuracy" if train["accuracy"] is not None else "r2"
    if not held or "unseen_labels" in held or held.get(score) is None or case.poor:
        return
    if train[score] - held[score] <= max(0.12, 2.5 / held["rows"]):
        return
    show = percent if score == "accuracy" else lambda r2: f"R² {decimal(r2)}"
    gap = f"It gets {show(train[score])} on its training rows, but {show(held[score])} on the {part} rows"
    if difference := test is not None and _difference(case, test):
        text = f"{gap}. The test rows differ from the training rows: {difference}."
        yield Finding("different-rows", text, "test rows differ from the training rows")
    elif 10 * net.n_parameters_ > train["rows"]:
        yield Finding("overfit", f"{gap}, so it likely overfits.", "likely overfits")
    else:
        few = f"With {counted(net.n_parameters_, 'parameter')} for {train['rows']:,} rows it can hardly overfit"
        text = f"{gap}. {few}, so the {part} rows likely differ from the training rows."
        yield Finding("different-rows", text, f"{part} rows likely differ from the training rows")


def rising_validation_loss(case: Case) -> Found:
    history = case.net.history_
    losses = history.get("validation_loss")
    if losses is None or case.net.network_settings_["stop"] == "validation":
        return
    best = losses.argmin()
    if losses[-1] > 1.3 * losses[best] + 0.01 * losses[0] and history["loss"][-1] < history["loss"][best]:
        text = (
            f"It overfits: the validation loss was lowest in epoch {history['epoch'][best]:,} and has risen since, "
            "while the training loss fell."
        )
        yield Finding("overfit", text, "overfits")


def explain(case: Case, test: Dataset | None) -> list[Finding]:
    """The outcome, and then these findings with the family's own."""
    found = [outcome(case), *baseline(case), *unseen(case), *conflicts(case), *weighted(case)]
    found += case.net.report().findings(case)
    return found + (list(rising_validation_loss(case)) or list(generalisation(case, test)))
