"""The command that marks a student's working, or that of a class."""

import collections
import os
import shlex
from pathlib import Path

import click

from learnrules import export
from learnrules.networks import Network
from learnrules.networks.core.blocks import Table
from learnrules.networks.core.replay import Settings
from learnrules.networks.core.words import counted
from learnrules.rules.errors import DataError, SettingError
from learnrules.teaching.answers import names_a_file, read_answer
from learnrules.teaching.checking import Checker
from learnrules.teaching.class_marks import Student, Versions, answer_files, class_table, mark_class
from learnrules.teaching.problem import Problem

from .flags import Configurable, as_json, exercise, source_of, trains
from .output import Progress, check_outputs, show, write


def _problem(
    rule: str,
    data: str | None,
    inputs: str | None,
    desired: str | None,
    network: str | None,
    probe: str | None,
    settings: Settings,
    options: Settings,
    **shown: object,
) -> Problem:
    """From the parameters of `trace`. Those that only say how it is shown are passed over."""
    source = None if data is inputs is desired is None else source_of(data, inputs, desired, options)[0]
    return Problem(rule, source, settings | {"network": network}, options, probe)


def _parse(command: str) -> Problem:
    """The problem of a `trace` command, which is read and never run. A plug-in that it names is not loaded."""
    from .single import trace

    parser = Configurable("trace", params=trace.params, callback=_problem, networks=Network.known)
    try:
        _, *words = shlex.split(command.replace("\\\n", " "))
        while words[:1] == ["--plugin"]:
            words = words[2:]
        if words[:1] != ["trace"] or {"-h", "--help"} & {*words}:
            raise ValueError("It must start with `learnrules trace`.")
        with parser.make_context("trace", words[1:]) as context:
            return parser.invoke(context)
    except (click.ClickException, ValueError) as error:
        raise DataError(f"The command of this version cannot be read: {error}") from None


@trains
@exercise
@click.option("--answer", required=True, metavar="ROWS|FILE|FOLDER", help='A row for each step, as in "1 0 1; 1 2 0".')
@click.option("--probe", metavar="ROWS", help="The start of a recall, or the rows to answer.")
@click.option(
    "--versions", metavar="FILE", help="In place of RULE: the JSON of `exercise`, with each student's version."
)
@click.option("--decimals", "--digits", type=int, metavar="N", help="The decimals that students were asked to keep.")
@click.option("-o", "--out", metavar="FILE", help="Write the table of marks as CSV.")
@as_json
def check(
    answer: str, versions: str | None, decimals: int | None, out: str | None, json: bool, **given: object
) -> None:
    """Give the exercise as you would to `trace`. A row of the answer holds the weights after a step, unit by unit,
    and then the biases. In a recall it holds the state. A single row is the final result.
    """
    if out and Path(out).suffix.lower() != ".csv":
        raise SettingError("-o writes a table of marks, so its name must end in .csv.")
    folder = Path(answer).expanduser() if os.path.isdir(os.path.expanduser(answer)) else None
    if folder and out and folder.resolve() in Path(out).resolve().parents:
        raise SettingError(f"{out} is in the folder of the answers, and would be marked with them. Put it elsewhere.")
    check_outputs([out], [answer, versions, given["data"]])
    exercises = _exercises(versions, decimals, given)
    if folder:
        students = _mark_folder(folder, exercises)
    else:
        read = read_answer(answer)
        name = answer if names_a_file(answer) else ""
        version = exercises.version_of(read, name) if isinstance(exercises, Versions) else None
        checker = exercises if isinstance(exercises, Checker) else exercises.checker(version or 0)
        students = [Student(name, version, checker.check(read))]
    if out:
        table = class_table(students)
        write(out, export.as_csv([table.header, *table.rows]))
    if json:
        lines = [student.as_dict() for student in students]
        click.echo(export.as_json({"students": lines} if folder else lines[0]))
    elif folder:
        _show_class(students)
    else:
        click.echo(students[0].check)


# --versions may take the place of RULE.
next(parameter for parameter in check.params if parameter.name == "rule").required = False


def _exercises(versions: str | None, decimals: int | None, given: dict) -> Checker | Versions:
    if versions is None:
        if given["rule"] is None:
            raise SettingError("Give RULE and the exercise, as you would to `trace`, or give --versions FILE.")
        return Checker(_problem(**given), decimals)
    if decimals is not None or any(given.values()):
        raise SettingError("--versions gives the whole exercise. Leave out the rule, the data and the settings.")
    return Versions(versions, _parse)


def _mark_folder(folder: Path, exercises: Checker | Versions) -> list[Student]:
    paths = answer_files(folder)
    students = []
    with Progress(wait=2) as progress:
        for student in mark_class(folder, paths, exercises):
            students.append(student)
            progress(f"{len(students):,} of {len(paths):,} answers")
    return students


def _show_class(students: list[Student]) -> None:
    """The reasons why files have no marks are long, so they follow the table."""
    header, rows, *_ = class_table(students)
    checks = [student.check for student in students if student.check]
    slips = collections.Counter(check.slip for check in checks if check.slip)
    summary = f"{sum(check.right for check in checks)} of {counted(len(students), 'answer')} right."
    if slips:
        summary += " First slips: " + ", ".join(f"{name} {count}" for name, count in slips.most_common()) + "."
    marked = [[*row[:-1], "not marked" if row[-1] else ""] for row in rows]
    used = [place for place in range(len(header)) if any(row[place] != "" for row in marked)]
    table = Table([header[place] for place in used], [[row[place] for place in used] for row in marked])
    problems = [
        f"{one.file}: {one.problem}" if one.file not in one.problem else one.problem for one in students if one.problem
    ]
    show([table, summary, *problems])
