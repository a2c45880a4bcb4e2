"""How rules, activations and losses are found: each registers itself by name when its class is defined."""

import dataclasses
import functools
import hashlib
import importlib
import logging
import sys
import traceback
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, Self

from .errors import PluginError, SettingError, unknown
from .settings import KINDS, Setting, read_settings, split_spec

log = logging.getLogger("learnrules")
sources: dict[str, bytes] = {}  # the files given to `load_plugin`, by path


class Plugin:
    """A frozen dataclass with a `name`. Its fields are its settings."""

    name: ClassVar[str]
    kind: ClassVar[str]  # "rule", "activation" or "loss"
    known: ClassVar[dict[str, Any]]  # the classes of this kind, by name

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            return
        if not cls.__module__.startswith("learnrules."):
            _import_built_in()
        taken = cls.known.get(cls.name.lower())
        if taken and taken.__module__.startswith("learnrules.") and taken.__module__ != cls.__module__:
            raise PluginError(f"The name {cls.name!r} belongs to a built-in {cls.kind}. Choose another.")
        cls.known[cls.name.lower()] = cls

    def __post_init__(self) -> None:
        values = {name: getattr(self, name) for name in self.settings()}
        vars(self).update(read_settings(self.settings(), values, self.kind))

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
        _import_built_in()
        if name not in cls.known and name not in cls.catalogue():
            raise unknown(cls.kind, name, cls.known)
        return cls.known[name]

    @classmethod
    def build(cls, spec: Any) -> Self:
        """An instance from a spec such as "huber:delta=2" or "ramp(low=-1,high=1)"."""
        if isinstance(spec, cls):
            return spec
        if not isinstance(spec, str):
            raise SettingError(f"Give the {cls.kind} by its name or as an instance, not as {spec!r}.")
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


def _undeclared(field: dataclasses.Field) -> Setting:
    """A plain field takes values of its annotated type, and a rate is positive."""
    words = str(getattr(field.type, "__name__", field.type)).replace(" | None", "")
    kind = next((kind for kind in KINDS if kind.__name__ == words), lambda value: value)
    return Setting(field.default, kind=kind, above=0 if field.name == "rate" else None)


def load_plugin(path: str | Path, source: bytes | None = None) -> None:
    """Run a file of rules, activations or losses. `source` stands in for a file that is elsewhere."""
    path = Path(path).absolute()
    # A private module name, so that a file called rules.py or random.py shadows nothing.
    module = types.ModuleType("learnrules_plugin_" + hashlib.sha256(bytes(path)).hexdigest()[:12])
    module.__file__ = str(path)
    sys.modules[module.__name__] = module

    def run() -> None:
        text = path.read_bytes() if source is None else source
        exec(compile(text, path, "exec"), vars(module))
        sources[str(path)] = text

    _guarded(run, path.name)


def _guarded(load: Callable[[], object], label: str) -> None:
    """Load a plug-in whole or not at all."""
    kinds = [kind.known for kind in Plugin.__subclasses__()]
    before = [dict(known) for known in kinds]
    try:
        load()
        for known, old in zip(kinds, before):
            for name in known.keys() - old.keys():
                known[name].settings()
                known[name]()
    except (Exception, SystemExit) as error:
        for known, old in zip(kinds, before):
            for name in [name for name in known if not known[name].__module__.startswith("learnrules.")]:
                known.pop(name)
            known.update(old)
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if label in frame.filename]
        where = f", line {lines[-1]}" if lines else ""
        raise PluginError(f"The plug-in {label}{where} does not load. {type(error).__name__}: {error}") from error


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
