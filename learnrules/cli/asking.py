"""What a command was asked to train on, kept so that a diagnosis can set up the same run with other settings."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from learnrules.data import Dataset
from learnrules.experiments.diagnosis import Diagnosis, Examination
from learnrules.experiments.setup import Setup, setup
from learnrules.experiments.splitting import in_time
from learnrules.experiments.sweeping import cached_reader
from learnrules.experiments.trials import Exercise
from learnrules.networks import Network
from learnrules.rules.errors import SettingError
from learnrules.working import commands

from .output import note


@dataclass
class Request:
    source: str | Dataset
    words: list[str]  # that name the source again
    options: dict[str, Any]
    test: str | None = None
    split_seed: int | None = None
    reader: Callable[..., Dataset] = field(default_factory=cached_reader)

    def prepare(self, rule: str, settings: dict[str, Any]) -> Setup:
        """Set up the run, and say what was read."""
        run = setup(rule, self.source, settings, self.options, test=self.test, reader=self.reader)
        later = isinstance(run.held, float) and in_time(run.whole)
        if self.split_seed is not None:
            if later or not isinstance(run.held, float):
                raise SettingError("--split-seed draws the rows of --test FRACTION, and here none are drawn.")
            run = replace(run, split_seed=self.split_seed)
        held = f"; testing on {len(run.test.X):,} {'later' if later else 'other'} rows" if run.test else ""
        note(f"Read {run.data.summary()}{held}")
        return run

    def experiments(self, run: Setup, examination: Examination) -> Diagnosis:
        """Each trial is set up from the words of its command, so that the command gives the same score."""
        drawn = isinstance(run.held, float) and not in_time(run.whole)
        split_seed = run.seed if self.split_seed is None else self.split_seed

        def prepare(net: Network) -> Exercise:
            rule, settings = commands.chosen(net)
            trial = setup(rule, self.source, settings, self.options, reader=self.reader)
            if isinstance(run.held, float):
                trial = replace(trial, held=run.held, split_seed=split_seed)
            return Exercise(trial.net, trial.data.X, trial.y)

        def repeat(net: Network) -> str:
            words = self.words + ([] if self.test is None else ["--test", self.test])
            if drawn and net.given().get("random_state", 0) != split_seed:
                words += ["--split-seed", str(split_seed)]
            return commands.command("train", net, words)

        if examination.needs_experiments:
            note("Trying other settings, to find the cause. Ctrl-C skips that.")
        found = examination.experiments(repeat, prepare, seeds=run.spec is None)  # else a seed draws other patterns
        if drawn and "random_state" in found.cure:
            found.cure["split_seed"] = split_seed
        return found
