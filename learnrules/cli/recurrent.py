"""The commands of the recurrent networks: recall and anneal."""

import functools
from typing import Any

import click
import numpy as np

import learnrules as lr
from learnrules import export
from learnrules.experiments import verdicts
from learnrules.experiments.diagnosis import Examination
from learnrules.experiments.judging import is_file
from learnrules.experiments.probing import Probing, patterns_from
from learnrules.experiments.setup import setup, stores_patterns
from learnrules.experiments.splitting import FLIPPED
from learnrules.networks.core.blocks import Figures, Table
from learnrules.networks.core.named_measures import take_all
from learnrules.networks.core.words import listed
from learnrules.rules.errors import DataError, SettingError
from learnrules.working import commands

from .flags import Configurable, as_json, probed, recall_network
from .output import check_outputs, check_picture, measures_table, note, picture, show

USUAL_NOISE = 0.1
STORES = [name for name, kind in lr.Network.known.items() if kind.recurrent and stores_patterns(kind())]


def _experiments(examination: Examination, patterns: str, asked: dict[str, Any], clean: np.ndarray) -> lr.Diagnosis:
    """The noise is a setting of the command, and is put back before any of the network's."""

    def repeat(net: lr.Network, **changed: float) -> str:
        return commands.recall_command(net, [patterns, *commands.flags(asked | changed)])

    net, cure = examination.net, {"noise": 0.0 if asked["probe"] or asked["probe_rows"] else USUAL_NOISE}
    if examination.needs_experiments and FLIPPED.read("noise", asked["noise"] or 0) > cure["noise"]:
        probes = lr.spoil(clean, cure["noise"], net.network_settings_["random_state"], net.levels_)
        if not (after := Examination(net, probes).standing).poor:
            cause = verdicts.cause("too much noise in the probes", cure, examination.standing, after)
            return lr.Diagnosis([cause, verdicts.repeating(repeat(net, **cure))], cure)
    return examination.experiments(repeat)


@click.command(cls=Configurable, networks=STORES)
@click.argument("patterns")
@probed
@click.option(
    "--noise", metavar="P", help="Start from each stored pattern with this share of its bits flipped.  [default: 0.1]"
)
@click.option(
    "--rule", default="hebb", show_default=True, help="hebb, storkey, pseudo-inverse, bsb, hamming, or another."
)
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
    store: str | None,
    probe_rows: str | None,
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
    share = (0 if probe or probe_rows else USUAL_NOISE) if noise is None else noise
    source = patterns_from(patterns)
    of_probes = isinstance(source, lr.Dataset) and isinstance(patterns_from(probe), str)  # only they are a file
    run = setup(
        rule, source, settings | {"network": recall_network(rule)}, {} if of_probes else options, measuring="end"
    )
    if not run.net.report().needs_data():
        raise SettingError(f"{run.job.title} stores no patterns. Run it with `learnrules trace {rule} --probe ROWS`.")
    note(f"Read {run.whole.summary()}")
    probing = Probing.of(run, source, options, probe, noise=share, store=store, probe_rows=probe_rows)
    stored = probing.storing(run).data
    net = probing.storing(run).fit()
    clean, probes = probing.clean(run), probing.noisy(run)
    results, examination = net.recall(probes), Examination(net, probes)
    measures = take_all(run.measures, net, probes, probing.targets(run))
    asked = {"probe": probe, "probe_rows": probe_rows, "noise": noise, "store": store} | options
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
                    "measures": measures,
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
        if measures:
            blocks.append(measures_table({"probes": measures}))
            aims = probing.aims(run).tolist()
            if aims != [(end.nearest or 1) - 1 for end in results]:
                blocks.append(
                    "The first table gives the pattern nearest to each end. The measures use the one nearest to each "
                    f"probe before any noise: {listed([names[aim] for aim in aims], 12)}."
                )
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
@click.option("--biases", metavar="NUMBERS|FILE", help="The field on each unit, or one for all.")
@click.option("--seed", type=int, default=0, show_default=True)
@click.option("-o", "--out", "--plot", metavar="FILE", help="Draw the energy against the temperature.")
@as_json
def anneal(
    graph: str,
    runs: int,
    sweeps: int | None,
    annealing: str,
    biases: str | None,
    seed: int,
    out: str | None,
    json: bool,
) -> None:
    """GRAPH is a symmetric matrix of couplings, or a list of edges `i j weight` to cut."""
    check_outputs([out], [graph, biases])
    check_picture(out)
    w, kind = lr.load_graph(graph)
    note(f"Read {graph}: {kind} of {w.shape[0]:,} nodes and {(w.nnz + np.count_nonzero(w.diagonal())) // 2:,} edges")
    couplings = -w if kind == "graph" else w
    fields = lr.dataset(str(biases), supervised=False).X if is_file(biases) else biases
    if isinstance(fields, np.ndarray) and min(fields.shape) > 1:
        raise DataError(f"{biases} has several rows and columns. Give one number for each unit, in a row or a column.")
    result, figures = lr.anneal(couplings, runs, sweeps, annealing, seed, fields), Figures()
    cut = (result.state @ (couplings @ result.state) - couplings.sum()) / 4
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
