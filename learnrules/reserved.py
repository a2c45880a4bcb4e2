"""The names that the commands use for flags of their own."""

from learnrules.data import OPTIONS

# A rule's field with one of these names has no flag of its own. It is given in the spec, as RULE:NAME=VALUE.
TAKEN = {
    *OPTIONS, "all", "animate", "axes", "desired", "digits", "fixed_points", "flips", "folds", "format", "help",
    "history", "inputs", "json", "kind", "measure", "network", "out", "patterns", "plot", "plugin", "probe", "rule",
    "answer", "decimals", "probe_rows", "runs", "save", "scheduler", "seed", "split_seed", "states", "store", "test",
    "test_flip", "thorough", "vary", "versions", "workers",
}  # fmt: skip
