"""Flags that are generated from the declared settings, and the ways to name data."""

import functools
import itertools
import re
from collections.abc import Callable, Iterable
from typing import Any

import click

from learnrules.data import OPTIONS, Dataset, typed
from learnrules.experiments.setup import pattern_store
from learnrules.networks import Network
from learnrules.reserved import TAKEN
from learnrules.rules import Rule
from learnrules.rules.errors import SettingError
from learnrules.rules.settings import Setting
from learnrules.working import catalogue
from learnrules.working.commands import flags
from learnrules.working.document import as_text

RECALL_NETWORK = "hopfield"  # on which `learnrules recall` stores its patterns, unless the rule has another store

SPELLINGS = {"random_state": ["--seed", "--random-state"], "measures": ["--measure", "--measures"]}
MEASURING = ("train", "plot", "sweep", "compare", "recall")  # the commands that take --measure

vary_option = click.option(
    "--vary",
    multiple=True,
    metavar="NAME=A,B,...",
    help="A setting of the rule or the data. Ranges are 1:5, 0:1:0.25 or 0.001:1:x10.",
)
as_json = click.option("--json", "json", is_flag=True, help="Print the result as JSON.")


def recall_network(rule: str) -> str:
    return pattern_store(Network.parse(rule)[0]) or RECALL_NETWORK


def flag(name: str, declared: Setting, place: int, hidden: bool = False) -> click.Option:
    names = SPELLINGS.get(name, ["--" + name.replace("_", "-")])
    switch: Any = {"is_flag": False, "flag_value": "true"} if declared.kind is bool or name == "conscience" else {}
    metavar = "|".join(declared.choices) if declared.kind is None else "NAME" if name == "measures" else "VALUE"
    return click.Option(
        [*names, f"setting_{place}"],
        multiple=name in ("weights", "biases", "measures"),
        metavar=metavar,
        help=declared.help,
        hidden=hidden,
        **switch,
    )


