"""The commands of the recurrent networks: recall and anneal."""

import dataclasses
import functools
from typing import Any

import click
import numpy as np

import learnrules as lr
from learnrules import export
from learnrules.data import typed
from learnrules.data.options import for_other_rows
from learnrules.experiments import verdicts
from learnrules.experiments.diagnosis import Examination
from learnrules.experiments.setup import read, setup, stores_patterns
from learnrules.experiments.sweeping import PROBE_NOISE
from learnrules.networks.core.blocks import Figures, Table
from learnrules.networks.core.inputs import column_names, in_order
from learnrules.rules.errors import DataError, SettingError
from learnrules.working import commands

from .flags import Configurable, as_json, recall_network
from .output import check_outputs, check_picture, note, picture, show

USUAL_NOISE = 0.1
STORES = [name for name, kind in lr.Network.known.items() if kind.recurrent and stores_patterns(kind())]


def _experiments(examination: Examination, patterns: str, asked: dict[str, Any], clean: np.ndarray) -> lr.Diagnosis:
    """The noise is a setting of the command, and is put back before any of the network's."""

    def repeat(net: lr.Network, **changed: float) -> str:
        return commands.recall_command(net, [patterns, *commands.flags(asked | changed)])

    net, cure = examination.net, {"noise": 0.0 if asked["probe"] else USUAL_NOISE}
    if examination.needs_experiments and PROBE_NOISE.read("noise", asked["noise"] or 0) > cure["noise"]:
        probes = lr.spoil(clean, cure["noise"], net.network_settings_["random_state"], net.levels_)
        if not (after := Examination(net, probes).standing).poor:
            cause = verdicts.cause("too much noise in the probes", cure, examination.standing, after)
            return lr.Diagnosis([cause, verdicts.repeating(repeat(net, **cure))], cure)
    return examination.experiments(repeat)


def _source(words: str) -> str | lr.Dataset:
    """A file, a built-in set, or rows typed as "1 -1; -1 1"."""
    is_typed = set(words) <= set("0123456789+-−.,; ") and " " in words.replace(",", " ").strip()
    return typed(words) if is_typed else words


