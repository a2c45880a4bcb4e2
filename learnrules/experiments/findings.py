"""The findings that any network can have. Each check yields nothing where it does not apply."""

import numpy as np

from learnrules.networks.core.case import CHEAP, Case, Finding, Found, sample
from learnrules.networks.core.words import counted, listed
from learnrules.rules import ClosedFormRule


def _ending(case: Case) -> str:
    result = case.net.result_
    settings = case.net.network_settings_
    epochs = counted(result.epochs, "epoch")
    endings = {
        "converged": f"Converged after {epochs}",
        "level": f"Reached the error level in epoch {result.epochs:,}",
        "validation": (
            f"Stopped after {epochs}, since the validation loss no longer fell, and went back to the best weights"
        ),
        "stalled": f"Stalled after {epochs}, since its mistakes no longer change the weights",
        "stored": "Learned in one pass",
        "interrupted": f"Interrupted in epoch {result.epochs:,}",
        "running": f"Still running, in epoch {result.epochs:,}",
        "max_steps": f"Stopped at the limit of {counted(settings.get('max_steps') or 0, 'step')}",
    }
    if result.stop in endings:
        return endings[result.stop]
    if not result.epochs:
        return "Ran the given weights"
    return (
        f"Did not converge in {epochs}" if settings.get("stop") == "converged" and case.wrong else f"Ran its {epochs}"
    )


def outcome(case: Case) -> Finding:
    """How the run ended, and how well."""
    train = case.measures["train"]
    text = _ending(case)
    if case.wrong is not None:
        text += f": {case.wrong:,} of {counted(train['rows'], 'row')} wrong" if case.wrong else ": every row is right"
    elif "r2" in train:
        text += f": the loss is {train['loss']:.4g}"
        if train["rows"] > 1:
            text += f", and R² {train['r2']:.3f}"
    return Finding("outcome", text + ".")


def conflicts(case: Case) -> Found:
    if case.wrong and case.y is not None and (case.thorough or case.X.size < 10 * CHEAP):
        first: dict[bytes, int] = {}
        for row, (x, label) in enumerate(zip(case.X + 0.0, case.y)):
            if np.any(case.y[other := first.setdefault(x.tobytes(), row)] != label):
                text = (
                    f"Rows {case.rows([other])} and {case.rows([row])} have equal inputs but different labels, "
                    "so no rule can get both right."
                )
                yield Finding("conflict", text, "equal inputs, different labels")
                return


def scales(case: Case) -> Found:
    spans = np.ptp(sample(case.seen), axis=0)
    spans = spans[spans > 0]
    matters = not isinstance(case.net.rule_, ClosedFormRule) and case.net.report().minds_scales(case)
    if 1 < len(spans) <= 200 and spans.max() > 100 * spans.min() and matters:
        text = (
            f"The inputs are on very unequal scales, one spanning {spans.max() / spans.min():,.0f} times another, "
            "which likely hurts; try --scale standard."
        )
        yield Finding("scales", text, "inputs on unequal scales")


def unseen(case: Case) -> Found:
    if labels := (case.measures["test"] or {}).get("unseen_labels"):
        cure = " If they are amounts, use --task regress." if not isinstance(labels[0], str) else ""
        named = listed([str(label) for label in labels], 10)
        text = f"The test rows have labels that training never saw ({named}), and those rows count as wrong.{cure}"
        yield Finding("unseen-labels", text, "test labels that training never saw")


def overfit(case: Case) -> Found:
    net = case.net
    cure = net.report().against_overfitting
    losses = net.history_.get("validation_loss")
    if losses is not None and net.network_settings_["stop"] != "validation":
        best = losses.argmin()
        risen = losses[-1] > 1.3 * losses[best] + 0.01 * losses[0]
        if risen and net.history_["loss"][-1] < net.history_["loss"][best]:
            text = (
                f"It likely overfits: the validation loss was lowest in epoch {net.history_['epoch'][best]:,} "
                f"and has risen since; {cure}."
            )
            yield Finding("overfit", text, "likely overfits")
            return
    train = case.measures["train"]
    held = case.measures["validation"] or case.measures["test"]
    score = "accuracy" if train["accuracy"] is not None else "r2"
    if not held or "unseen_labels" in held or held.get(score) is None:
        return
    if train[score] > 0.85 and train[score] - held[score] > max(0.12, 2.5 / held["rows"]):
        text = (
            f"It likely overfits, scoring {train[score]:.2f} on its training rows but {held[score]:.2f} on unseen "
            f"ones; {cure}."
        )
        yield Finding("overfit", text, "likely overfits")


def explain(case: Case) -> list[Finding]:
    """The outcome, and then these findings with the family's own, the main cause first."""
    report = case.net.report()
    checks = (unseen, conflicts, report.findings, scales, overfit, report.remarks)
    found = [finding for check in checks for finding in check(case)]
    return [outcome(case), *(found or report.guesses(case))]
