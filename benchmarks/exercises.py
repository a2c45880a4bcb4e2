"""For each rule: how long 200 versions take, how many differ, and how `check` marks their keys and their slips.

Run it as `python benchmarks/exercises.py [RULE ...]`. The times are CPU seconds.
"""

import json
import shlex
import sys
import time

import numpy as np
from click.testing import CliRunner

import learnrules as lr
from learnrules.cli import main
from learnrules.teaching.answers import read_answer
from learnrules.teaching.checking import Checker
from learnrules.teaching.generation import workable

VERSIONS = 200
SLIPPED = 20  # the versions whose slips are marked too
OTHER_NETWORKS = ["hopfield", "bam", "pnn", "mcculloch-pitts"]


def passes(exercise, decimals):
    """Whether the version's own command, with `check` for `trace`, accepts its key."""
    answer = "; ".join(" ".join(f"{value:.{decimals}f}" for value in row) for row in exercise["answer"])
    words = ["check", *shlex.split(exercise["command"])[2:], "--answer", answer, "--json"]
    return json.loads(CliRunner().invoke(main, words).stdout)["right"]


def caught(version):
    """For each slip, whether it is marked wrong."""
    checker = Checker(version.problem, version.decimals)
    return [
        not checker.check(read_answer(np.round(wrong, version.decimals))).right for wrong in version.slipped.values()
    ]


print(f"{'rule':20} seconds  different  key right  rounded key right  slips marked wrong")
for rule in sys.argv[1:] or workable() + OTHER_NETWORKS:
    began = time.process_time()
    made = lr.exercise(rule, versions=VERSIONS)
    exercises = json.loads(made.json())["exercises"]
    seconds = time.process_time() - began
    different = len({one["question"] for one in exercises})
    exact = sum(passes(one, 12) for one in exercises)
    rounded = sum(passes(one, one["decimals"]) for one in exercises)
    slips = [found for version in made.exercises[:SLIPPED] for found in caught(version)]
    print(
        f"{rule:20} {seconds:7.1f} {different:10} {exact:10} {rounded:18} {sum(slips):12} of {len(slips)}", flush=True
    )
