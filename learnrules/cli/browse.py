"""The commands that show what there is: rules and demo."""

import ast
import runpy
import sys
from pathlib import Path

import click

from learnrules import demos, export
from learnrules.networks.core.blocks import Table
from learnrules.rules.errors import unknown
from learnrules.working import catalogue

from .flags import as_json
from .output import show


@click.command()
@click.argument("name", required=False)
@as_json
def rules(name: str | None, json: bool) -> None:
    if json:
        click.echo(export.as_json(catalogue.describe(name) if name else {"rules": list(catalogue.described())}))
    else:
        show(catalogue.page(name) if name else catalogue.overview())


@click.command()
@click.argument("name", required=False)
def demo(name: str | None) -> None:
    scripts = {path.stem.replace("_", "-"): path for path in sorted(Path(demos.__file__).parent.glob("[!_]*.py"))}
    if name is None:
        lessons = {name: ast.get_docstring(ast.parse(path.read_bytes())) or "\n" for name, path in scripts.items()}
        show([Table(["demo", "lesson"], [[name, lesson.splitlines()[0]] for name, lesson in lessons.items()])])
    elif (script := scripts.get(name.replace("_", "-"))) is None:
        raise unknown("demo", name, scripts)
    else:
        sys.argv[1:] = []
        runpy.run_path(str(script), run_name="__main__")
