"""The command that sets exercises."""

import functools
from pathlib import Path

import click

from learnrules.data import OPTIONS
from learnrules.experiments.setup import choose_network
from learnrules.networks import Network
from learnrules.rules.errors import SettingError
from learnrules.teaching import generation
from learnrules.teaching.versions import KEY_NOTICE, Exercises
from learnrules.working.shell import quoted

from .flags import Configurable, as_json, network_option
from .output import check_outputs, note, write

SHEETS = {".html": "html", ".htm": "html", ".tex": "latex", ".md": "markdown", ".txt": "text"}
RECORD_MARK = '"exercises": [{"version": 1, "question": '


class WithoutData(Configurable):
    """It has a flag for each setting, and none for reading data."""

    @functools.cached_property
    def generated(self) -> dict[str, click.Option]:
        return {name: option for name, option in super().generated.items() if name not in OPTIONS}

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Settings"):
            if rule := self._named_rule(ctx):
                names = generation.fixable(generation.questions_on(choose_network(rule, None, {})))
                formatter.write_text(f"You can fix: {' '.join('--' + name.replace('_', '-') for name in names)}")
            formatter.write_text("A setting that you give is the same in every version. See `learnrules rules NAME`.")


def _companions(out: Path) -> dict[Path, str]:
    """The key and the record that go with a sheet, each with words by which an earlier one is known."""
    if out.suffix.lower() not in SHEETS:
        return {}
    key = out.with_name(f"{out.stem}-key{out.suffix}")
    return {key: KEY_NOTICE, key.with_suffix(".json"): RECORD_MARK}


def _check_files(out: Path) -> None:
    """A file that the user did not name is replaced only if this command wrote it."""
    if out.suffix.lower() not in (*SHEETS, ".xml", ".json"):
        raise SettingError(
            "A sheet is saved as .html, .tex, .md or .txt, Moodle questions as .xml, and the record alone as .json. "
            "For a PDF, print the .html from a browser."
        )
    companions = _companions(out)
    check_outputs(map(str, [out, *companions]), [])
    for path, mark in companions.items():
        if path.exists() and mark not in path.read_text("utf-8", "replace"):
            raise SettingError(f"{path} is not from this command, and would be overwritten. Move it, or change -o.")


def _save(made: Exercises, out: Path) -> None:
    """Every text is ready before the first is written, so that an error leaves no sheet with an older key."""
    suffix = out.suffix.lower()
    if suffix not in SHEETS:
        write(str(out), made.moodle() if suffix == ".xml" else made.json() + "\n")
        return
    key, record = _companions(out)
    texts = {out: made.sheet(SHEETS[suffix]), key: made.key(SHEETS[suffix]), record: made.json() + "\n"}
    versions = texts[record].partition(RECORD_MARK)[2]
    if record.exists() and record.read_text("utf-8", "replace").partition(RECORD_MARK)[2] != versions:
        note(f"{record} held other versions, which are now replaced.")
    for path, text in texts.items():
        write(str(path), text)
    note(f"To mark the answers in a folder: learnrules check --versions {quoted(str(record))} --answer FOLDER")


@click.command(cls=WithoutData, networks=Network.known)
@click.argument("rule")
@click.option("--versions", metavar="N", default="1", show_default=True, help="How many different versions.")
@click.option("--steps", metavar="N", help="The steps to work. Left out, a few.")
@click.option("--seed", metavar="S", default="0", show_default=True, help="Another seed gives other versions.")
@click.option("--inputs", metavar="N", help="The number of inputs, or of units in a recurrent net.")
@click.option("--decimals", metavar="N", help="The decimals to keep. Left out, 3 or 4.")
@click.option("--title", help="The heading of each page.")
@click.option("-o", "--out", metavar="FILE", help="A sheet (.html, .tex, .md, .txt), or Moodle questions (.xml).")
@network_option
@as_json
def exercise(
    rule: str,
    versions: str,
    steps: str | None,
    seed: str,
    inputs: str | None,
    decimals: str | None,
    title: str | None,
    out: str | None,
    network: str | None,
    json: bool,
    settings: dict,
    options: dict,
) -> None:
    """With -o sheet.html it also writes the worked key, sheet-key.html, and the record for marking, sheet-key.json."""
    if out is not None:
        _check_files(Path(out))
    sizes = {"steps": steps, "inputs": inputs, "decimals": decimals}
    made = generation.versions_of(rule, settings | {"network": network}, versions, seed, title, sizes)
    if out is not None:
        _save(made, Path(out))
    if json:
        click.echo(made.json())
    elif out is None:
        click.echo(str(made), nl=False)
