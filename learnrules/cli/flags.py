"""Flags that are generated from the declared settings, and the ways to name data."""

import functools
from collections.abc import Callable
from typing import Any

import click

from learnrules.data import OPTIONS, Dataset, typed
from learnrules.networks import Network
from learnrules.rules import Rule
from learnrules.rules.errors import SettingError
from learnrules.rules.settings import Setting
from learnrules.working.commands import flags

as_json = click.option("--json", "json", is_flag=True, help="Print the result as JSON.")


def flag(name: str, declared: Setting, hidden: bool = False) -> click.Option:
    names = ["--seed", "--random-state"] if name == "random_state" else ["--" + name.replace("_", "-")]
    switch: Any = {"is_flag": False, "flag_value": "true"} if declared.kind is bool or name == "conscience" else {}
    metavar = "|".join(declared.choices) if declared.kind is None else "VALUE"
    return click.Option(
        [*names, f"setting_{name}"],
        multiple=name in ("weights", "biases"),
        metavar=metavar,
        help=declared.help,
        hidden=hidden,
        **switch,
    )


class Configurable(click.Command):
    """A command that takes a flag for each way to read data and, with `networks`, for each of their settings.

    Its function gets those that were given as the dictionaries `options` and `settings`.
    """

    def __init__(self, *arguments: Any, networks: Any = (), **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.networks = networks

    @functools.cached_property
    def generated(self) -> dict[str, click.Option]:
        declared = {name: setting for kind in self.networks for name, setting in kind.settings.items()}
        for rule in Rule.catalogue().values() if self.networks else ():
            if not rule.networks or any(kind.name in rule.networks for kind in self.networks):
                declared = rule.settings() | declared
        own = {word for parameter in self.params for word in parameter.opts} | {"--help"}
        options = {
            name: flag(name, setting, hidden=name not in ("target", "shape", "random_state"))
            for name, setting in (declared | OPTIONS).items()
        }
        return {name: option for name, option in options.items() if not own & {*option.opts}}

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        *own, help = super().get_params(ctx)
        return [*own, *self.generated.values(), help]

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        titles = {
            True: "How a file is read (see `learnrules data --help`)",
            False: "Settings (see `learnrules rules NAME`)",
        }
        for reading, title in titles.items():
            hidden = {
                name: option
                for name, option in sorted(self.generated.items())
                if option.hidden and (name in OPTIONS) == reading
            }
            if hidden and self.name == "data":
                with formatter.section("How a file is read"):
                    formatter.write_dl(
                        [
                            (option.opts[0], f"{option.help} ({OPTIONS[name].describe()})")
                            for name, option in hidden.items()
                        ]
                    )
            elif hidden:
                with formatter.section(title):
                    formatter.write_text(" ".join(option.opts[0] for option in hidden.values()))

    def invoke(self, ctx: click.Context) -> Any:
        given = {name: ctx.params.pop(f"setting_{name}".lower(), None) for name in self.generated}
        given = {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in given.items()
            if value not in (None, ())
        }
        ctx.params["options"] = {name: value for name, value in given.items() if name in OPTIONS}
        if self.networks:
            ctx.params["settings"] = {name: value for name, value in given.items() if name not in OPTIONS}
        return super().invoke(ctx)


def trains(function: Callable) -> click.Command:
    """A command that takes every setting."""
    return click.command(cls=Configurable, networks=list(Network.known.values()))(function)


def exercise(function: Callable) -> Callable:
    """RULE, and DATA or an exercise that is typed in its place."""
    for decorate in [
        click.option(
            "--network",
            type=click.Choice(list(Network.known)),
            metavar="NAME",
            help="Run the rule on this network, not on its usual one.",
        ),
        click.option("--desired", metavar="TARGETS", help='Its targets, typed as "1 -1".'),
        click.option(
            "--inputs", "--patterns", metavar="ROWS", help='An exercise in place of DATA, typed as "1 1; 1 0".'
        ),
        click.argument("data", required=False),
        click.argument("rule"),
    ]:
        function = decorate(function)
    return function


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
