"""Marks the answers of a class, each against the exercise or the version that the student was set."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from learnrules.data import files
from learnrules.networks.core.blocks import Table
from learnrules.networks.core.words import listed
from learnrules.rules.errors import DataError, LearnRulesError

from .answers import Answer, read_answer
from .checking import Check, Checker
from .problem import Problem

HEADER = ["file", "version", "marks", "out_of", "right", "step", "slip", "convention", "problem"]
NOT_ANSWERS = re.compile(r"\..*|~\$.*|thumbs\.db|desktop\.ini|__macosx", re.IGNORECASE)  # left by other programs
NAMED_VERSION = re.compile(r"(?<![^\W\d_])(?:version|ver|v)[-_ .]?(\d{1,9})(?!\d)", re.IGNORECASE)


class Student(NamedTuple):
    """One line of the class's table."""

    file: str
    version: int | None = None
    check: Check | None = None
    problem: str | None = None  # why the file has no marks

    def as_dict(self) -> dict[str, object]:
        marks = self.check.as_dict() if self.check else {}
        return dict.fromkeys(HEADER) | marks | {"file": self.file, "version": self.version, "problem": self.problem}


class Versions:
    """The record that `exercise --json` writes. `parse` turns a version's trace command into its problem."""

    def __init__(self, path: str, parse: Callable[[str], Problem]) -> None:
        self.parse = parse
        self.checkers: dict[int, Checker] = {}
        content, self.name = files.content_of(path)
        try:
            exercises = json.loads(content)["exercises"]
            self.exercises = {int(one.get("version", place)): one for place, one in enumerate(exercises, 1)}
            readable = all(isinstance(one["command"], str) for one in exercises)
        except (ValueError, TypeError, KeyError, AttributeError, ArithmeticError, RecursionError):
            readable = False
        if not readable or not 0 < len(exercises) == len(self.exercises):
            raise DataError(f"{self.name} is not a record of versions. Give the JSON that `learnrules exercise` wrote.")

    def version_of(self, answer: Answer, file: str) -> int:
        """From the answer or from its file's name, which must not disagree."""
        stem = Path(file).stem
        found = {*answer.versions, *map(int, NAMED_VERSION.findall(stem))}
        if not found and re.fullmatch(r"\d{1,9}", stem):
            found = {int(stem)}
        if not found and len(self.exercises) == 1:
            found = {*self.exercises}
        if not found:
            raise DataError('It names no version. Write "version 7" in its first line, or end its name in _v7.')
        if len(found) > 1:
            raise DataError(f"It names the versions {listed([*map(str, sorted(found))])}. Keep only one.")
        return found.pop()

    def checker(self, version: int) -> Checker:
        if version not in self.exercises:
            known = f"{min(self.exercises)} to {max(self.exercises)}"
            raise DataError(f"There is no version {version} in {self.name}, which has {known}.")
        if version not in self.checkers:
            exercise = self.exercises[version]
            self.checkers[version] = Checker(self.parse(exercise["command"]), exercise.get("decimals"))
        return self.checkers[version]


def answer_files(folder: Path) -> list[Path]:
    """The files in a folder and in its subfolders, with student-2 before student-10."""
    found = [
        path
        for path in folder.rglob("*")
        if path.is_file() and not any(map(NOT_ANSWERS.fullmatch, path.relative_to(folder).parts))
    ]
    if not found:
        raise DataError(f"The folder {folder} holds no answers. Put a file for each student into it.")
    return sorted(found, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(12), path.as_posix()))


def mark_class(folder: Path, paths: list[Path], exercise: Checker | Versions) -> Iterator[Student]:
    """A file that cannot be marked gets a line that says why."""
    for path in paths:
        name = path.relative_to(folder).as_posix()
        version = None
        try:
            answer = read_answer(path)
            if isinstance(exercise, Versions):
                version = exercise.version_of(answer, name)
            checker = exercise if isinstance(exercise, Checker) else exercise.checker(version or 0)
            yield Student(name, version, checker.check(answer))
        except LearnRulesError as error:
            yield Student(name, version, problem=str(error).replace(str(path), name))


def class_table(students: list[Student]) -> Table:
    """The columns that hold something."""
    lines = [student.as_dict() for student in students]
    header = [name for name in HEADER if name != "version" or any(line[name] is not None for line in lines)]
    words: dict[object, str] = {None: "", True: "yes", False: "no"}
    rows = [
        [words[line[name]] if name == "right" or line[name] is None else line[name] for name in header]
        for line in lines
    ]
    return Table(header, rows)
