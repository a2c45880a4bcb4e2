"""How rules, activations and losses are found: each registers itself by name when its class is defined."""

import dataclasses
import functools
import importlib
import inspect
import logging
import re
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, Self

from .errors import PluginError, SettingError, unknown
from .plugin_files import ByName, PluginFile, is_built_in
from .python_numbers import METHODS, as_written, on_python_numbers
from .settings import KINDS, Setting, read_settings, split_spec

log = logging.getLogger("learnrules")
sources: dict[str, bytes] = {}  # the files given to `load_plugin`, by path
files: dict[str, PluginFile] = {}  # the same with the modules beside them, in the order of their loading
networks: dict[str, Any] = {}  # the kinds of network by name, to which a plug-in may add
failures: dict[str, str] = {}  # why each plug-in that did not load failed, by its file's or its entry point's name


class Plugin:
    """A frozen dataclass with a `name`. Its fields are its settings."""

    name: ClassVar[str]
    kind: ClassVar[str]  # "rule", "activation" or "loss"
    known: ClassVar[dict[str, Any]]  # the classes of this kind, by name
    replaceable: ClassVar[bool] = False  # a plug-in may take the name of a built-in one
    other_names: ClassVar[dict[str, str]] = {}  # each stands for a spec, unless a plug-in has that name

    def __init_subclass__(cls) -> None:
        if not is_built_in(cls):
            _import_built_in()
            for name in METHODS:
                method = inspect.getattr_static(cls, name, None)
                if inspect.isfunction(method) and not is_built_in(method) and as_written(method) is method:
                    setattr(cls, name, on_python_numbers(method, elementwise=name != "desired"))
        if "name" not in vars(cls):
            return
        if not isinstance(cls.name, str) or not re.fullmatch(r"[^:(),]+", cls.name.strip()):
            raise PluginError(f"The name {cls.name!r} must be text, without colons, commas or brackets.")
        cls.name = cls.name.strip().lower()
        base = cls.base()
        taken = base.known.get(cls.name)
        if taken and is_built_in(taken) and taken.__module__ != cls.__module__ and not base.replaceable:
            raise PluginError(f"The name {cls.name!r} belongs to a built-in {base.kind}. Choose another.")
        base.known[cls.name] = cls

    def __post_init__(self) -> None:
        values = {name: getattr(self, name) for name in self.settings()}
        vars(self).update(read_settings(self.settings(), values, "a plug-in"))

    @classmethod
    def base(cls) -> Any:
        """Rule, Activation or Loss."""
        return next(parent for parent in cls.__mro__ if Plugin in parent.__bases__)

    @classmethod
    @functools.cache
    def settings(cls) -> dict[str, Setting]:
        """The declared settings, by name."""
        annotated = [name for name, kind in cls.__annotations__.items() if "ClassVar" not in str(kind)]
        if annotated and "__dataclass_fields__" not in vars(cls):
            raise PluginError(f"{cls.__name__} has settings, so it needs @dataclass(frozen=True) above it.")
        fields: Any = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
        for field in fields:
            if field.default is dataclasses.MISSING:
                raise PluginError(f"The setting {field.name} of {cls.__name__} needs a default value.")
            if _reserved(cls, field):
                raise PluginError(
                    f"{cls.__name__} cannot have a setting called {field.name}, because learnrules uses that name. "
                    "Choose another."
                )
        return {field.name: field.metadata.get("setting") or _undeclared(field) for field in fields}

    @classmethod
    def catalogue(cls) -> dict[str, type[Self]]:
        """Every class of this kind, by name."""
        _import_built_in()
        _import_installed()
        return dict(cls.known)

    @classmethod
    def find(cls, name: str) -> type[Self]:
        """The class with this name."""
        return cls.named(name)[0]

    @classmethod
    def named(cls, name: str) -> tuple[type[Self], dict[str, Any]]:
        """The same, with the settings that the name implies."""
        _import_built_in()
        name = name.strip().lower()
        implied: dict[str, Any] = {}
        if name not in cls.known and name not in cls.catalogue() and name in cls.other_names:
            name, implied = split_spec(cls.other_names[name])
        if name not in cls.known:
            raise unknown(cls.base().kind, name, [*cls.known, *cls.other_names])
        return cls.known[name], implied

    @classmethod
    def build(cls, spec: Any) -> Self:
        """An instance from a spec such as "huber:delta=2" or "ramp(low=-1,high=1)"."""
        if isinstance(spec, cls):
            return spec
        if not isinstance(spec, str):
            raise SettingError(f"Give the {cls.base().kind} by its name or as an instance, not as {spec!r}.")
        name, given = split_spec(spec.strip().removesuffix(")").replace("(", ":", 1))
        found = cls.find(name)
        return found(**read_settings(found.settings(), given, name))

    def but(self, **changes: Any) -> Self:
        """The same with other settings."""
        return type(self)(**{name: getattr(self, name) for name in self.settings()} | changes) if changes else self

    def changed(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        declared = self.settings()
        return {name: getattr(self, name) for name in declared if getattr(self, name) != declared[name].default}

    def spec(self) -> str:
        """The text from which `build` makes this instance again."""
        given = ",".join(f"{name}={value}" for name, value in self.changed().items())
        return f"{self.name}({given})" if given else self.name


def _reserved(cls: type, field: dataclasses.Field) -> bool:
    """Whether a setting would hide a method, or put another type of value in an attribute that others rely on."""
    if field.name in ("kind", "source", "teacher"):
        return False
    if field.name in ("self", "known", "formula", "_fields", "_make", "_rule"):
        return True
    inherited = [vars(parent) for parent in cls.__mro__[1:] if is_built_in(parent)]
    for attributes in inherited:
        if field.name in attributes and field.name not in attributes.get("__dataclass_fields__", ()):
            return type(attributes[field.name]) is not type(field.default)
    return False


def _undeclared(field: dataclasses.Field) -> Setting:
    """A plain field takes values of its annotated type, and a rate is positive."""
    words = str(getattr(field.type, "__name__", field.type)).replace(" | None", "")
    kind = next((kind for kind in KINDS if kind.__name__ == words), lambda value: value)
    return Setting(field.default, kind=kind, above=0 if field.name == "rate" else None)


def load_plugin(path: str | Path) -> None:
    """Run a file of rules, activations or losses. It may import the modules beside it."""
    load_file(PluginFile.at(path))


def load_file(file: PluginFile) -> None:
    """The same for a file that may have come from another process."""
    _guarded(file.run, Path(file.path).name)
    sources[file.path] = file.texts[file.path]
    files.pop(file.path, None)
    files[file.path] = file


sys.meta_path.append(ByName(load_file))


def _guarded(load: Callable[[], object], label: str) -> None:
    """Load a plug-in whole or not at all."""
    before = {kind: dict(kind.known) for kind in Plugin.__subclasses__()}
    networks_before = dict(networks)
    try:
        load()
        for kind in Plugin.__subclasses__():
            for name, found in list(kind.known.items()):
                if found is not before.get(kind, {}).get(name):
                    vars(Plugin)["settings"].__func__(found)  # a field may hide the method
                    found()
    except (Exception, SystemExit) as error:
        for kind in Plugin.__subclasses__():
            for name in [name for name, found in kind.known.items() if not is_built_in(found)]:
                kind.known.pop(name)
            kind.known.update(before.get(kind, {}))
        for name in [name for name, found in networks.items() if not is_built_in(found)]:
            networks.pop(name)
        networks.update(networks_before)
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if label in frame.filename]
        where = f", line {lines[-1]}" if lines else ""
        failures[label] = f"The plug-in {label}{where} does not load. {type(error).__name__}: {error}"
        raise PluginError(failures[label]) from error
    failures.pop(label, None)


def _try(load: Callable[[], object], label: str) -> None:
    try:
        _guarded(load, label)
    except PluginError as error:
        log.warning("%s", error)


_importing: list[bool] = []


def _import_built_in() -> None:
    """Import every file under this folder, once."""
    if _importing:
        return
    _importing.append(True)
    folder = Path(__file__).parent
    # The family folders come first, so that a student's file beside them cannot take a built-in name.
    for path in [*sorted(folder.glob("*/[!_.]*.py")), *sorted(folder.glob("[!_.]*.py"))]:
        module = ".".join([__package__, *path.relative_to(folder).with_suffix("").parts])
        _try(functools.partial(importlib.import_module, module), path.name)


@functools.cache
def _import_installed() -> None:
    from importlib.metadata import entry_points

    for entry in entry_points(group="learnrules.rules"):
        _try(entry.load, entry.name)