class Configurable(click.Command):
    """A command that takes a flag for each way to read data and, with `networks`, for each of their settings.

    Its function gets those that were given as the dictionaries `options` and `settings`.
    """

    def __init__(self, *arguments: Any, networks: Iterable[str] = (), **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.network_names = networks

    @property
    def networks(self) -> list[type[Network]]:
        """Looked up late, since a plug-in may add one."""
        return [Network.known[name] for name in self.network_names]

    @functools.cached_property
    def generated(self) -> dict[str, click.Option]:
        declared = {name: setting for kind in self.networks for name, setting in kind.settings.items()}
        for rule in Rule.catalogue().values() if self.networks else ():
            if not rule.networks or any(kind.name in rule.networks for kind in self.networks):
                declared = {name: own for name, own in rule.settings().items() if name not in TAKEN} | declared
        own = {word for parameter in self.params for word in parameter.opts} | {"--help"}
        shown = {"target", "shape", "random_state", *(["measures"] if self.name in MEASURING else [])}
        options = {
            name: flag(name, setting, place, hidden=name not in shown)
            for place, (name, setting) in enumerate((declared | OPTIONS).items())
        }
        return {name: option for name, option in options.items() if not own & {*option.opts}}

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        *own, help = super().get_params(ctx)
        return [*own, *self.generated.values(), help]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Typed rows may start with a minus sign, and are no flag. DATA is not the value of --transpose."""
        if self.name == "recall":
            args = [f" {word}" if re.match(r"-[\d.]+[ ,;]", word) else word for word in args]
        args = [
            "--transpose=true" if word == "--transpose" and after.lower() not in ("true", "false") else word
            for word, after in itertools.pairwise([*args, ""])
        ]
        ctx.meta["words"] = list(args)
        return super().parse_args(ctx, args)

    def _named_rule(self, ctx: click.Context) -> str | None:
        """The rule that the command line names, with its network."""
        words = ctx.meta.get("words", [])
        after = dict(itertools.pairwise(words))
        rule = after.get("--rule", "hebb") if self.name == "recall" else next(iter(words), "")
        names = {*Rule.catalogue(), *Rule.other_names}
        if not self.networks or self.name == "compare" or rule.partition(":")[0].lower() not in names:
            return None
        kind = recall_network(rule) if self.name == "recall" else after.get("--network")
        return f"{rule}{',' if ':' in rule else ':'}network={kind}" if kind else rule

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        hidden = {name: option for name, option in sorted(self.generated.items()) if option.hidden}
        reading = {name: option for name, option in hidden.items() if name in OPTIONS}
        if self.name == "data":
            with formatter.section("How a file is read"):
                helps = {one.opts[0]: f"{one.help} ({OPTIONS[name].describe()})" for name, one in reading.items()}
                formatter.write_dl(list(helps.items()))
            return
        with formatter.section("How a file is read (see `learnrules data --help`)"):
            formatter.write_text(" ".join(option.opts[0] for option in reading.values()))
        if rule := self._named_rule(ctx):
            formatter.write(f"\n{as_text(list(catalogue.settings_page(catalogue.describe(rule))))}\n")
        elif self.networks:
            with formatter.section("Settings"):
                formatter.write_text("Each rule has its own. `learnrules rules NAME` lists them, and each is a flag.")

    def invoke(self, ctx: click.Context) -> Any:
        given = {name: ctx.params.pop(str(option.name), None) for name, option in self.generated.items()}
        given = {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in given.items()
            if value not in (None, ())
        }
        ctx.params["options"] = {name: value for name, value in given.items() if name in OPTIONS}
        if self.networks:
            ctx.params["settings"] = {name: value for name, value in given.items() if name not in OPTIONS}
        return super().invoke(ctx)


class NetworkName(click.ParamType):
    """A choice among the networks that are known by the time the command line is read."""

    name = "name"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return click.Choice(list(Network.known)).convert(value, param, ctx)


network_option = click.option(
    "--network", type=NetworkName(), metavar="NAME", help="Run the rule on this network, not on its usual one."
)


def trains(function: Callable) -> click.Command:
    """A command that takes every setting."""
    return click.command(cls=Configurable, networks=Network.known)(function)


def exercise(function: Callable) -> Callable:
    """RULE, and DATA or an exercise that is typed in its place."""
    for decorate in [
        network_option,
        click.option("--desired", metavar="TARGETS", help='Its targets, typed as "1 -1".'),
        click.option(
            "--inputs", "--patterns", metavar="ROWS", help='An exercise in place of DATA, typed as "1 1; 1 0".'
        ),
        click.argument("data", required=False),
        click.argument("rule"),
    ]:
        function = decorate(function)
    return function


def held_out(function: Callable) -> Callable:
    """The rows to test on."""
    flip = "Flip this share of the bits in each test row or, without --test, in a copy of each training row."
    function = click.option("--test-flip", metavar="P", help=flip)(function)
    return click.option("--test", metavar="FILE|FRACTION", help="Rows to test on, which training never sees.")(function)


def probed(function: Callable) -> Callable:
    """Which patterns are stored, and which are recalled."""
    for decorate in [
        click.option(
            "--probe-rows", metavar="1-3,7", help="Start from only these rows of --probe, or of the patterns."
        ),
        click.option("--probe", metavar="FILE|ROWS", help="The patterns to start from."),
        click.option("--store", metavar="N", help="Store only the first N patterns."),
    ]:
        function = decorate(function)
    return function


def varied(items: tuple[str, ...]) -> dict[str, str]:
    """The names and the typed values of each --vary."""
    found = {name.strip(): values for name, _, values in (item.partition("=") for item in items)}
    if len(found) < len(items) or not all(found.values()):
        raise SettingError("Write each --vary as NAME=A,B,C, and vary each name once.")
    return found


def source_of(
    data: str | None, inputs: str | None, desired: str | None, options: dict[str, Any]
) -> tuple[str | Dataset, list[str]]:
    """The data, and the words that name it again."""
    if (data is None) == (inputs is None) or (desired is not None and inputs is None):
        raise SettingError(
            'Give DATA, such as xor or a file, or else type an exercise: --inputs "1 1; 1 0" --desired "1 -1".'
        )
    if inputs is None:
        return str(data), [str(data), *flags(options)]
    if options:
        raise SettingError(f"--{next(iter(options))} says how to read a file, so it does not go with --inputs.")
    return typed(inputs, desired), ["--inputs", inputs, *([] if desired is None else ["--desired", desired])]
