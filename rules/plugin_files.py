"""Imports a plug-in's file, and the modules beside it, in this process or in a worker.

A plug-in's module is named after its path. So it shadows nothing, and a process that unpickles one of its
classes can find the file from that name.
"""

import sys
import time
import types
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

PREFIX = "learnrules.rules.file:"


def is_built_in(thing: Any) -> bool:
    """Whether a class or a function is part of learnrules."""
    module = thing.__module__ or ""
    return module.startswith("learnrules.") and not module.startswith(PREFIX)


@dataclass
class PluginFile:
    """One loading of a plug-in."""

    name: str  # of its module
    path: str
    texts: dict[str, bytes] = field(default_factory=dict)  # the files read so far, by path

    @classmethod
    def at(cls, path: str | Path) -> "PluginFile":
        """The name holds the time, so that a worker that has an earlier version loads the file again."""
        path = str(Path(path).absolute())
        escaped = quote(path, errors="surrogateescape").replace(".", "%2E")
        return cls(f"{PREFIX}{escaped}@{time.time_ns():x}", path)

    @classmethod
    def named(cls, name: str) -> "PluginFile":
        escaped = name.removeprefix(PREFIX).partition("@")[0]
        return cls(name, unquote(escaped, errors="surrogateescape"))

    def run(self) -> None:
        """Run the file. Modules that were found beside an earlier plug-in are not reused: they may differ."""
        for name, module in list(sys.modules.items()):
            if isinstance(getattr(getattr(module, "__spec__", None), "loader", None), _Neighbours):
                del sys.modules[name]
        # Last in the list, so that the standard library and installed packages are found first.
        others = [finder for finder in sys.meta_path if not isinstance(finder, _Neighbours)]
        earlier = [finder for finder in sys.meta_path if isinstance(finder, _Neighbours)]
        sys.meta_path[:] = [*others, _Neighbours(self), *(old for old in earlier if old.plugin.path != self.path)]
        module = module_from_spec(ModuleSpec(self.name, SourceFileLoader(self.name, self.path)))
        module.__file__ = self.path
        sys.modules[self.name] = module
        self.execute(module)

    def execute(self, module: types.ModuleType) -> None:
        path = str(module.__file__)
        if path not in self.texts:
            self.texts[path] = Path(path).read_bytes()
        exec(compile(self.texts[path], path, "exec"), vars(module))

    def with_neighbours(self) -> "PluginFile":
        """A copy for another machine. It also holds the modules that Python found in this folder by itself."""
        folder = Path(self.path).parent
        texts = dict(self.texts)
        for name, module in list(sys.modules.items()):
            file = getattr(getattr(module, "__spec__", None), "origin", None)
            if file in _candidates(folder, name) and Path(file).is_file():
                texts.setdefault(file, Path(file).read_bytes())
        return PluginFile(self.name, self.path, texts)


def _candidates(folder: Path, name: str) -> list[str]:
    """The files that could hold a module: as a package, or alone."""
    stem = folder.joinpath(*name.split("."))
    return [str(stem / "__init__.py"), f"{stem}.py"]


@dataclass
class _Neighbours:
    """Finds and loads the modules in a plug-in's folder."""

    plugin: PluginFile

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        for file in _candidates(Path(self.plugin.path).parent, name):
            if file in self.plugin.texts or Path(file).is_file():
                loader: Any = self
                inside = [str(Path(file).parent)] if Path(file).name == "__init__.py" else None
                return spec_from_file_location(name, file, loader=loader, submodule_search_locations=inside)
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: types.ModuleType) -> None:
        self.plugin.execute(module)


@dataclass
class ByName:
    """Loads a plug-in when its module is imported, as pickle does in a worker process."""

    load: Callable[[PluginFile], None]

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader) if name.startswith(PREFIX) else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: types.ModuleType) -> None:
        self.load(PluginFile.named(module.__name__))