@click.command(cls=Configurable, networks=STORES)
@click.argument("patterns")
@click.option("--probe", metavar="FILE|ROWS", help="The patterns to start from.")
@click.option(
    "--noise", metavar="P", help="Start from each stored pattern with this share of its bits flipped.  [default: 0.1]"
)
@click.option(
    "--rule", default="hebb", show_default=True, help="hebb, storkey, pseudo-inverse, bsb, hamming, or another."
)
@click.option("--store", type=click.IntRange(1), metavar="N", help="Store only the first N patterns.")
@click.option("--fixed-points", is_flag=True, help="List every stable state, for up to 20 units.")
@click.option("--save", metavar="FILE", help="Write the model.")
@click.option("-o", "--out", "--plot", metavar="FILE", help="Where to save the picture.  [default: recall.png]")
@click.option("--animate", is_flag=True, help="Show the first probe settling, as GIF or HTML.")
@as_json
def recall(
    patterns: str,
    probe: str | None,
    noise: str | None,
    rule: str,
    store: int | None,
    fixed_points: bool,
    save: str | None,
    out: str | None,
    animate: bool,
    json: bool,
    settings: dict,
    options: dict,
) -> None:
    out = out or ("recall.gif" if animate else None if json else "recall.png")
    check_outputs([out, save], [patterns, probe])
    check_picture(out, animate)
    share = PROBE_NOISE.read("noise", (0 if probe else USUAL_NOISE) if noise is None else noise)
    sources = [_source(words) for words in filter(None, [patterns, probe])]
    any_file = any(isinstance(source, str) for source in sources)
    files = [options if isinstance(source, str) or not any_file else {} for source in sources]
    run = setup(rule, sources[0], settings | {"network": recall_network(rule)}, files[0])
    if not run.net.report().needs_data():
        raise SettingError(f"{run.job.title} stores no patterns. Run it with `learnrules trace {rule} --probe ROWS`.")
    note(f"Read {run.whole.summary()}")
    if store and store > len(run.whole.X):
        raise SettingError(f"--store is {store}, but there are only {len(run.whole.X)} patterns.")
    run = dataclasses.replace(run, whole=run.whole.take(slice(store)))
    net, stored = run.net, run.data
    probes = stored.X
    if probe is not None:
        how = files[1] if not files[0] else for_other_rows(files[1])
        grey = {"grey": stored.schema.get("grey", False)} if isinstance(sources[1], str) else {}
        probes = in_order(read(net, sources[1], how | grey).X, column_names(stored.X))
    if probes.shape[1] != stored.X.shape[1]:
        raise DataError(
            f"The patterns have {stored.X.shape[1]:,} units, but the probes have {probes.shape[1]:,}. "
            "Give probes of the same size."
        )
    run.fit()
    clean, probes = probes, lr.spoil(probes, share, net.network_settings_["random_state"], net.levels_)
    results, examination = net.recall(probes), Examination(net, probes)
    asked = {"probe": probe, "noise": noise, "store": store} | options
    experiments = functools.partial(_experiments, examination, patterns, asked, clean)
    points = net.fixed_points() if fixed_points else None
    if save:
        net.save(save)
        note(f"Saved {save}")
    if json:
        reason = examination.whole(experiments())
        click.echo(
            export.as_json(
                {
                    "results": [result._asdict() for result in results],
                    "fixed_points": points,
                    "settings": net.settings_,
                    "diagnosis": reason,
                    "cure": reason.cure,
                }
            )
        )
    else:
        figures, names = (
            Figures(),
            [f"{k + 1} {name}".strip() for k, name in enumerate(stored.row_names or [""] * len(stored.X))],
        )
        lines = [
            [k + 1, end.outcome, names[(end.nearest or 1) - 1], figures(end.overlap), figures(end.energy), end.sweeps]
            for k, end in enumerate(results)
        ]
        blocks: list[Any] = [Table(["probe", "outcome", "nearest pattern", "overlap", "energy", "sweeps"], lines)]
        if points is not None:
            found = [
                [" ".join(f"{value:2g}" for value in end.state), end.outcome, figures(end.energy)]
                for end in (net.recall(points) if len(points) else ())
            ]
            blocks += [f"{len(points):,} fixed points:", Table(["state", "kind", "energy"], found)]
        show([*blocks, examination.seen])
        show(experiments().splitlines())
    if out:
        picture(
            lr.plots.animate_recall(net, probes[0], stored.shape)
            if animate
            else lr.plots.recall(net, probes, stored.shape, names=stored.row_names),
            out,
            quiet=json,
        )


@click.command()
@click.argument("graph")
@click.option("--runs", type=int, default=64, show_default=True, help="Independent runs.")
@click.option("--sweeps", type=int, help="Passes through the units in each run.  [default: 1000]")
@click.option(
    "--annealing", default="geometric", show_default=True, help='Or linear, or temperatures such as "20x2 10x4".'
)
@click.option("--seed", type=int, default=0, show_default=True)
@click.option("-o", "--out", "--plot", metavar="FILE", help="Draw the energy against the temperature.")
@as_json
def anneal(graph: str, runs: int, sweeps: int | None, annealing: str, seed: int, out: str | None, json: bool) -> None:
    """GRAPH is a symmetric matrix of couplings, or a list of edges `i j weight` to cut."""
    check_outputs([out], [graph])
    check_picture(out)
    w, kind = lr.load_graph(graph)
    note(f"Read {graph}: {kind} of {w.shape[0]:,} nodes and {(w.nnz + np.count_nonzero(w.diagonal())) // 2:,} edges")
    couplings = -w if kind == "graph" else w
    result, figures = lr.anneal(couplings, runs, sweeps, annealing, seed), Figures()
    cut = (-couplings.sum() / 2 - result.energy) / 2
    if json:
        click.echo(
            export.as_json({"energy": result.energy, "cut": cut, "state": result.state, "energies": result.energies})
        )
    else:
        reached = np.count_nonzero(np.isclose(result.energies, result.energy, rtol=1e-12, atol=0))
        best = f"Lowest energy {figures(result.energy)}" + (f", which cuts {figures(cut)}" if kind == "graph" else "")
        state = "".join(np.where(result.state[:80] > 0, "+", "−")) + ("…" if len(result.state) > 80 else "")
        show(
            [
                f"State: {state}",
                f"{best}: reached in {reached:,} of {runs:,} runs, "
                f"whose mean energy is {figures(result.energies.mean())}.",
            ]
        )
    if out:
        picture(lr.plots.annealing(result), out, quiet=json)
