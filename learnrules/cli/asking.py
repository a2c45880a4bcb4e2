"""What a command was asked to train on, kept so that a diagnosis can set up the same run with other settings."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from learnrules.data import Dataset
from learnrules.experiments.diagnosis import Diagnosis, Examination
from learnrules.experiments.setup import Setup, cached_reader, setup
from learnrules.experiments.trials import Exercise
from learnrules.networks import Network
from learnrules.rules.errors import SettingError
from learnrules.working import commands

from .output import note


def _other_rows(run: Setup) -> str:
    words = f"; validating on {len(run.validation.X):,} other rows" if run.validation else ""
    if not run.test:
        return words
    later = isinstance(run.held, float) and not run.draws_test_rows
    which = "training" if run.held is None else "later" if later else "other"
    flipped = ""
    if run.test_flip is not None:
        width = run.test.X.shape[1]
        flipped = f", each with {round(run.test_flip * width):,} of its {width:,} bits flipped"
    return f"{words}; testing on {len(run.test.X):,} {which} rows{flipped}"


@dataclass
class Request:
    source: str | Dataset
    words: list[str]  # that name the source again
    options: dict[str, Any]
    test: str | None = None
    split_seed: int | None = None
    test_flip: str | None = None
    reader: Callable[..., Dataset] = field(default_factory=cached_reader)
    of_rows: dict[str, Any] = field(default_factory=dict)  # the settings that the run holds, and not its network

    def prepare(
        self, rule: str, settings: dict[str, Any], measuring: Literal["end", "epochs"] = "end", folds: bool = False
    ) -> Setup:
        """Set up the run, and say what was read."""
        how: dict[str, Any] = {"test": self.test, "test_flip": self.test_flip, "measuring": measuring, "folds": folds}
        run = setup(rule, self.source, settings, self.options, reader=self.reader, **how)
        self.of_rows = {"validation": settings["validation"]} if run.validation else {}
        self.of_rows |= {"split": run.split} if isinstance(run.held, float) and "split" not in run.net.given() else {}
        if self.split_seed is not None:
            if not run.draws_test_rows:
                raise SettingError("--split-seed draws the rows of --test FRACTION, and here none are drawn.")
            run = replace(run, split_seed=self.split_seed)
        note(f"Read {run.data.summary()}{_other_rows(run)}")
        return run

    def experiments(self, run: Setup, examination: Examination) -> Diagnosis:
        """Each trial is set up from the words of its command, so that the command gives the same score."""
        drawn = run.draws_test_rows
        split_seed = run.seed if self.split_seed is None else self.split_seed

        def prepare(net: Network) -> Exercise:
            rule, settings = commands.chosen(net)
            settings.pop("measures", None)
            options = {name: value for name, value in self.options.items() if name != "test_target"}
            test = run.held if isinstance(run.held, float) else None
            trial = setup(rule, self.source, settings | self.of_rows, options, test=test, reader=self.reader)
            trial = replace(trial, split_seed=split_seed)
            return Exercise(trial.net, trial.data.X, trial.y, trial.watched)

        def repeat(net: Network) -> str:
            words = self.words + commands.flags({"test": self.test, "test_flip": self.test_flip} | self.of_rows)
            if drawn and net.given().get("random_state", 0) != split_seed:
                words += ["--split-seed", str(split_seed)]
            return commands.command("train", net, words)

        if examination.needs_experiments:
            note("Trying other settings, to find the cause. Ctrl-C skips that.")
        found = examination.experiments(repeat, prepare, seeds=run.spec is None)  # else a seed draws other patterns
        if drawn and "random_state" in found.cure:
            found.cure["split_seed"] = split_seed
        return found
